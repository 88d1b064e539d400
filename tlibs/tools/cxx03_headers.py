"""C++ headers for `g++ -std=c++03`, the mode that older Makefiles ask for and libc++ refuses.

In that mode alone, the standard headers lead to libstdc++'s containers, strings and algorithms. They are
templates, but for the few functions in cxx/cxx03_support.cpp. Streams and locales are left out, as they
were from the STLport that those Makefiles were written for.
"""

import shlex
import subprocess
from pathlib import Path

from header_text import HeaderError, edit, pin_includes

FOLDER = "__cxx03"
CONDITION = "defined(__cplusplus) && __cplusplus < 201103L && !defined(__clang__)"

OFFERED = """algorithm bitset deque exception functional iosfwd iterator limits list map memory new numeric queue
    set stack stdexcept string typeinfo utility vector cassert cctype cerrno cfloat ciso646 climits cmath csetjmp
    cstdarg cstddef cstdio cstdlib cstring ctime cwchar cwctype""".split()

# STLport's and libc++'s containers bring these headers with them, and code leans on that.
CONTAINERS = "bitset deque list map queue set stack string vector".split()
COMPANIONS = "algorithm limits memory stdexcept typeinfo".split()

# These tie libstdc++ to glibc, and only streams and locales need what they hold.
REPLACED = {
    "bits/os_defines.h": "#define _GLIBCXX_NO_OBSOLETE_ISINF_ISNAN_DYNAMIC 1\n",
    "bits/c++locale.h": "#define _GLIBCXX_NUM_CATEGORIES 6\nnamespace std { typedef void *__c_locale; }\n",
    "bits/gthr.h": "",
}


def read_libstdcxx(compiler: str, folders: list[Path]) -> dict[str, str]:
    """The files below `folders` that the offered headers reach in C++03."""
    source = "".join(f"#include <{name}>\n" for name in OFFERED)
    command = [compiler, "-std=c++03", "-M", "-x", "c++", "-"]
    listing = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
    files = [Path(word).resolve() for word in shlex.split(listing.replace("\\\n", " "))[1:]]
    headers = {}
    # A folder may lie inside another; a file takes its name from the innermost.
    roots = sorted((folder.resolve() for folder in folders), reverse=True)
    for file in files:
        root = next((root for root in roots if file.is_relative_to(root)), None)
        if root:
            # "backward" is a search folder of its own, yet its files are included through their parent.
            name = file.relative_to(root.parent if root.name == "backward" else root).as_posix()
            headers[name] = file.read_text(encoding="utf-8")
    if "bits/c++config.h" not in headers:
        raise HeaderError(f"{compiler} does not use libstdc++: install g++")
    return headers


def add_cxx03(headers: dict[str, str], libstdcxx: dict[str, str]) -> None:
    """Adds libstdc++'s files to libc++'s `headers`, and sends GCC's C++03 mode to them."""
    theirs = libstdcxx | REPLACED
    edit(theirs, "bits/c++config.h", r"(define _GLIBCXX_EXTERN_TEMPLATE) 1$", r"\1 0")
    edit(headers, "__config", r'^# *error "libc\+\+ (does not support using GCC with|only supports) C\+\+03.*',
         '#error "g++ -std=c++03 has no streams, locales or C++11 headers in an enclave: use -std=c++11, or Clang"')

    for name, text in headers.items():
        if name in OFFERED:
            brought = [name, *COMPANIONS] if name in CONTAINERS else [name]
            includes = "".join(f'#include "{FOLDER}/{header}"\n' for header in brought)
            headers[name] = f"#if {CONDITION}\n{includes}#else\n{text}#endif\n"
        elif f"include_next <{name}>" in text:  # libc++'s wrapper of a C header
            headers[name] = f"#if {CONDITION}\n#include_next <{name}>\n#else\n{text}#endif\n"

    def locate(header: str, is_include_next: bool) -> str | None:
        return header if header in theirs and not is_include_next else None

    headers.update({f"{FOLDER}/{name}": pin_includes(text, name, locate) for name, text in theirs.items()})
