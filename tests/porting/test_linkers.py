"""Each kind of enclave, linked by each linker, runs and has the same MRENCLAVE in two folders."""

import shutil
from pathlib import Path

from harness import KEY, SDK, Case

HERE = Path(__file__).resolve().parent

# What each linker leaves in its output. GNU ld leaves nothing.
MARKS = {"bfd": None, "gold": b".note.gnu.gold-version", "lld": b"Linker: "}

# The signed file, the command that runs it, and what that prints.
KINDS = [
    ("where.signed.so", "c_app", "./enclave.c 7\n"),
    ("thrower.signed.so", "cxx_app", "./enclave.cpp 7\n"),
    ("program", "program", "./program.cpp 7\n"),
]


class Linkers(Case):
    def copy_project(self, name: str) -> Path:
        for part in ("package", "linkers"):
            shutil.copytree(HERE / part, self.folder / name, dirs_exist_ok=True)
        shutil.copy(KEY, self.folder / name / "key.pem")
        return self.folder / name

    def build(self, source: Path, build: Path, linker: str, *targets: str) -> None:
        options = [f"-DCMAKE_PREFIX_PATH={SDK}", "-DCMAKE_BUILD_TYPE=Debug", "-GNinja"]
        self.output("cmake", "-S", source, "-B", build, *options, f"-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld={linker}")
        self.output("ninja", "-C", build, *targets)

    def mrenclave(self, file: Path) -> str:
        signer = SDK / "bin/x64/sgx_sign"
        return self.output(signer, "dump", "-enclave", file, "-dumpfile", "/dev/null", "-print-mrenclave")

    def test_through_cmake(self) -> None:
        near, far = self.copy_project("a"), self.copy_project("a much longer name/below")
        inside, outside = near / "build", self.folder / "built elsewhere"
        measurements = set()
        for linker, mark in MARKS.items():
            self.build(near, inside, linker)
            self.build(far, outside, linker, "where_signed", "thrower_signed", "program")
            for signed, command, expected in KINDS:
                with self.subTest(linker=linker, file=signed):
                    image = (inside / signed).read_bytes()
                    self.assertEqual([m for m in MARKS.values() if m and m in image], [mark] if mark else [])
                    self.assertEqual(self.output(inside / command), expected)
                    measurement = self.mrenclave(inside / signed)
                    self.assertEqual(self.mrenclave(outside / signed), measurement)
                    measurements.add(measurement)
        self.assertEqual(len(measurements), len(MARKS) * len(KINDS))

    def test_a_program_from_gold_can_be_stripped(self) -> None:
        self.output("nsgx-cc", "-fuse-ld=gold", self.write("main.c", "int main(void) { return 7; }"))
        self.output("strip", "a.out")
        self.refusal("./a.out", status=7)
