"""Makes the strict and the POSIX tree of C++ headers from libc++'s. Each sits beside its C tree."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from c_headers import PRIVATE_FOLDER, RULES
from cxx03_headers import FOLDER, add_cxx03, read_libstdcxx
from header_text import (
    HeaderError,
    append_inside_guard,
    as_system_header,
    edit,
    hide_names,
    pin_includes,
    read_tree,
    write_tree,
)
from strict_names import hidden_names, read_rules

# Hidden C names that the C++ library also uses for things of its own.
CXX_WORDS = set(
    """access clock close ctime getline open pipe random read remove rename setbuf setstate splice symlink
    sync system time write""".split()
)
# Where such a word can only be the C function.
SURELY_C = re.compile(r"^\s*using ::.*|\bstd::setbuf\b", re.MULTILINE)

# glibc's character classes, which the archive was compiled with.
CLASS_BITS = {"blank": 0, "cntrl": 1, "punct": 2, "upper": 8, "lower": 9, "alpha": 10, "digit": 11}
CLASS_BITS |= {"xdigit": 12, "space": 13, "print": 14}


# Files, pattern, replacement. libc++ moves code between releases, so a row names each file that has held it.
GLIBC_BRANCHES = [
    ("__config", r"defined\(__GLIBC__\)", "1"),
    ("__config __configuration/platform.h", r"(define _LIBCPP_GLIBC_PREREQ\(a, b\)) 0$", r"\1 ((b) <= 17)"),
    ("__locale", r"defined\(__GLIBC__\)", "1"),
    *(("__locale", rf"= _IS{name};", f"= 1 << {bit};") for name, bit in CLASS_BITS.items()),
    # For strtoll_l and its kin.
    ("__locale __locale_dir/locale_base_api.h", r"defined\(_LIBCPP_HAS_MUSL_LIBC\)", "1"),
]


def match_the_archive(headers: dict[str, str]) -> None:
    """The distribution built libc++ for glibc, so the headers must take glibc's branches too."""
    for files, pattern, replacement in GLIBC_BRANCHES:
        names = files.split()
        holders = (name for name in names if re.search(pattern, headers.get(name, ""), flags=re.MULTILINE))
        edit(headers, next(holders, names[0]), pattern, replacement)
    # Later releases lean on glibc's byte order macros here, and would find glibc's mbstate_t under nsgx-cc.
    headers["__locale"] = headers["__locale"].replace("(BYTE_ORDER == BIG_ENDIAN)", "0")
    headers["__mbstate_t.h"] = headers["__mbstate_t.h"].replace("__has_include(<bits/types/mbstate_t.h>)", "0")
    # GCC 13 made this word a builtin.
    headers["type_traits"] = re.sub(
        r"\b__is_convertible\b", "__libcpp_is_convertible", headers["type_traits"]
    )


def hide_c_names(text: str, hidden: set[str]) -> str:
    text = SURELY_C.sub(lambda place: hide_names(place[0], hidden), text)
    return hide_names(text, hidden - CXX_WORDS)


def finish(headers: dict[str, str], c_tree: Path) -> dict[str, str]:
    c_headers = {name.removeprefix(PRIVATE_FOLDER + "/"): name for name in read_tree(c_tree)}

    def locate(header: str, is_include_next: bool) -> str | None:
        # Only the names of C headers are ambiguous. GCC reads a header anew for each spelling of its path.
        if header not in c_headers:
            return None
        return (
            header if header in headers and not is_include_next else f"../{c_tree.name}/{c_headers[header]}"
        )

    return {name: as_system_header(pin_includes(text, name, locate)) for name, text in headers.items()}


def strict_tree(headers: dict[str, str], musl: dict[str, str]) -> dict[str, str]:
    hidden = hidden_names(read_rules(RULES), musl)
    strict = {name: hide_c_names(text, hidden) for name, text in headers.items()}
    # Intel's <utility>, and so nearly every header, brings these.
    for name in ("utility", f"{FOLDER}/bits/stl_pair.h"):
        append_inside_guard(strict, name, "#include <cstdio>\n#include <cstdlib>\n#include <cstring>\n")
    return strict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libcxx", type=Path, help="libc++'s include folder")
    parser.add_argument("musl", type=Path, help="musl's include folder")
    parser.add_argument("include", type=Path, help="the SDK's include folder, with the C trees in it")
    parser.add_argument("compiler", help="a C++ compiler that uses libstdc++")
    parser.add_argument("libstdcxx", type=Path, nargs="+", help="libstdc++'s include folders")
    arguments = parser.parse_args()
    include: Path = arguments.include
    try:
        headers = read_tree(arguments.libcxx)
        headers.pop("module.modulemap", None)
        match_the_archive(headers)
        add_cxx03(headers, read_libstdcxx(arguments.compiler, arguments.libstdcxx))
        write_tree(include / "posix/libcxx", finish(headers, include / "posix/tlibc"))
        write_tree(
            include / "libcxx", finish(strict_tree(headers, read_tree(arguments.musl)), include / "tlibc")
        )
    except (HeaderError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot make the C++ headers: {error}")


if __name__ == "__main__":
    main()
