"""A tool that cannot finish leaves each of its older outputs whole, and no other file."""

import resource
import signal

from tools import DATA, ENCLAVE, KEY, SIGN, ToolTest

WRITERS = [
    ([*SIGN, "-key", KEY, "-dumpfile", "dump", "-cssfile", "css"], ["dump", "css", "result"]),
    (["sgx_sign", "gendata", "-resign", "-enclave", ENCLAVE, "-out", "result"], ["result"]),
    (["sgx_edger8r", "plain.edl", "--depfile", "d"], ["plain_t.h", "plain_t.c", "plain_u.h", "plain_u.c", "d"]),
    (["nsgx", "policy", str(DATA / "posix/policy-v1.json"), "--source", "result"], ["result"]),
    (["nsgx-verify", "embed", "--any-enclave", "-o", "result"], ["result"]),
]


def failing(call, count, fault):
    """Has the kernel's answer to one call replaced."""
    return ["strace", "-o", "/dev/null", "-e", f"trace={call}", "-e", f"inject={call}:{fault}:when={count}"]


class FailedWrites(ToolTest):
    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def each_writer(self, attempt):
        for command, outputs in WRITERS:
            with self.subTest(command[:2]):
                for name in outputs:
                    self.write(name, "older")
                before = self.files()
                attempt(command, outputs)
                self.assertEqual(self.files(), before)

    def test_a_disk_that_fills_during_the_last_file(self):
        def attempt(command, outputs):
            self.refuses([*failing("write", len(outputs), "error=ENOSPC"), *command], None,
                         f"cannot write {outputs[-1]}: No space left")

        self.each_writer(attempt)

    def test_a_limit_on_file_size(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.each_writer(lambda command, _: self.check_refusal(self.start(command, preexec_fn=limit), "ulimit -f"))

    def test_a_kill_during_the_last_file(self):
        def attempt(command, outputs):
            outcome = self.finish(self.start([*failing("write", len(outputs), "signal=KILL"), *command]))
            self.assertEqual(outcome.returncode, -signal.SIGKILL, outcome.stderr)

        self.each_writer(attempt)

    def test_where_files_must_have_names(self):
        """Without /proc, as on a file system that lacks O_TMPFILE."""
        prefix = ["strace", "-o", "/dev/null", "-e", "inject=access:error=ENOENT"]
        command = ["sgx_edger8r", "plain.edl"]
        self.succeeds([*prefix, "-e", "inject=linkat:error=EIO", *command])
        before = self.files()
        self.assertEqual(len(before), 5)
        self.refuses([*prefix, "-e", "inject=write:error=ENOSPC:when=2", *command], None, "No space left")
        self.assertEqual(self.files(), before)

    def test_a_name_of_the_greatest_length(self):
        self.succeeds(["nsgx-verify", "embed", "--any-enclave", "-o", "x" * 255])
        self.assertIn(b"nsgx_enclave_policy", self.files()["x" * 255])
