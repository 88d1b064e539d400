"""Makes libsgx_tcxx.a from libc++, libc++abi, libunwind and our own objects.

Ours replace the members that define the same names. Calls into the C library go to its private names.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from archive import Member, read_archive, write_archive
from elf_object import HIDDEN, WEAK
from naming import PRIVATE_PREFIX, private_name

# The archives were built for glibc, whose versions of these differ from musl's. See cxx/glibc_forms.c.
GLIBC_FORMS = {"newlocale", "freelocale", "strerror_r", "dlsym"}

# C code compiled with -fexceptions needs this from libgcc_eh.a; libunwind replaces the rest.
C_PERSONALITY = "__gcc_personality_v0"

# What std::map and std::list need of libstdc++.a under g++ -std=c++03. See cxx03_headers.py.
CONTAINER_MEMBERS = {"tree.o", "list.o"}


def strong_names(member: Member) -> set[str]:
    return {symbol.name for symbol in member.elf.globals if symbol.defined and symbol.binding != WEAK}


def remaining(theirs: list[Member], ours: list[Member]) -> list[Member]:
    """Also drops repeats: some distributions put libc++abi inside libc++.a too."""
    taken = set[str]().union(*(strong_names(member) for member in ours))
    unique = {member.name: member for member in theirs}
    return [member for member in unique.values() if taken.isdisjoint(strong_names(member))]


def build(arguments: argparse.Namespace) -> None:
    ours = read_archive(arguments.ours)
    theirs = [member for archive in arguments.archives for member in read_archive(archive)]
    theirs += [
        member for member in read_archive(arguments.libgcc_eh) if C_PERSONALITY in strong_names(member)
    ]
    theirs += [member for member in read_archive(arguments.libstdcxx) if member.name in CONTAINER_MEMBERS]
    libc = set[str]().union(*(member.defined_names() for member in read_archive(arguments.libc)))
    renamed = {name.removeprefix(PRIVATE_PREFIX) for name in libc if name.startswith(PRIVATE_PREFIX)}

    for member in theirs:
        for symbol in member.elf.globals:
            if symbol.name in GLIBC_FORMS:
                symbol.name = "nsgx_glibc_" + symbol.name
    members = ours + remaining(theirs, ours)
    for member in members:
        for symbol in member.elf.globals:
            if symbol.defined:
                symbol.visibility = HIDDEN  # or --export-dynamic would keep all of it alive
            elif symbol.name in renamed:
                symbol.name = private_name(symbol.name)
    write_archive(arguments.output, members, arguments.ar)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for path in ("ours", "libc", "libgcc-eh", "libstdcxx", "output"):
        parser.add_argument(f"--{path}", type=Path, required=True)
    parser.add_argument("--ar", required=True)
    parser.add_argument("archives", type=Path, nargs="+")
    try:
        build(parser.parse_args())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot make libsgx_tcxx.a: {error}")


if __name__ == "__main__":
    main()
