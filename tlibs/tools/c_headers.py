"""Makes the strict and the POSIX tree of C headers from musl's.

The POSIX tree is all of musl. The strict tree offers only the header names that Intel's has, since ports
bring their own <signal.h> or <sys/time.h>, and hides the names listed in libc/strict-names.txt.
"""

import argparse
import re
import sys
from pathlib import Path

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

LIBC = Path(__file__).resolve().parent.parent / "libc"
RULES = LIBC / "strict-names.txt"
PRIVATE_FOLDER = "__musl"

INTEL_HEADERS = """assert.h complex.h ctype.h endian.h errno.h fenv.h float.h inttypes.h iso646.h limits.h
    math.h pthread.h setjmp.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h
    unistd.h wchar.h wctype.h sys/types.h""".split()

# What Intel's headers include and musl's do not.
INTEL_INCLUDES = {
    "endian.h": ["sys/endian.h"],
    "features.h": ["sys/_types.h"],
    "math.h": ["float.h", "limits.h"],
    "pthread.h": ["../sgx_thread.h"],
    "stdarg.h": ["features.h"],
    "stddef.h": ["features.h"],
    "stdint.h": ["features.h"],
    "stdio.h": ["stdarg.h"],
    "sys/types.h": ["sys/endian.h"],
    "unistd.h": ["sys/types.h"],
    "wchar.h": ["stdint.h"],
}

MUSL_NULL = r"^#if.*__cplusplus.*\n(?:#define NULL .*\n#el.*\n)+#define NULL .*\n#endif"


def define_null(headers: dict[str, str], in_cxx: str) -> None:
    """musl's NULL is nullptr, which refuses the `int x = NULL` that other C libraries allow."""
    ours = f"#undef NULL\n#ifdef __cplusplus\n#define NULL {in_cxx}\n#else\n#define NULL ((void *)0)\n#endif"
    for name, text in headers.items():
        headers[name] = re.sub(MUSL_NULL, ours, text, flags=re.MULTILINE)


def match_the_app(headers: dict[str, str]) -> None:
    """Types and sizes that cross the boundary in an EDL file must be glibc's."""
    edit(headers, "bits/stdint.h", r"int32_t (u?int_fast)", r"int64_t \1")
    edit(headers, "bits/stdint.h", r"(_FAST\d+_M..\s+U?INT)32", r"\g<1>64")
    edit(headers, "inttypes.h", r'^(#define (?:PRI|SCN).FAST(?:16|32)\s+)"', r'\1__PRI64 "')
    edit(headers, "stdio.h", r"^#define BUFSIZ .*", "#define BUFSIZ 8192")


def add_ours(headers: dict[str, str]) -> None:
    for name, text in read_tree(LIBC / "additions").items():
        append_inside_guard(headers, name, text)
    headers.update(read_tree(LIBC / "include"))


def add_for_programs(headers: dict[str, str]) -> None:
    """What holds only where libnsgx_glibc is linked. nsgx-cc defines the macro."""
    for name, text in read_tree(LIBC.parent / "glibc" / "additions").items():
        in_c = f'#ifdef __cplusplus\nextern "C" {{\n#endif\n{text}#ifdef __cplusplus\n}}\n#endif\n'
        append_inside_guard(headers, name, f"#ifdef __NSGX_PROGRAM__\n{in_c}#endif\n")


def finish(headers: dict[str, str], paths: dict[str, str]) -> dict[str, str]:
    """Moves each header to its path."""
    return {
        paths[name]: as_system_header(pin_includes(text, paths[name], lambda header, _: paths.get(header)))
        for name, text in headers.items()
        if name in paths
    }


def posix_tree(musl: dict[str, str]) -> dict[str, str]:
    headers = dict(musl)
    define_null(headers, "__null")
    add_ours(headers)
    add_for_programs(headers)
    return finish(headers, {name: name for name in headers})


def strict_tree(musl: dict[str, str]) -> dict[str, str]:
    rules = read_rules(RULES)
    hidden = hidden_names(rules, musl)
    private = [name for name in musl if name in rules or name.startswith("bits/")]
    paths = {name: f"{PRIVATE_FOLDER}/{name}" for name in private}
    paths.update({name: name for name in [*INTEL_HEADERS, *read_tree(LIBC / "include"), "../sgx_thread.h"]})

    headers = {name: hide_names(text, hidden) for name, text in musl.items() if name in paths}
    add_ours(headers)
    for name, text in headers.items():
        # Intel's headers know no feature-test macros, and their guards end in an underscore.
        text = re.sub(r"defined\(_GNU_SOURCE\)", "1", text).replace("#ifdef _GNU_SOURCE", "#if 1")
        headers[name] = re.sub(r"^(#(?:ifndef|define)\s+_[A-Z0-9_]+_H)$", r"\1_", text, flags=re.MULTILINE)
    define_null(headers, "0")
    edit(headers, "features.h", r"^#define __(restrict|inline) \w+\n", "")  # the compilers know both
    edit(headers, "sys/types.h", r"^#define __NEED_pthread.*\n", "")
    edit(headers, "assert.h", r"^#if __STDC_VERSION__ >= 201112L &&", r"\g<0> !defined(static_assert) &&")
    # Some ports carry copies of musl's headers, which must not switch our type definitions on or off.
    for name, text in headers.items():
        headers[name] = re.sub(r"\b__(NEED|DEFINED)_", r"__TLIBC_\1_", text)
    for name, includes in INTEL_INCLUDES.items():
        append_inside_guard(headers, name, "".join(f"#include <{header}>\n" for header in includes))
    return finish(headers, paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("musl", type=Path, help="musl's include folder")
    parser.add_argument("include", type=Path, help="the SDK's include folder")
    arguments = parser.parse_args()
    try:
        musl = read_tree(arguments.musl)
        match_the_app(musl)
        write_tree(arguments.include / "tlibc", strict_tree(musl))
        write_tree(arguments.include / "posix/tlibc", posix_tree(musl))
    except (HeaderError, OSError) as error:
        sys.exit(f"cannot make the C headers: {error}")


if __name__ == "__main__":
    main()
