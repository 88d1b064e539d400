"""Text operations on C and C++ headers."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from naming import private_name

INCLUDE = re.compile(r"^([ \t]*#[ \t]*)(include|include_next)[ \t]*<([^>\n]+)>", re.MULTILINE)
HAS_INCLUDE = re.compile(r"__has_include(_next)?\(<([^>\n]+)>\)")

# Includes, comments and literals come first, so that the words inside them are passed over.
TOKEN = re.compile(
    r"""^[ \t]*\#[ \t]*include[^\n]* | __has_include\w*\(<[^>\n]+>\) | //[^\n]* | /\*.*?\*/
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])' | \w+""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)

GUARD = re.compile(r"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*#ifndef\s+(\w+)\s+#define\s+\1\b.*\n")


class HeaderError(Exception):
    """A distribution header is not what the generator expects."""


def read_tree(folder: Path) -> dict[str, str]:
    """Every file below `folder`, by relative name."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if not files:
        raise HeaderError(f"{folder} holds no headers")
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


def write_tree(folder: Path, headers: dict[str, str]) -> None:
    """Makes `folder` hold exactly `headers`. Unchanged files keep their time, so nothing rebuilds."""
    for path in folder.rglob("*"):
        if path.is_file() and path.relative_to(folder).as_posix() not in headers:
            path.unlink()
    for name, text in headers.items():
        path = folder / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def edit(headers: dict[str, str], name: str, pattern: str, replacement: str) -> None:
    """Replaces a pattern that must be there: a silent miss would change the ABI."""
    headers[name], count = re.subn(pattern, replacement, headers[name], flags=re.MULTILINE)
    if count == 0:
        raise HeaderError(f"{name} has nothing that matches {pattern!r}; this version is not supported")


def append_inside_guard(headers: dict[str, str], name: str, text: str) -> None:
    """Puts `text` before the header's last #endif."""
    before, endif, after = headers[name].rpartition("#endif")
    headers[name] = before + text + endif + after


def as_system_header(text: str) -> str:
    """Users turn many warnings on. The pragma goes inside the guard, or compilers would not see it as one."""
    guard = GUARD.match(text)
    start = guard.end() if guard else 0
    return text[:start] + "#pragma GCC system_header\n" + text[start:]


def hide_names(text: str, names: set[str]) -> str:
    """Gives each of `names` its private name."""
    return TOKEN.sub(lambda token: private_name(token[0]) if token[0] in names else token[0], text)


def pin_includes(text: str, own_path: str, locate: Callable[[str, bool], str | None]) -> str:
    """Turns <...> includes into relative paths, so that the order of -I options cannot matter.

    `locate(header, is_include_next)` gives the header's path, or None to leave the line alone.
    """

    def pin(line: re.Match[str]) -> str:
        target = locate(line[3], line[2] == "include_next")
        if target is None:
            return line[0]
        folder = posixpath.dirname(own_path)
        return f'{line[1]}include "{posixpath.relpath("/tree/" + target, "/tree/" + folder)}"'

    text = HAS_INCLUDE.sub(lambda test: "1" if locate(test[2], bool(test[1])) else test[0], text)
    return INCLUDE.sub(pin, text)
