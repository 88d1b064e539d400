"""The scripts of bench/suite, on a real benchmark and on stand-ins whose figures are known."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILT = sys.argv.pop(1)

# Reports the next of its values at each run.
STAND_IN = """#!{python}
import os, pathlib, sys
counter = pathlib.Path(sys.argv[0] + ".count")
done = len(counter.read_text()) if counter.exists() else 0
counter.write_text("x" * (done + 1))
with open(os.environ["NSGX_BENCH_RECORDS"], "a") as records:
    for name, limit, values in {rows!r}:
        for field in ["Heading", name, "ms", {side!r}, {bound!r}, limit, *[values[done]] * 3]:
            records.write(str(field) + chr(0))
sys.exit({status})
"""


def script(name, *arguments):
    command = [sys.executable, "-B", ROOT / "bench/suite" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)


class Suite(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def stand_in(self, name, rows, status=0, side="isolated", bound="at most"):
        program = self.folder / name / f"{'peer' if side == 'peer' else 'bench'}_{name}"
        program.parent.mkdir(exist_ok=True)
        program.write_text(STAND_IN.format(python=sys.executable, rows=rows, status=status, side=side, bound=bound))
        program.chmod(0o755)

    def figures(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())["figures"]

    def plot_texts(self, results, *options):
        result = script("plot.py", results, self.folder / "plot.svg", *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return [element.text for element in ElementTree.parse(self.folder / "plot.svg").iter()]

    def test_runs_give_a_median_a_spread_and_a_verdict(self):
        odd = 'a "name"\twith\nanything'
        self.stand_in("known", [(odd, 5, [9, 2, 4]), ("twin", 3, [9, 2, 4]), ("twin", 1, [8, 6, 7])])
        result = script("run.py", self.folder, "absent", "known", "--out", self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        seen = [(f["name"], f["median"], f["low"], f["high"], f["target"]["verdict"]) for f in self.figures("known")]
        self.assertEqual(seen, [(odd, 4, 2, 9, "met"), ("twin", 4, 2, 9, "within noise"), ("twin", 7, 6, 8, "missed")])
        self.assertIn("7.00 ±14%  at most 1: MISSED", result.stdout)
        self.assertIn("[3/3] known, run 3", result.stderr)

    def test_a_target_can_be_what_the_other_sdk_takes(self):
        self.stand_in("race", [("won", 0, [4, 4]), ("lost", 0, [9, 9])], bound="at most peer")
        self.stand_in("race", [("won", 0, [5]), ("lost", 0, [7])], side="peer")
        arguments = ["run.py", self.folder, "race", "--out", self.folder, "--runs", "1"]
        script(*arguments, "--peer", "another")
        targets = [figure["target"] for figure in self.figures("race") if figure["target"]]
        self.assertEqual([(each["limit"], each["verdict"]) for each in targets], [(5, "met"), (7, "missed")])
        script(*arguments)
        self.assertEqual([figure["target"] for figure in self.figures("race")], [None, None])

    def test_a_failed_benchmark_fails_the_run_and_the_others_are_kept(self):
        self.stand_in("bad", [("row", 1, [1, 1, 1])], status=3)
        self.stand_in("good", [("row", 1, [1, 2, 3])])
        result = script("run.py", self.folder, "bad", "good", "--out", self.folder)
        self.assertEqual(result.returncode, 1)
        self.assertIn("bench_bad ended with status 3", result.stderr)
        self.assertFalse((self.folder / "bad.json").exists())
        self.assertEqual(self.figures("good")[0]["runs"], [1, 2, 3])

    def test_real_rows_reach_the_json_and_the_plot(self):
        result = script("run.py", BUILT, "compute", "lending", "--out", self.folder, "--quick", "--runs", "1")
        self.assertEqual(result.returncode, 0, result.stderr)
        sorting = [(f["unit"], f["side"]) for f in self.figures("compute") if f["name"] == "number sort"]
        rates = [("problems/s", side) for side in ("native", "isolated", "shared")]
        self.assertEqual(sorting, [*rates, ("time / native", "isolated"), ("time / native", "shared")])
        self.assertIn("written by the app itself", [figure["name"] for figure in self.figures("lending")])
        self.assertIn("Compute kernels", self.plot_texts(self.folder))

    def test_stored_results_are_drawn_and_names_stay_text(self):
        texts = self.plot_texts(ROOT / "tests/data/bench", "--peer-name", "<a> & b")
        self.assertLessEqual({"Empty ECALL", "640 cycles", "3,000 cycles", "<a> & b"}, set(texts))

    def test_bad_input_is_named(self):
        result = script("run.py", self.folder, "absent", "--out", self.folder)
        self.assertEqual(result.returncode, 1)
        self.assertIn("absent is left out", result.stderr)
        self.assertIn("no results", script("plot.py", self.folder, self.folder / "plot.svg").stderr)
        (self.folder / "later.json").write_text('{"version": 2}')
        self.assertIn("its version is 2", script("plot.py", self.folder, self.folder / "plot.svg").stderr)


if __name__ == "__main__":
    unittest.main()
