"""Makes libsgx_tcrypto.a from our objects and the parts of OpenSSL and BearSSL that they need.

usage: pack_tcrypto.py COMPILER OUR_ARCHIVE LIBCRYPTO LIBBEARSSL OUTPUT

Every symbol but sgx_* and nsgx_* gets a private name, so an enclave may bring its own copy of either library.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from archive import Member, extract, pack, read_members, rewrite, run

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


def select(wanted: set[str], candidates: dict[str, Member], defined: set[str]) -> list[str]:
    """The members that a linker would take. Adds what they need and define to `wanted` and `defined`."""
    taken = []
    while found := [name for name, member in candidates.items() if member.defines & (wanted - defined)]:
        for name in found:
            wanted |= candidates[name].needs
            defined |= candidates[name].defines
        taken += found
    return sorted(taken)


def compile_guards(compiler: str, symbols: set[str], folder: Path) -> Path:
    """Defines each symbol as a function that ends the enclave and names itself."""
    source = folder / "left_out.c"
    lines = ["void nsgx_abort(const char *cause);"]
    for name in sorted(symbols):
        lines.append(f'void {name}(void) {{ nsgx_abort("libsgx_tcrypto lacks {name}"); }}')
    source.write_text("\n".join(lines))
    run(compiler, "-c", "-O1", "-fPIC", "-ffunction-sections", "-fno-stack-protector", source.name, folder=folder)
    return source.with_suffix(".o")


def main(compiler: str, ours: Path, libcrypto: Path, libbearssl: Path, output: Path) -> None:
    our_members = read_members(ours)
    wanted = set().union(*(member.needs for member in our_members.values()))
    defined = set().union(*(member.defines for member in our_members.values()))
    openssl = read_members(libcrypto)
    arithmetic = {name: member for name, member in openssl.items() if ARITHMETIC.fullmatch(name)}
    if not arithmetic:
        raise SystemExit(f"{libcrypto} does not look like OpenSSL 3's static library")

    with tempfile.TemporaryDirectory(dir=".") as scratch:
        folder = Path(scratch).resolve()
        objects = extract(ours, list(our_members), folder)
        objects += extract(libcrypto, select(wanted, arithmetic, defined), folder)
        objects += extract(libbearssl, select(wanted, read_members(libbearssl), defined), folder)
        left_out = (wanted - defined) & set().union(*(member.defines for member in openssl.values()))
        objects.append(compile_guards(compiler, left_out, folder))

        archive = folder / output.name
        pack(objects, archive)
        private = {name for name in defined | left_out if not name.startswith(("sgx_", "nsgx_"))}
        rewrite(archive, {name: PRIVATE_PREFIX + name for name in private}, set(), folder)
        shutil.move(archive, output)


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    main(sys.argv[1], *map(Path, sys.argv[2:]))
