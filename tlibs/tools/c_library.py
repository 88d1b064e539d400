"""Makes libsgx_tstdc.a from musl, libgcc and our own objects.

Ours replace the musl members that define the same names. Then each public name becomes a private one plus
a weak alias, so that an enclave may define its own printf or time without taking over the library's insides.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from archive import Member, read_archive, write_archive
from elf_object import EXECUTABLE, HIDDEN, WEAK, Symbol
from naming import private_name
from system_call_detours import add_detours

# The trusted runtime defines the first three. The rest serves only what we replace.
DROPPED = {"abort", "__stack_chk_fail", "__tls_get_addr", "__libc_malloc_impl", "__libc_calloc"}
DROPPED |= {"__libc_realloc", "__libc_free", "__malloc_donate", "__syscall_cp_asm"}

# Here an enclave's own definition does serve the library too.
REPLACEABLE = {"malloc", "calloc", "realloc", "free", "memalign", "posix_memalign", "aligned_alloc"}
REPLACEABLE |= {"malloc_usable_size", "clock_gettime"}
REDIRECTED = {f"__libc_{name}": name for name in ("malloc", "calloc", "realloc", "free")}

SDK_PREFIXES = ("sgx_", "nsgx_", "g_")

# system_calls.c tells musl's `syscall` instructions from anybody else's by this section.
SYSTEM_CALL_SECTION = "nsgx_libc_text"
SYSCALL_INSTRUCTION = b"\x0f\x05"

LARGE_FILE_NAMES = """alphasort creat fallocate fcntl fgetpos fopen freopen fseeko fsetpos fstat fstatat
    fstatfs fstatvfs ftello ftruncate getdents getrlimit glob globfree lockf lseek lstat mkostemp mkostemps
    mkstemp mkstemps mmap nftw open openat posix_fadvise posix_fallocate pread preadv prlimit pwrite pwritev
    readdir scandir sendfile setrlimit stat statfs statvfs tmpfile truncate versionsort""".split()
C23_NAMES = """fscanf scanf sscanf vfscanf vscanf vsscanf swscanf vswscanf strtol strtoll strtoul strtoull
    strtoll_l strtoull_l strtoimax strtoumax wcstol wcstoll wcstoul wcstoull""".split()

# What archives built for glibc call a function, and that function.
GLIBC_NAMES = {name + "64": name for name in LARGE_FILE_NAMES}
GLIBC_NAMES |= {"__isoc23_" + name: name for name in C23_NAMES}
GLIBC_NAMES |= {"readdir64_r": "readdir_r", "__longjmp_chk": "longjmp", "__mbrlen": "mbrlen"}
GLIBC_NAMES |= {"__sysconf": "sysconf", "dreml": "remainderl"}
GLIBC_NAMES |= {"gamma" + suffix: "lgamma" + suffix for suffix in ("", "f", "l", "_r", "f_r", "l_r")}


def is_placeholder(symbol: Symbol) -> bool:
    """musl's way to make one member's use of another optional."""
    return symbol.binding == WEAK and symbol.visibility == HIDDEN


def remaining(musl: list[Member], ours: list[Member]) -> list[Member]:
    taken = DROPPED.union(*(member.defined_names() for member in ours))
    return [
        member
        for member in musl
        if not any(s.defined and s.name in taken and not is_placeholder(s) for s in member.elf.globals)
    ]


def mark_system_calls(member: Member) -> None:
    for section in member.elf.sections:
        if section.flags & EXECUTABLE and SYSCALL_INSTRUCTION in member.elf.contents(section):
            member.elf.rename_section(section, SYSTEM_CALL_SECTION)


def public_names(musl: list[Member], ours: list[Member]) -> set[str]:
    symbols = [symbol for member in musl for symbol in member.elf.globals if symbol.defined]
    internal = {symbol.name for symbol in symbols if symbol.visibility == HIDDEN}
    names = {symbol.name for symbol in symbols}.union(*(member.defined_names() for member in ours))
    return {name for name in names - internal - DROPPED - REPLACEABLE if not name.startswith(SDK_PREFIXES)}


def make_private(member: Member, public: set[str], aliases: dict[str, list[str]]) -> None:
    for symbol in list(member.elf.globals):
        name = symbol.name
        symbol.name = private_name(name) if name in public else REDIRECTED.get(name, name)
        if not symbol.defined or name.startswith(SDK_PREFIXES):
            continue
        symbol.visibility = HIDDEN
        if name in REPLACEABLE:
            symbol.binding = WEAK
        elif name in public:
            for alias in [name, *aliases.get(name, [])]:
                member.elf.add_weak_alias(symbol, alias)


def build(arguments: argparse.Namespace) -> None:
    musl = read_archive(arguments.musl)
    add_detours(arguments.musl, musl, arguments.objdump)
    heap, threads = read_archive(arguments.heap), read_archive(arguments.threads)
    ours = read_archive(arguments.core) + heap + threads
    public = public_names(musl, ours)
    musl = remaining(musl, ours)
    defined = set[str]().union(*(member.defined_names() for member in musl + ours))
    aliases: dict[str, list[str]] = {}
    for alias, name in GLIBC_NAMES.items():
        if alias not in defined:
            aliases.setdefault(name, []).append(alias)

    for member in musl:
        mark_system_calls(member)
    for member in ours + musl:
        make_private(member, public, aliases)

    folder: Path = arguments.output
    write_archive(folder / "libsgx_tstdc.a", ours + musl + read_archive(arguments.libgcc), arguments.ar)
    # Parts of the same library under Intel's other names. Makefiles link these with --whole-archive.
    write_archive(folder / "libsgx_tcmalloc.a", heap, arguments.ar)
    write_archive(folder / "libsgx_pthread.a", threads, arguments.ar)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for archive in ("musl", "libgcc", "core", "heap", "threads"):
        parser.add_argument(f"--{archive}", type=Path, required=True)
    parser.add_argument("--ar", required=True)
    parser.add_argument("--objdump", required=True, help="that of GNU binutils")
    parser.add_argument("--output", type=Path, required=True, help="the SDK's lib64 folder")
    try:
        build(parser.parse_args())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"cannot make libsgx_tstdc.a: {error}")


if __name__ == "__main__":
    main()
