"""Reads libc/strict-names.txt and works out which of musl's names the strict tree hides."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

# musl's headers are regular enough for patterns: one declaration a line, and no parameter names.
DECLARATIONS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^#\s*define\s+(\w+)",  # macro
        r"^(?!typedef)\w[\w \t*]*?[ *](\w+) ?\((?!\*)",  # function
        r"^\w[\w \t*]*\(\*?(\w+)\)? ?\(",  # function that returns a function pointer, or a type of one
        r"^(?:typedef|extern)\b.*?(\w+)(?:\[\w*\])*;$",  # type or variable
        r"^(?:typedef )?(?:struct|union) (\w+) ?[{;]",  # tag
        r"^\} *\*?(\w+)(?:\[\w*\])?;",  # the name after a structure's body
        r"^enum \{ (\w+)",  # enumerator
    )
]
VARIABLE_LIST = re.compile(r"^extern \w+ (\w+(?:, \w+)+);", re.MULTILINE)


def declared_names(text: str) -> set[str]:
    """The macros, functions, types and variables of a musl header."""
    names = {name for pattern in DECLARATIONS for name in pattern.findall(text)}
    names.update(name for line in VARIABLE_LIST.findall(text) for name in line.split(", "))
    return names - {"int", "void"}


def read_rules(path: Path) -> dict[str, list[str]]:
    """The patterns given for each header. Indented lines continue the line before."""
    text = re.sub(r"#.*", "", path.read_text(encoding="utf-8"))
    lines = re.sub(r"\n[ \t]+", " ", text).splitlines()
    return {
        header: patterns.split() for header, _, patterns in (line.partition(":") for line in lines if line)
    }


def matches(name: str, pattern: str) -> bool:
    return name.startswith("_") == pattern.startswith("_") and fnmatchcase(name, pattern)


def hidden_names(rules: dict[str, list[str]], musl: dict[str, str]) -> set[str]:
    hidden: set[str] = set()
    kept: set[str] = set()
    for header, patterns in rules.items():
        for name in declared_names(musl[header]):
            if any(fnmatchcase("!" + name, pattern) for pattern in patterns if pattern.startswith("!")):
                kept.add(name)
            elif any(matches(name, pattern) for pattern in patterns):
                hidden.add(name)
    return hidden - kept
