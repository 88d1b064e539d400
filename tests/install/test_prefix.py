"""cmake --install, and each way of using the prefix after it has been moved."""

import os
import shutil
import stat
from pathlib import Path

from harness import HERE, SDK, Case

PREFIX = "/opt/100% n\u00e9sted"


class Prefix(Case):
    def test_a_moved_prefix_works(self) -> None:
        self.environment["PATH"] = os.defpath
        install = 'umask 077; DESTDIR="$PWD/stage" cmake --install "$0" --prefix "$1"'
        self.output("bash", "-c", install, SDK.parent, PREFIX)
        prefix = Path(f"{self.folder}/stage{PREFIX}")
        self.check_files(prefix)

        prefix = prefix.rename(self.folder / "m\u00f6ved here")
        self.environment["PATH"] = f"{prefix}/bin:{os.defpath}"
        self.check_new_project(prefix)
        self.check_tools(prefix)
        self.check_programs(prefix)
        self.check_makefile(prefix)

    def check_files(self, prefix: Path) -> None:
        self.assertEqual(sorted(os.listdir(prefix)), ["bin", "lib", "libexec", "share"])
        self.assertEqual(sorted(os.listdir(prefix / "lib")), ["cmake", "nestedsgx", "pkgconfig", "systemd"])
        modes = {path: stat.S_IMODE(path.lstat().st_mode) for path in prefix.rglob("*") if not path.is_symlink()}
        unusual = {path: mode for path, mode in modes.items() if mode not in (0o644, 0o755)}
        service = prefix / "libexec/nestedsgx"
        self.assertEqual(unusual, {service / "nsgx-monitor": 0o711, service / "nsgx-cell": 0o711})
        self.assertEqual(self.output("find", prefix, "-xtype", "l", "-o", "-lname", "/*"), "")

        unit = (prefix / "lib/systemd/system/nestedsgx.service").read_text()
        self.assertIn('ExecStart="/opt/100%% n\u00e9sted/libexec/nestedsgx/nsgx-monitor" --service\n', unit)
        files = self.output("find", prefix, "!", "-type", "d", "-printf", PREFIX.replace("%", "%%") + "/%P\\n")
        manifest = (SDK.parent / "install_manifest.txt").read_text()
        self.assertEqual(sorted(manifest.splitlines()), sorted(files.splitlines()))

    def check_new_project(self, prefix: Path) -> None:
        commands = self.output("nsgx", "new", "hello").partition("Next:")[2]
        self.assertNotIn("source", commands)
        self.assertRegex(self.output("bash", "-e", "-c", commands), r"(?s)Hello, world.*Wrote a quote.*simulated")
        self.assertIn(f"{prefix}/lib/nestedsgx/lib64/libsgx_urts", self.output("ldd", "hello/build/app"))

    def check_tools(self, prefix: Path) -> None:
        self.assertIn(f"{prefix}/lib/nestedsgx/libexec/nsgx-monitor", self.output("nsgx", "info"))
        for tool in (prefix / "bin").iterdir():
            self.assertIn(os.environ["TEST_VERSION"], self.output(tool, "--version"))
        self.write("user.c", "#include <sgx_urts.h>\nint main(void) { return !sgx_destroy_enclave(1); }")
        self.environment["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"
        self.output("bash", "-c", 'eval cc user.c "$(pkg-config --cflags --libs libsgx_urts)"')
        del self.environment["PKG_CONFIG_PATH"]

    def check_programs(self, prefix: Path) -> None:
        self.write("seven.c", "int main(void) { return 7; }")
        self.output("nsgx-cc", "seven.c", "-o", "seven")
        self.refusal("./seven", status=7)
        # The launcher that the program names is now gone, and only PATH leads to one.
        prefix.rename(self.folder / "again")
        self.refusal("env", f"PATH={self.folder}/again/bin", "./seven", status=7)
        (self.folder / "again").rename(prefix)

    def check_makefile(self, prefix: Path) -> None:
        """Such Makefiles do not quote $(SGX_SDK), so the prefix moves to a path without spaces."""
        home = Path(self.output("mktemp", "-d", "--suffix=\u00e9").strip())
        self.addCleanup(shutil.rmtree, home)
        prefix.rename(home / "prefix")
        shutil.copytree(HERE.parent / "porting/project", home / "project")
        shutil.copy(self.state / "development-key.pem", home / "project/key.pem")
        script = """cd "$0"; CDPATH=. source prefix/lib/nestedsgx/environment
            cd project; make --silent SGX_MODE=SIM; ./app banana"""
        self.assertIn("opened banana", self.output("bash", "-e", "-c", script, home))
