"""The app under AddressSanitizer and Valgrind: silent when it is right, and not when it is wrong."""

from harness import BUILT, SDK, Case
from subject import APP, HERE, line

VALGRIND = "valgrind --quiet --error-exitcode=99 --leak-check=full --read-inline-info=no".split()


class Sanitizers(Case):
    def check(self, compiler: str) -> None:
        edge = BUILT / "subject.edge"
        self.output(
            *(compiler, "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-o", "app"),
            *(HERE / "app.c", edge / "subject_u.c", f"-I{edge}", f"-I{SDK}/include", "-DNSGX_ENCLAVE_SUBJECT=NULL"),
            *(f"-L{SDK}/lib64", "-lsgx_urts"),
        )
        self.environment.update(LD_LIBRARY_PATH=f"{SDK}/lib64", SUBJECT=f"{BUILT}/subject.signed.so", NSGX_LOG="0")
        for mode, source, fake_stack in ("isolated", "file", 0), ("isolated", "buffer", 1), ("shared", "file", 0):
            self.environment.update(NSGX_MODE=mode, ASAN_OPTIONS=f"detect_stack_use_after_return={fake_stack}")
            outcome = self.attempt("./app", "everything", source)
            self.assertEqual((outcome.returncode, outcome.stderr, outcome.stdout[-5:]), (0, b"", b"done\n"), mode)
        self.environment.update(NSGX_MODE="isolated", ASAN_OPTIONS="symbolize=0")
        self.assertIn("heap-buffer-overflow", self.refusal("./app", "overrun"))

    def test_gcc(self) -> None:
        self.check("gcc")

    def test_clang(self) -> None:
        self.check("clang")


class Valgrind(Case):
    def test_reports_nothing_of_ours(self) -> None:
        self.environment["NSGX_LOG"] = "0"
        outcome = self.attempt(*VALGRIND, APP, "everything", "buffer")
        self.assertEqual((outcome.returncode, outcome.stderr.decode(), outcome.stdout[-5:]), (0, "", b"done\n"))

    def test_still_finds_the_apps_mistake_on_a_lent_page(self) -> None:
        report = self.refusal(*VALGRIND, APP, "overrun", status=99)
        self.assertRegex(report, f"Invalid write of size 1\n.*{line('overrun', 'app.c')}")

    def test_what_cannot_work_there_says_why(self) -> None:
        quickly = ("valgrind", "--quiet", "--tool=none")
        self.assertIn("--trace-children-skip", self.refusal(*quickly, "--trace-children=yes", APP, "sum"))
        self.environment["NSGX_MODE"] = "shared"
        self.assertIn("NSGX_MODE=shared cannot work under Valgrind", self.refusal(*quickly, APP, "sum"))
