"""What the tests of programs share. CTest names the SDK and the folder of built programs in the environment."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import IO

SDK = Path(os.environ["TEST_SDK"])
BUILT = Path(os.environ["TEST_PROGRAMS"])
HERE = Path(__file__).resolve().parent
DATA = HERE.parent / "data"
KEY = DATA / "sealing/signing-key.pem"
PATIENCE = 60

Word = str | Path
Outcome = subprocess.CompletedProcess[bytes]


def pipe(stream: IO[bytes] | None) -> IO[bytes]:
    assert stream
    return stream


class Case(unittest.TestCase):
    """Each test has a folder to work in, and keys of its own."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="nsgx test "))
        self.addCleanup(shutil.rmtree, self.folder)
        self.state = self.folder / "state"
        self.state.mkdir(mode=0o700)
        shutil.copy(KEY, self.state / "development-key.pem")
        self.environment = {
            "PATH": f"{SDK}/bin:{os.environ['PATH']}",
            "NSGX_STATE_DIR": str(self.state),
            "NSGX_ROOT": "simulated",
            "NSGX_MONITOR": "on-demand",
        }

    def attempt(self, *command: Word, given: bytes = b"") -> Outcome:
        return subprocess.run(
            command, input=given, capture_output=True, cwd=self.folder, env=self.environment, timeout=PATIENCE
        )

    def output(self, *command: Word, given: bytes = b"") -> str:
        outcome = self.attempt(*command, given=given)
        self.assertEqual(outcome.returncode, 0, outcome)
        return outcome.stdout.decode()

    def refusal(self, *command: Word, status: int = 1) -> str:
        outcome = self.attempt(*command)
        self.assertEqual(outcome.returncode, status, outcome)
        return outcome.stderr.decode()

    def start(self, *command: Word, stdin: int | IO[bytes] = subprocess.PIPE) -> "subprocess.Popen[bytes]":
        """In a process group of its own, as under a shell."""
        process = subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, cwd=self.folder, env=self.environment, start_new_session=True
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name
