"""Writes each package's copyright file: our licence, then that of everything built into the package.

The texts are those of the distribution's packages that own the files that the build used.
"""

import argparse
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")
RULE = "=" * 79


@dataclass
class Notice:
    """Several parts may come from one source package, under one text."""

    source: str
    text: str


def query(*arguments: str | Path) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True, check=False).stdout


def find_notices(files: set[Path]) -> dict[Path, Notice]:
    """Leaves out a file that no package owns, or whose package has no copyright file here."""
    notices = {}
    for line in query("--search", *files).splitlines() if shutil.which("dpkg-query") else []:
        owners, _, file = line.partition(": ")
        package = owners.split(", ")[0]
        copyright_file = Path("/usr/share/doc", package.partition(":")[0], "copyright")
        if copyright_file.exists():
            source = query("--show", "--showformat=${source:Package} ${source:Version}", package)
            notices[Path(file)] = Notice(source, copyright_file.read_text(errors="replace"))
    return notices


def write_package(folder: Path, licence: str, parts: dict[str, Path], notices: dict[Path, Notice]) -> None:
    text = f"NestedSGX\n\n{licence}\nThese are built into this package, each under its own licence, which follows.\n\n"
    texts = {}
    for name, file in parts.items():
        if notice := notices.get(file):
            text += f"  {name}: from {notice.source}\n"
            texts[notice.source] = notice.text
        else:
            text += f"  {name}: LICENCE NOT FOUND for {file}\n"
    text += "".join(f"\n{RULE}\n{source}\n{RULE}\n\n{terms}" for source, terms in texts.items())

    shutil.rmtree(folder / COMMON_LICENCES.name, ignore_errors=True)
    (folder / COMMON_LICENCES.name).mkdir(parents=True)
    (folder / "copyright").write_text(text)
    # The texts only point to these, which a machine that is not Debian's lacks.
    for name in set(re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", text)):
        if (COMMON_LICENCES / name).exists():
            shutil.copyfile(COMMON_LICENCES / name, folder / COMMON_LICENCES.name / name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sdk", type=Path)
    parser.add_argument("--part", nargs=3, action="append", metavar=("NAME", "PACKAGE,...", "FILE"), required=True)
    arguments = parser.parse_args()

    packages: dict[str, dict[str, Path]] = {}
    for name, holders, file in arguments.part:
        for package in holders.split(","):
            packages.setdefault(package, {})[name] = Path(file).resolve()
    files = {file for parts in packages.values() for file in parts.values()}
    notices = find_notices(files)
    for file in sorted(files - notices.keys()):
        print(f"warning: found no licence for {file}; add it before you pass this SDK on", file=sys.stderr)

    licence = (arguments.sdk / "LICENSE").read_text()
    for package, parts in packages.items():
        write_package(arguments.sdk / f"share/doc/nestedsgx-{package}", licence, parts, notices)
    return 0


if __name__ == "__main__":
    sys.exit(main())
