"""Runs sgx-gdb, and reads what it said."""

import subprocess

from harness import PATIENCE, Case, Word


class GdbCase(Case):
    def debug(self, target: list[Word], *commands: str, user: tuple[Word, ...] = ()) -> str:
        words = [word for command in commands for word in ("-ex", command)]
        outcome = subprocess.run(
            [*user, "sgx-gdb", "-nx", "-batch", "-iex", "set debug-file-directory", *words, *target],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.folder,
            env=self.environment,
            timeout=PATIENCE,
        )
        said = outcome.stdout.decode()
        self.assertEqual(outcome.returncode, 0, said)
        self.assertNotRegex(said, "Python Exception|Traceback|corrupt stack|internal-error|Error in", said)
        return said

    def expect(self, said: str, *parts: str) -> None:
        """In that order."""
        rest = said
        for part in parts:
            self.assertTrue(part in rest, f"no {part!r} in its place in:\n{said}")
            rest = rest[rest.index(part) + len(part) :]

    def require_right_to_attach(self, process: int) -> None:
        probe = self.attempt("gdb", "-nx", "-batch", "-readnever", "-p", str(process))
        if b"not permitted" in probe.stderr:
            self.skipTest("this user may attach only to descendants")
