"""A program starts and ends as its native build does."""

import os
import shutil
import signal

from harness import BUILT, PATIENCE, SDK, Case, pipe

ACTOR = BUILT / "actor"
NATIVE = BUILT / "native/actor"


class Launcher(Case):
    def alike(self, *arguments: str, status: int, given: bytes = b"") -> bytes:
        """Gives the enclave's standard error, whose wording may differ."""
        with self.subTest(arguments):
            limits = ("sh", "-c", 'ulimit -c 0; ulimit -s 8192; exec "$@"', "sh")
            ours, native = (self.attempt(*limits, program, *arguments, given=given) for program in (ACTOR, NATIVE))
            self.assertEqual((ours.returncode, ours.stdout), (native.returncode, native.stdout), ours.stderr)
            self.assertEqual(ours.returncode, status)
        return ours.stderr

    def test_arguments_arrive_whole(self) -> None:
        words = ["arguments", "", "two words", "--help", "\u00e9\n", "x" * 100000]
        expected = "".join(f"[{word}]" for word in [ACTOR, *words]) + " 1007 actor\nhandler, destructor"
        self.assertEqual(self.output(ACTOR, *words), expected)
        self.assertEqual(self.output("nsgx", "run", ACTOR, *words), expected)
        self.assertIn("[alias][arguments]", self.output("bash", "-c", 'exec -a alias "$0" arguments', ACTOR))

    def test_standard_streams(self) -> None:
        self.assertEqual(self.alike("copy", status=0, given=bytes(range(256)) * 2000), b"copied\n")
        self.assertEqual(self.attempt("sh", "-c", '"$0" copy <&-', ACTOR).stderr, b"cannot read\n")
        flood = self.start(ACTOR, "flood")
        pipe(flood.stdout).close()
        self.assertEqual(flood.wait(PATIENCE), -signal.SIGPIPE)

    def test_exit_status(self) -> None:
        for way in ("return", "exit", "_exit", "thread-exit"):
            self.assertEqual(self.alike(way, "259", status=3), b"")
        self.assertEqual(self.alike("errx", "4", status=4), b"actor: complaint\n")
        self.alike("main-thread-exit", status=0)

    def test_crashes_end_it_by_signal(self) -> None:
        self.alike("abort", status=-signal.SIGABRT)
        self.assertIn(b"number == 7", self.alike("assert", status=-signal.SIGABRT))
        self.assertIn(b"double free", self.alike("double-free", status=-signal.SIGABRT))
        self.alike("write-to", "0", status=-signal.SIGSEGV)
        self.alike("divide", "1", status=-signal.SIGFPE)
        self.alike("trap", status=-signal.SIGILL)

    def test_stacks_threads_and_heap_are_as_large_as_usual(self) -> None:
        for place in ("descend", "thread-descend"):
            self.alike(place, "7000", status=0)
            self.alike(place, "9000", status=-signal.SIGSEGV)
        self.alike("thread-descend", "20000", "32768", status=0)
        self.alike("thread-descend", "500", "128", status=-signal.SIGSEGV)
        self.alike("threads", "100", status=0)
        self.alike("allocate", "1000", status=0)

    def test_signals(self) -> None:
        # A terminal sends Ctrl-C to the whole group.
        for number, send in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)):
            for is_caught in (False, True):
                process = self.start("env", "--default-signal", "nsgx", "run", ACTOR, "wait", str(number * is_caught))
                self.assertEqual(pipe(process.stdout).readline(), b"ready\n")
                send(process.pid, number)
                rest = f"caught {number:d}, handler, destructor".encode() if is_caught else b""
                self.assertEqual(process.communicate(timeout=PATIENCE)[0], rest)
                self.assertEqual(process.returncode, 0 if is_caught else -number)

    def test_a_thread_that_cannot_be_interrupted_is_ended_but_not_stood_in_for(self) -> None:
        process = self.start(ACTOR, "strand")
        self.assertEqual(pipe(process.stdout).readline(), b"ready\n")
        process.send_signal(signal.SIGUSR1)
        process.terminate()
        self.assertEqual(process.communicate(timeout=PATIENCE)[0], b"")
        self.assertEqual(process.returncode, -signal.SIGTERM)

    def test_shared_mode(self) -> None:
        self.environment["NSGX_MODE"] = "shared"
        self.alike("thread-exit", "5", status=5)
        self.alike("write-to", "0", status=-signal.SIGSEGV)

    def test_what_cannot_run_is_named(self) -> None:
        self.assertIn("absent: No such file", self.refusal("nsgx", "run", "absent", status=127))
        self.assertIn("not linked by nsgx-cc", self.refusal("nsgx", "run", NATIVE, status=126))
        self.assertIn("not an ELF file", self.refusal("nsgx", "run", self.write("text", "words"), status=126))
        self.assertIn("usage", self.refusal("nsgx", "run", status=2))
        (self.folder / "altered").write_bytes(ACTOR.read_bytes().replace(b"complaint", b"compliant"))
        self.assertIn("changed after signing", self.refusal("nsgx", "run", "altered", status=126))

    def test_a_program_finds_an_sdk_that_has_moved(self) -> None:
        recorded = bytes(SDK / "libexec/nsgx-run")
        moved = self.folder / "moved"
        shutil.copy(ACTOR, moved)
        moved.write_bytes(ACTOR.read_bytes().replace(recorded, recorded[:-1] + b"_"))
        self.refusal(moved, "return", "9", status=9)
        self.refusal("env", "PATH=/bin", f"SGX_SDK={SDK}", moved, "return", "9", status=9)
        self.assertIn("cannot find NestedSGX", self.refusal("env", "PATH=/bin", moved, status=127))
