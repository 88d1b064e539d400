"""Holds the table of docs/compatibility.md against a built SDK: check_compatibility.py PAGE SDK"""

import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from fnmatch import filter as matching
from pathlib import Path

PUBLIC = r"(?:sgx|enclave|tee)_\w+"
STATUSES = ("Works", "Differs", "Refused", "Absent")


@dataclass
class Row:
    line: int
    files: list[str]
    functions: list[str]
    status: str


def read_rows(page: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(page.read_text(encoding="utf-8").splitlines(), 1):
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        is_heading = line.startswith(("|---", "| **", "| Header"))
        if len(cells) == 4 and not is_heading:
            files, functions = (re.findall(r"`([^`]+)`", cell) for cell in cells[:2])
            rows.append(Row(number, files, functions, cells[2]))
    return rows


def defined_functions(sdk: Path) -> dict[str, set[str]]:
    """The libraries that define each public function."""
    places = defaultdict(set)
    for library in sdk.glob("**/lib64/lib*"):
        if library.is_symlink():
            continue
        table = "--extern-only" if library.suffix == ".a" else "--dynamic"
        symbols = subprocess.check_output(["nm", "--quiet", "--defined-only", table, library], text=True)
        for name in re.findall(rf" [TWi] ({PUBLIC})", symbols):
            places[name].add(library.name)
    return places


def header_functions(sdk: Path) -> tuple[dict[str, set[str]], set[str]]:
    """The headers that declare each public function, and the functions that are macros."""
    places = defaultdict(set)
    macros = set()
    for header in sdk.glob("include/*.h"):
        text = re.sub(r"/\*.*?\*/", "", header.read_text(encoding="utf-8"), flags=re.DOTALL)
        macros.update(re.findall(rf"#\s*define ({PUBLIC})", text))
        for name in re.findall(rf"\b({PUBLIC})(?<!_t)\(", text):
            places[name].add(header.name)
    return places, macros


def check_row(row: Row, files: set[str], functions: set[str]) -> list[str]:
    problems = []
    if row.status not in STATUSES:
        problems.append(f"the status must be one of {', '.join(STATUSES)}")
    for patterns, names in ((row.files, files), (row.functions, functions)):
        for pattern in patterns:
            found = sorted(matching(names, pattern))
            if row.status == "Absent" and found:
                problems.append(f"the SDK now has {', '.join(found)}: change the status, or move `{pattern}`")
            elif row.status != "Absent" and not found:
                problems.append(f"nothing in the SDK matches `{pattern}`: correct or remove it")
    return [f"line {row.line}: {problem}" for problem in problems]


def check(rows: list[Row], sdk: Path) -> list[str]:
    defined = defined_functions(sdk)
    declared, macros = header_functions(sdk)
    functions = defined.keys() | declared.keys()
    # Not the insides of the header trees, where a name like "string" means something else.
    files = {path.name for depth in ("*", "*/*", "bin/*/*", "sgxssl/*/*") for path in sdk.glob(depth)}
    problems = [problem for row in rows for problem in check_row(row, files, functions)]

    for name in sorted(functions):
        places = ", ".join(f"`{place}`" for place in sorted(declared.get(name) or defined[name]))
        lines = [row.line for row in rows if any(matching([name], pattern) for pattern in row.functions)]
        if not lines:
            problems.append(f"add `{name}` to a row, or add: | {places} | `{name}` | STATUS | NOTES |")
        elif len(lines) > 1:
            problems.append(f"`{name}` is in the rows on lines {lines}: narrow their patterns")
        if name not in defined and name not in macros:
            problems.append(f"`{name}` is declared in {places}, but no library defines it")
    return problems


def main() -> None:
    page, sdk = map(Path, sys.argv[1:])
    problems = check(read_rows(page), sdk)
    if problems:
        sys.exit("\n".join(f"{page}: {problem}" for problem in problems))


if __name__ == "__main__":
    main()
