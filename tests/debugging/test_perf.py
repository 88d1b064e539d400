"""perf names a debug enclave's functions, from a map in /tmp that is written with care."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import Case
from subject import APP


class Perf(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment.update(NSGX_PERF="1", HOME=str(self.folder))

    def map_of(self, process: object) -> Path:
        path = Path(f"/tmp/perf-{process}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        return path

    def run_in_shared_mode(self, preparation: str, *arguments: str) -> tuple[Path, str]:
        """There the map has the app's own number, which a shell knows in advance."""
        self.environment["NSGX_MODE"] = "shared"
        script = f'echo $$; map=/tmp/perf-$$.map; rm -f $map; {preparation}; exec "$@"'
        outcome = self.attempt("sh", "-c", script, "sh", APP, "sum", *arguments)
        path = self.map_of(int(outcome.stdout.split()[0]))
        self.assertEqual(outcome.returncode, 0, outcome)
        return path, outcome.stderr.decode()

    def test_names_the_hot_function(self) -> None:
        record = "perf record --event cpu-clock:u --output perf.data --no-buildid --no-bpf-event".split()
        if not shutil.which("perf") or self.attempt(*record, "true").returncode != 0:
            self.skipTest("perf is missing, or cannot record here; see kernel.perf_event_paranoid")
        for mode, source in ("isolated", "file"), ("isolated", "buffer"), ("shared", "buffer"):
            self.environment["NSGX_MODE"] = mode
            self.output(*record, APP, "work", source)
            report = self.output("perf", "report", "--input", "perf.data", "--stdio", "--quiet", "--sort", "dso,symbol")
            for process in re.findall(r"\[JIT\] tid (\d+)", report):
                self.map_of(process)
            self.assertRegex(report.splitlines()[0], r"\[\.\] stir\b", report)

    def test_nothing_is_written_unasked_or_for_a_release_enclave(self) -> None:
        path, errors = self.run_in_shared_mode("unset NSGX_PERF")
        self.assertEqual((path.exists(), errors), (False, ""))
        path, errors = self.run_in_shared_mode(":", "release")
        self.assertFalse(path.exists())
        self.assertIn("it is not a debug enclave", errors)

    def test_only_a_plain_file_is_written(self) -> None:
        path, _ = self.run_in_shared_mode(":")
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        other = self.write("other", "untouched")
        for preparation in 'ln -s "$PWD/other" $map', "mkfifo $map":
            self.assertIn("as a plain file of this user's", self.run_in_shared_mode(preparation)[1])
        self.assertEqual(other.read_text(), "untouched")

    def test_old_maps_of_ours_are_removed_and_no_others(self) -> None:
        (old, _), (recent, _) = self.run_in_shared_mode(":"), self.run_in_shared_mode(":")
        with subprocess.Popen(["true"]) as ended:
            foreign, running = self.map_of(ended.pid), self.map_of(os.getpid())
        foreign.write_text("1000 10 from another compiler\n")
        running.write_text(old.read_text())
        for path in old, foreign, running:
            os.utime(path, (0, 0))
        self.run_in_shared_mode(":")
        self.assertEqual([path.exists() for path in (old, recent, foreign, running)], [False, True, True, True])
