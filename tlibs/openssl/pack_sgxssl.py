"""Makes the distribution's libcrypto.a and libssl.a fit for an enclave.

usage: pack_sgxssl.py AR OUR_ARCHIVE LIBSGX_TSTDC LIBCRYPTO LIBSSL OUTPUT_FOLDER

OpenSSL's references to NAME go to our sgxssl_NAME if there is one, else to the C library's private name.
So nothing in OpenSSL reaches a system call, or a function that the enclave defines for its own ends.
"""

import re
import sys
from pathlib import Path

from archive import Member, read_archive, write_archive
from elf_object import HIDDEN, WEAK
from naming import private_name

PREFIX = "sgxssl_"

# The random generator reads the clock at every request, which would cost an OCALL and is not needed here.
RANDOM_GENERATOR = re.compile(r".*-(drbg|rand_unix)\.o")

# What an enclave may define itself: our functions, and those that take a FILE, which Intel's build leaves out.
REPLACEABLE = re.compile(PREFIX + r".*|.*_fp(_ex)?|PEM_(read|write)(?!_bio).*")


def defined_names(members: list[Member]) -> set[str]:
    return set[str]().union(*(member.defined_names() for member in members))


def adapt(member: Member, available: set[str]) -> Member:
    prefixes = [PREFIX + "stopped_", PREFIX] if RANDOM_GENERATOR.fullmatch(member.name) else [PREFIX]
    member.elf.retire_init_section()
    for symbol in member.elf.globals:
        if symbol.defined:
            symbol.visibility = HIDDEN
            if REPLACEABLE.fullmatch(symbol.name):
                symbol.binding = WEAK
        else:
            choices = [*(prefix + symbol.name for prefix in prefixes), private_name(symbol.name)]
            symbol.name = next((name for name in choices if name in available), symbol.name)
    return member


def main(ar: str, our_archive: Path, libc: Path, libcrypto: Path, libssl: Path, output: Path) -> None:
    in_libc = defined_names(read_archive(libc))
    ours = [adapt(member, in_libc) for member in read_archive(our_archive)]
    provided = defined_names(ours)
    available = provided | in_libc
    crypto = [adapt(member, available) for member in read_archive(libcrypto) if not member.defined_names() & provided]
    write_archive(output / "libsgx_tsgxssl_crypto.a", crypto + ours, ar)
    write_archive(output / "libsgx_tsgxssl_ssl.a", [adapt(member, available) for member in read_archive(libssl)], ar)


if __name__ == "__main__":
    if len(sys.argv) != 7:
        sys.exit(__doc__)
    main(sys.argv[1], *map(Path, sys.argv[2:]))
