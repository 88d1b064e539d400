"""What sgx_edger8r, sgx_sign and the monitor say of compartments. None of it needs protection keys."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SDK, BUILD = Path(os.environ["TEST_SDK"]), Path(os.environ["TEST_BUILD"])
HERE = Path(__file__).parent
KEY = HERE.parent / "data/sealing/signing-key.pem"


def run(*command, **options):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


class Language(InFolder):
    def generate(self, text, *options):
        (self.folder / "a.edl").write_text(f"enclave {{ trusted {{ public void go(void); }}; {text} }};")
        return run(SDK / "bin/x64/sgx_edger8r", "a.edl", *options, cwd=self.folder)

    def test_mistakes_are_named(self):
        one = "compartment a { void f(void); };"
        (self.folder / "b.edl").write_text(f"enclave {{ {one} }};")
        for text, words in {
            "compartment a { void f(void) allow(b); };": "'b' is not a compartment",
            "compartment a { void f(void) allow(a); };": "without a gate",
            "compartment a above(b) { void f(void); }; compartment b above(a) {};": "ranked above itself",
            "compartment a stack(4096) { void f(void); };": "at least 0x8000",
            "compartment a heap(1) heap(2) {};": "'heap' is given twice",
            "compartment a size(1) {};": "expected 'heap'",
            "compartment a heap(0x20000000000) { void f(void); };": "more than 1 TiB",
            "compartment core { void f(void); };": "is reserved",
            "compartment a {};": "nothing can enter one",
            "compartment a { void go(void); };": "already declared",
            "compartment a { void f(void) propagate_errno; };": "takes only 'allow'",
            "struct s { [size=4] char *p; }; compartment a { void f([in] struct s *x); };": "deep copy",
            one + "core { void g([user_check] int *p) allow(a); };": "the callee's own memory",
            one + "core { void g(void); };": "needs 'allow'",
            one + "region a size(1);": "already a compartment",
            one + "region r write(a);": "needs a size",
            one + "region r size(1) read(r);": "'r' is not a compartment",
            one + "".join(f"region r{n} size(1);" for n in range(14)): "only 14",
            'from "b.edl" import *;': "only the enclave's own file",
        }.items():
            with self.subTest(text):
                result = self.generate(text)
                self.assertNotEqual(result.returncode, 0)
                self.assertRegex(result.stderr, r"^a\.edl:1:\d+: error: .*" + re.escape(words))
        self.assertIn("no compartment 'b'", self.generate(one, "--compartment", "b").stderr)

    def test_the_new_words_are_still_names(self):
        result = self.generate("untrusted { void compartment(int core, int region, int keys); };")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_compartment_sees_only_what_it_was_granted(self):
        header = (BUILD / "house_intruder.edge/house_t.h").read_text()
        self.assertIn("sgx_status_t SGX_CDECL reverse(", header)
        for name in ("reveal", "run_case", "go_outside"):
            self.assertNotIn(name, header)


class Signing(InFolder):
    def sign(self, image, tags=""):
        (self.folder / "e.so").write_bytes(image)
        (self.folder / "e.xml").write_text(f"<EnclaveConfiguration>{tags}</EnclaveConfiguration>")
        options = ["-enclave", "e.so", "-config", "e.xml", "-key", KEY, "-out", "signed.so", "-print-mrenclave"]
        return run(SDK / "bin/x64/sgx_sign", "sign", *options, cwd=self.folder)

    def with_code(self, owner, function, offset, code):
        """The test enclave, with bytes in a function of the core or a compartment. Code lies at its address."""
        image = bytearray((BUILD / "house.so").read_bytes())
        file = BUILD / (f"house_{owner}.edge/{owner}.compartment" if owner else "house.so")
        address = int(re.search(rf"^(\w+) \w {function}$", run("nm", file).stdout, re.M)[1], 16) + offset
        start = (image.index(file.read_bytes()) if owner else 0) + address
        image[start : start + len(code)] = code
        return image, address

    def test_a_stray_instruction_is_refused_with_its_place(self):
        for name, prefix, code in [
            ("WRPKRU", "b890", "0f01ef"),  # within the constant of a MOV
            ("XRSTOR", "90", "0fae28"),
            ("XRSTOR", "48", "0fae6f00"),
            ("XRSTOR", "90", "0faeac24"),
            ("WRGSBASE", "f3", "0faed8"),
            ("WRGSBASE", "f32e6649", "0faedf"),
        ]:
            for owner, function, offset in (("vault", "mix", 5), ("", "run_case", 6)):
                with self.subTest(code=prefix + code, owner=owner):
                    image, address = self.with_code(owner, function, offset, bytes.fromhex(prefix + code))
                    result, skip = self.sign(image), len(prefix) // 2
                    self.assertNotEqual(result.returncode, 0)
                    whose = f"compartment {owner}" if owner else "the core"
                    place = f"{address + skip:#x} ({function}+{offset + skip:#x})"
                    self.assertIn(f"{name} at {place} in {whose}", result.stderr)
                    self.assertFalse((self.folder / "signed.so").exists())

    def test_their_neighbours_are_not(self):
        # LFENCE, RDPKRU, XSAVE, WRFSBASE, STMXCSR, and WRGSBASE without its prefix.
        code = bytes.fromhex("0faee8 0f01ee 0fae20 f30faed0 f30fae18 900faed8")
        result = self.sign(self.with_code("vault", "mix", 0, code)[0])
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_executable_reserved_memory_is_refused(self):
        tags = "<ReservedMemMaxSize>0x1000</ReservedMemMaxSize><ReservedMemExecutable>1</ReservedMemExecutable>"
        self.assertIn("set ReservedMemExecutable to 0", self.sign((BUILD / "house.so").read_bytes(), tags).stderr)

    def test_code_sizes_and_grants_are_measured(self):
        image = (BUILD / "house.so").read_bytes()
        # The vault's plan: heap, stack, what it reads and writes, and `keys`.
        plan = image.index(bytes.fromhex("0000020000000000" "0000010000000000" "02000000" "02000000" "01000000"))
        images = [image, self.with_code("warden", "post", 0, b"\xcc")[0]]
        for field in (2, 10, 16, 20, 24):
            images.append(image[: plan + field] + b"\x03" + image[plan + field + 1 :])
        measurements = {re.fullmatch(r"MRENCLAVE (\w{64})\n", self.sign(each).stdout)[1] for each in images}
        self.assertEqual(len(measurements), len(images))


class Creation(InFolder):
    @unittest.skipIf("ospke" in Path("/proc/cpuinfo").read_text().split(), "this processor has protection keys")
    def test_it_fails_without_protection_keys(self):
        settings = {"NSGX_MONITOR": "on-demand", "NSGX_STATE_DIR": str(self.folder)}
        result = run(BUILD / "house_test", env=settings)
        self.assertEqual(result.returncode, 1)
        self.assertIn("compartments, which need protection keys", result.stderr)
