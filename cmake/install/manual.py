"""Makes a manual page from the --help of each tool in an SDK, and of each of its subcommands.

A help text has paragraphs of prose, one that starts with "usage:", one that starts with "example:", and lists:
indented lines, in which two spaces part a term from its meaning. A list under "Commands:" names subcommands.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

USAGE = re.compile(r"usage:", re.IGNORECASE)
EXAMPLE = re.compile(r"examples?:", re.IGNORECASE)
COMMANDS = re.compile(r"(sub)?commands:$", re.IGNORECASE)
HEADING = re.compile(r"\w[\w ]*:$")
# CLI11 starts the meaning of a long term on the next line, in its column.
MEANING_COLUMN = 6


@dataclass
class Page:
    words: list[str]
    section: int
    help: str

    @property
    def name(self) -> str:
        return "-".join(self.words)

    @property
    def paragraphs(self) -> list[list[str]]:
        text = re.sub(r"(?im)^(?=usage:)", "\n", self.help)
        return [part.splitlines() for part in re.split(r"\n\s*\n", text.strip()) if part]

    @property
    def subcommands(self) -> list[str]:
        lists = [lines[1:] for lines in self.paragraphs if COMMANDS.match(lines[0])]
        return [term for lines in lists for term, _ in entries(lines)]


def entries(lines: list[str]) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    for line in lines:
        if found and line.startswith(" " * MEANING_COLUMN):
            found[-1] = found[-1][0], f"{found[-1][1]} {line.strip()}".strip()
        else:
            term, _, meaning = line.strip().partition("  ")
            found.append((term, meaning.strip()))
    return found


def escape(text: str) -> str:
    for letter, code in {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}.items():
        text = text.replace(letter, code)
    return r"\&" + text


def commands(lines: list[str]) -> list[str]:
    """One to a line, after the label. A long one is wrapped with an indent."""
    texts = [lines[0].partition(":")[2], *lines[1:]]
    return [roff for text in texts if text.strip() for roff in (".HP 4", escape(text.strip()))]


def describe(lines: list[str]) -> list[str]:
    if HEADING.match(lines[0]):
        return [f".SS {escape(lines[0][:-1])}", *describe(lines[1:])]
    if not lines[0].startswith(" "):
        return [".PP", *(escape(line.strip()) for line in lines)]
    return [roff for term, meaning in entries(lines) for roff in (".TP", rf"\fB{escape(term)}\fR", escape(meaning))]


def render(page: Page, version: str, date: str, related: list[Page]) -> str:
    usage = [lines for lines in page.paragraphs if USAGE.match(lines[0])]
    examples = [lines for lines in page.paragraphs if EXAMPLE.match(lines[0])]
    rest = [lines for lines in page.paragraphs if lines not in usage + examples]
    prose = [" ".join(lines) for lines in rest if not lines[0].startswith(" ") and not HEADING.match(lines[0])]
    summary = re.split(r"\.(?: |$)", prose[0])[0].removeprefix(page.name + " ") if prose else "part of NestedSGX"

    roff = [f'.TH {page.name.upper()} {page.section} {date} "NestedSGX {version}"', ".nh", ".ad l"]
    roff += [".SH NAME", rf"{page.name} \- {escape(summary[0].lower() + summary[1:])}"]
    sections = ("SYNOPSIS", usage, commands), ("DESCRIPTION", rest, describe), ("EXAMPLES", examples, commands)
    for title, paragraphs, form in sections:
        if paragraphs:
            roff += [f".SH {title}", *(line for lines in paragraphs for line in form(lines))]
    roff += [".SH SEE ALSO", ",\n".join(rf"\fB{escape(other.name)}\fR({other.section})" for other in related)]
    return "\n".join(roff) + "\n"


def read_pages(tool: Path, section: int, *subcommand: str) -> Iterator[Page]:
    # A default that a variable of the builder's has changed must not reach the page.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NSGX_")}
    text = subprocess.check_output([tool, *subcommand, "--help"], text=True, env=environment)
    page = Page([tool.name, *subcommand], section, text)
    yield page
    for name in page.subcommands:
        yield from read_pages(tool, section, *subcommand, name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sdk", type=Path)
    parser.add_argument("version")
    arguments = parser.parse_args()
    date = time.strftime("%Y-%m-%d", time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time())))

    tools = sorted(path for path in (arguments.sdk / "bin").rglob("*") if path.is_file())
    pages = [page for tool in tools for page in read_pages(tool, 1)]
    pages += read_pages(arguments.sdk / "libexec/nsgx-monitor", 8)
    shutil.rmtree(arguments.sdk / "share/man", ignore_errors=True)
    for page in pages:
        related = [other for other in pages if other.words[:-1] == page.words or other.words == page.words[:-1]]
        related = related or [other for other in pages if other.name == "nsgx"]
        file = arguments.sdk / f"share/man/man{page.section}/{page.name}.{page.section}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(render(page, arguments.version, date, related))
    return 0


if __name__ == "__main__":
    sys.exit(main())
