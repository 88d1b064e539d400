"""What CPack makes for Debian, unpacked but not installed."""

import io
import os
import shutil
import tarfile
import unittest
from pathlib import Path

import harness
from harness import SDK, Case

VERSION = os.environ["TEST_VERSION"]
harness.PATIENCE = 200  # CPack is one long step


@unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
class Packages(Case):
    def field(self, package: Path, name: str) -> str:
        return self.output("dpkg-deb", "--field", package, name)

    def members(self, package: Path) -> dict[str, tarfile.TarInfo]:
        with tarfile.open(fileobj=io.BytesIO(self.attempt("dpkg-deb", "--fsys-tarfile", package).stdout)) as archive:
            return {member.name: member for member in archive if not member.isdir()}

    def test_each_package_is_whole_with_those_before_it(self) -> None:
        self.output("cpack", "--config", SDK.parent / "CPackConfig.cmake", "-B", self.folder, "-G", "DEB",
                    "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none")
        verify, runtime, service, sdk = (
            self.folder / f"nestedsgx-{name}_{VERSION}_amd64.deb" for name in ("verify", "runtime", "service", "sdk")
        )
        self.assertRegex(self.field(sdk, "Depends"), r"nestedsgx-runtime.*cmake.*libpugixml")
        self.assertIn("libsgx_urts 2 nestedsgx-runtime", self.output("dpkg-deb", "--info", runtime, "shlibs"))
        self.assertRegex(self.field(verify, "Depends"), r"libcurl4.*libssl3")
        self.assertNotIn("nestedsgx", self.field(verify, "Depends"))
        self.assertIn("libsgx-urts", self.field(runtime, "Conflicts"))
        self.assertIn(f"nestedsgx-runtime (= {VERSION})", self.field(service, "Depends"))
        monitor = self.members(service)["./usr/libexec/nestedsgx/nsgx-monitor"]
        self.assertEqual((monitor.mode, monitor.uid), (0o711, 0))

        usr = self.folder / "root/usr"
        for package in verify, runtime, service, sdk:
            self.output("dpkg-deb", "--extract", package, usr.parent)
            self.assertEqual(self.output("find", usr, "-xtype", "l"), "", package)
        unit = (usr / "lib/systemd/system/nestedsgx.service").read_text()
        self.assertIn("ExecStart=/usr/libexec/nestedsgx/nsgx-monitor --service", unit)
        self.assertTrue((usr / "lib/x86_64-linux-gnu/libsgx_urts.so.2").exists())
        self.environment["PKG_CONFIG_PATH"] = str(usr / "lib/x86_64-linux-gnu/pkgconfig")
        flags = self.output("pkg-config", "--variable=libdir", "libsgx_urts")
        self.assertEqual(Path(flags.strip().replace("\\", "")).resolve(), usr / "lib/nestedsgx/lib64")
        self.assertTrue((usr / "share/man/man1/nsgx-verify-quote.1.gz").exists())
        self.assertIn(f"{usr}/lib/nestedsgx/libexec/nsgx-monitor", self.output(usr / "bin/nsgx", "info"))

    def test_the_sdk_carries_the_licences_of_what_it_bundles(self) -> None:
        documents = SDK / "share/doc"
        for package, words in {
            "sdk": ["Rich Felker", "Thomas Pornin", "OpenSSL Project", "LLVM Exception", "GCC RUNTIME LIBRARY"],
            "runtime": ["Thomas Pornin", "Victor Zverovich", "Google"],
            "verify": ["Niels Lohmann", "University of Cincinnati", "the NestedSGX authors"],
        }.items():
            text = (documents / f"nestedsgx-{package}/copyright").read_text()
            self.assertEqual([word for word in words if word.lower() not in text.lower()], [], package)
        self.assertIn("Apache License", (documents / "nestedsgx-sdk/common-licenses/Apache-2.0").read_text())
