"""nsgx new. test_prefix.py follows its commands from an installed SDK."""

import os
import shutil

from harness import SDK, Case


class New(Case):
    def test_an_odd_name_builds_without_a_warning_and_is_verified(self) -> None:
        (self.folder / "it's").mkdir()
        self.environment |= {"PATH": os.defpath, "CFLAGS": "-Wall -Wextra -Werror"}
        printed = self.output(SDK / "bin/nsgx", "new", "it's/1 int \u00e9/")
        shown = self.output("bash", "-e", "-c", printed.partition("Next:")[2])
        self.assertIn("Hello, world, from inside the enclave.", shown)

        project = self.folder / "it's/1 int \u00e9"
        self.assertTrue((project / "README.md").read_text().startswith("# 1 int \u00e9\n"))
        self.assertIn("*.pem", (project / ".gitignore").read_text())

        # The printed check must be one that can fail.
        check = printed[printed.index("nsgx-verify quote"):].replace("my challenge", "another")
        self.refusal("env", "-C", project, f"PATH={SDK}/bin:{os.defpath}", "bash", "-c", check)

    def test_names_that_build_tools_misread_are_refused(self) -> None:
        for name in 'a"b', "it's", "a;b", "$HOME", "${x}", "a\\b", "a\nb", "a#b", "a:b", "@NAME@", " a", "a ", "/":
            with self.subTest(name):
                self.assertIn("use letters, digits", self.refusal("nsgx", "new", name))
        for arguments in [], [""], ["-x"], ["a", "b"]:
            self.assertIn("usage:", self.refusal("nsgx", "new", *arguments, status=2))
        self.assertIn("No such file", self.refusal("nsgx", "new", "absent/a"))
        self.assertEqual(os.listdir(self.folder), ["state"])

    def test_nothing_is_overwritten(self) -> None:
        (self.folder / "mine").mkdir()
        file = self.write("mine/app.c", "precious")
        (self.folder / "dangling").symlink_to("nowhere")
        for name in "mine", "mine/", "mine/app.c", "mine/.", "dangling", ".", "..":
            self.assertIn("exists already", self.refusal("nsgx", "new", name))
        self.assertEqual(os.listdir(file.parent), ["app.c"])
        self.assertEqual(file.read_text(), "precious")

    def test_a_failed_write_leaves_no_half_project(self) -> None:
        self.assertIn("ulimit -f", self.refusal("bash", "-c", "trap '' XFSZ; ulimit -f 1; nsgx new small"))
        self.assertFalse((self.folder / "small").exists())

    def test_the_runtime_alone_names_what_is_missing(self) -> None:
        (self.folder / "bin").mkdir()
        shutil.copy(SDK / "bin/nsgx", self.folder / "bin")
        self.assertIn("nestedsgx-sdk", self.refusal("bin/nsgx", "new", "hello"))
