"""Makes libsgx_tcrypto.a from our objects and the parts of OpenSSL and BearSSL that they need.

usage: pack_tcrypto.py AR COMPILER OUR_ARCHIVE LIBCRYPTO LIBBEARSSL OUTPUT

Every symbol but sgx_* and nsgx_* gets a private name, so an enclave may bring its own copy of either library.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from archive import Member, read_archive, write_archive
from elf_object import HIDDEN, ElfObject

PRIVATE_PREFIX = "nsgx_tcrypto_"

# What may be taken from libcrypto.a. Its files also name functions that we never reach (encoders, engines,
# other curves), and following those would bring in all three megabytes.
ARITHMETIC = re.compile(
    r"""libcrypto-lib-(
        x86_64cpuid | aesni-x86_64 | gcm128 | ghash-x86_64 | aesni-gcm-x86_64 | aes-gcm-avx512
      | sha1dgst | sha(256|512) | sha(1|256|512)-x86_64
      | bn_(add|blind|const|ctx|div|exp|gcd|intern|lib|mod|mont|mul|prime|rand|recp|rsa_fips186_4|shift|sqr|word)
      | x86_64-(gcc|mont|mont5) | rsaz[-_].*
      | ec_(asn1|curve|cvt|key|kmeth|lib) | ecp_(mont|smpl|nistz256|nistz256-x86_64) | ecdsa_(ossl|sign|vrf)
      | rsa_(crpt|gen|lib|mp|none|ossl|pk1|sign|sp800_56b_check|sp800_56b_gen) | stack
    )\.o""",
    re.VERBOSE,
)


def names(members: list[Member], *, defined: bool) -> set[str]:
    return {symbol.name for member in members for symbol in member.elf.globals if symbol.defined == defined}


def missing(members: list[Member]) -> set[str]:
    return names(members, defined=False) - names(members, defined=True)


def link(members: list[Member], candidates: list[Member]) -> list[Member]:
    """Adds the candidates that a linker would."""
    while True:
        wanted = missing(members)
        found = [member for member in candidates if member.defined_names() & wanted]
        if not found:
            return members
        members = members + found


def compile_guards(compiler: str, symbols: set[str]) -> Member:
    """Defines each symbol as a function that ends the enclave and names itself."""
    lines = ["void nsgx_abort(const char *cause);"]
    lines += [f'void {name}(void) {{ nsgx_abort("libsgx_tcrypto lacks {name}"); }}' for name in sorted(symbols)]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "left_out.o")
        options = ["-c", "-O1", "-fPIC", "-ffunction-sections", "-fno-stack-protector", "-xc", "-"]
        subprocess.run([compiler, *options, "-o", output], input="\n".join(lines), text=True, check=True)
        return Member(output.name, ElfObject(output.read_bytes()))


def main(ar: str, compiler: str, our_archive: Path, libcrypto: Path, libbearssl: Path, output: Path) -> None:
    openssl = read_archive(libcrypto)
    arithmetic = [member for member in openssl if ARITHMETIC.fullmatch(member.name)]
    if not arithmetic:
        sys.exit(f"{libcrypto} does not look like OpenSSL 3's static library")
    for member in arithmetic:
        for symbol in member.elf.globals:
            if symbol.name == "BN_BLINDING_convert_ex" and not symbol.defined:
                symbol.name = "sgxssl_" + symbol.name  # tlibs/openssl/blinding.c
    members = link(read_archive(our_archive), arithmetic + read_archive(libbearssl))
    members.append(compile_guards(compiler, missing(members) & names(openssl, defined=True)))

    private = {name for name in names(members, defined=True) if not name.startswith(("sgx_", "nsgx_"))}
    for member in members:
        member.elf.retire_init_section()
        for symbol in member.elf.globals:
            if symbol.name in private:
                symbol.name = PRIVATE_PREFIX + symbol.name
                symbol.visibility = HIDDEN
    write_archive(output, members, ar)


if __name__ == "__main__":
    if len(sys.argv) != 7:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], *map(Path, sys.argv[3:]))
