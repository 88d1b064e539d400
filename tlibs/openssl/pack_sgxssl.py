"""Makes the distribution's libcrypto.a and libssl.a fit for an enclave.

usage: pack_sgxssl.py OUR_ARCHIVE LIBCRYPTO LIBSSL OUTPUT_FOLDER

Wherever OUR_ARCHIVE defines nsgx_openssl_NAME, OpenSSL's references to NAME go there. So nothing in OpenSSL
reaches a system call, or a function of that name that the enclave defines for its own ends.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from archive import Member, extract, pack, read_members, rewrite

PREFIX = "nsgx_openssl_"

# The random generator reads the clock at every request, which would cost an OCALL and is not needed here.
RANDOM_GENERATOR = re.compile(r".*-(drbg|rand_unix)\.o")
WITHOUT_CLOCK = {name: f"{PREFIX}stopped_{name}" for name in ("time", "clock_gettime", "gettimeofday")}

# Intel's build leaves out the functions that take a FILE, so its users define their own.
TAKES_A_FILE = re.compile(r".*_fp(_ex)?|PEM_(read|write)(?!_bio).*")


def redirect(archive: Path, members: dict[str, Member], provided: set[str], folder: Path) -> None:
    needed = set().union(*(member.needs for member in members.values()))
    defined = set().union(*(member.defines for member in members.values()))
    renames = {name: PREFIX + name for name in needed if PREFIX + name in provided}
    rewrite(archive, renames, set(filter(TAKES_A_FILE.fullmatch, defined)), folder)


def main(ours: Path, libcrypto: Path, libssl: Path, output: Path) -> None:
    our_members = read_members(ours)
    provided = set().union(*(member.defines for member in our_members.values()))
    members = {name: member for name, member in read_members(libcrypto).items() if not member.defines & provided}

    with tempfile.TemporaryDirectory(dir=".") as scratch:
        folder = Path(scratch).resolve()
        objects = extract(libcrypto, list(members), folder)
        for path in objects:
            if RANDOM_GENERATOR.fullmatch(path.name):
                rewrite(path, WITHOUT_CLOCK, set(), folder)
        crypto = folder / "libsgx_tsgxssl_crypto.a"
        pack(objects + extract(ours, list(our_members), folder), crypto)
        redirect(crypto, members, provided, folder)

        ssl = folder / "libsgx_tsgxssl_ssl.a"
        shutil.copyfile(libssl, ssl)
        redirect(ssl, read_members(libssl), provided, folder)
        for archive in (crypto, ssl):
            shutil.move(archive, output / archive.name)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
