"""Holds whatever is in the SDK's bin folder to --help, --version and a manual page."""

import os
import re
import shutil
import unittest
from collections.abc import Iterator
from pathlib import Path

from harness import SDK, Case

TOOLS = sorted(path for path in (SDK / "bin").rglob("*") if path.is_file()) + [SDK / "libexec/nsgx-monitor"]


class Tools(Case):
    def helps(self, tool: Path, *words: str) -> Iterator[tuple[list[str], str]]:
        text = self.output(tool, *words, "--help")
        yield [tool.name, *words], text
        listing = re.search(r"(?im)^(?:sub)?commands:\n((?: .*\n)+)", text)
        for name in re.findall(r"(?m)^  (\w\S*)", listing[1] if listing else ""):
            yield from self.helps(tool, *words, name)

    def all_helps(self) -> list[tuple[list[str], str]]:
        found = [entry for tool in TOOLS for entry in self.helps(tool)]
        for known in "sgx_sign", "nsgx new", "nsgx tpm seal", "nsgx-verify embed":
            self.assertIn(known.split(), [words for words, _ in found])
        return found

    def test_each_gives_the_version(self) -> None:
        for tool in TOOLS:
            with self.subTest(tool.name):
                pattern = rf"(?m)^{re.escape(tool.name)} .*{re.escape(os.environ['TEST_VERSION'])}"
                self.assertRegex(self.output(tool, "--version"), pattern)

    def test_each_has_help_with_an_example_of_itself(self) -> None:
        for words, text in self.all_helps():
            with self.subTest(" ".join(words)):
                self.assertRegex(text, r"(?im)^usage:")
                command = " ".join(words).replace("c++", "cc")
                self.assertRegex(text, rf"(?ims)^examples?:.*\s{re.escape(command)}\s")

    def test_the_compilers_own_help_and_first_line_of_version_stay(self) -> None:
        self.environment["NSGX_CC"] = "gcc"
        self.assertTrue(self.output("nsgx-cc", "--version").startswith(self.output("gcc", "--version")))
        self.assertIn("-print-search-dirs", self.output("nsgx-cc", "-w", "--help"))

    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_each_has_a_clean_manual_page_with_all_its_options(self) -> None:
        for words, text in self.all_helps():
            with self.subTest(" ".join(words)):
                (page,) = SDK.glob(f"share/man/man?/{'-'.join(words)}.?")
                shown = self.attempt("groff", "-man", "-ww", "-Tascii", "-P-cbou", page)
                self.assertEqual(shown.stderr, b"")
                for word in ["SYNOPSIS", "EXAMPLES", *re.findall(r"\s(-[-\w]+)", text)]:
                    self.assertIn(word, shown.stdout.decode())
