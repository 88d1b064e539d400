"""Runs built benchmarks in turn, several times, and gives their medians as a table and as JSON."""

import argparse
import datetime
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import table
from records import Figure, as_json, group, hold_to_peer, read_records, summarise

FORMAT_VERSION = 1


class Failure(Exception):
    pass


@dataclass
class Benchmark:
    name: str
    commands: list[list[str]]
    runs: list[list[Figure]] = field(default_factory=list)


def find(folder: Path, name: str, options: argparse.Namespace) -> Benchmark | None:
    ours, peer = folder / name / f"bench_{name}", folder / name / f"peer_{name}"
    if not ours.is_file():
        print(f"The benchmark {name} is left out: {ours} was not built", file=sys.stderr)
        return None
    commands = [[str(ours)], *([[str(peer), "--peer"]] if options.peer and peer.is_file() else [])]
    return Benchmark(name, [command + ["--quick"] * options.quick for command in commands])


def run_once(command: list[str], progress: str) -> list[Figure]:
    """Shows each heading as the benchmark reaches it, where a line can be rewritten."""
    is_live = sys.stderr.isatty()
    start = time.monotonic()
    print(progress, end="", file=sys.stderr, flush=True)
    with tempfile.NamedTemporaryFile(prefix="nsgx-records-") as records:
        environment = {**os.environ, "NSGX_BENCH_RECORDS": records.name}
        environment.pop("NSGX_MODE", None)
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, errors="replace") as child:
            for line in child.stdout or []:
                if is_live and line[:1].strip():
                    print(f"\r{progress}{line.strip()[:50]}\033[K", end="", file=sys.stderr, flush=True)
        print(f"\r{progress}\033[K" * is_live + f"{time.monotonic() - start:.0f} s", file=sys.stderr)
        if child.returncode != 0:
            raise Failure(f"{command[0]} ended with status {child.returncode}")
        try:
            figures = read_records(Path(records.name))
        except ValueError as error:
            raise Failure(f"cannot read what {command[0]} reported: {error}") from error
    # Our targets are not the peer's, and the baselines of its process are not those of ours.
    if "--peer" in command:
        return [replace(figure, bound="") for figure in figures if figure.side == "peer"]
    return [replace(figure, bound="") for figure in figures] if "--quick" in command else figures


def describe_machine() -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return {
        "processor": next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), ""),
        "cpus": len(os.sched_getaffinity(0)),
        "kernel": platform.release(),
    }


def report(benchmark: Benchmark, options: argparse.Namespace) -> list[Figure]:
    groups = group(hold_to_peer(benchmark.runs))
    figures = [summarise(same) for same in groups]
    print(f"\n== {benchmark.name}\n\n{table.render(figures)}")
    document = {
        "version": FORMAT_VERSION,
        "benchmark": benchmark.name,
        "time": datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds"),
        "machine": describe_machine(),
        "quick": options.quick,
        "peer": options.peer if len(benchmark.commands) > 1 else None,
        "figures": [as_json(same) for same in groups],
    }
    (options.out / f"{benchmark.name}.json").write_text(json.dumps(document, indent=1) + "\n")
    return figures


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where bench/ was built")
    parser.add_argument("names", nargs="+", metavar="name")
    parser.add_argument("--out", type=Path, required=True, help="the folder for NAME.json")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer", help="also run what was built on another SDK, and record this as its name")
    parser.add_argument("--quick", action="store_true", help="only check results")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    found = (find(options.folder.resolve(), name, options) for name in dict.fromkeys(options.names))
    benchmarks = [benchmark for benchmark in found if benchmark]
    if not benchmarks:
        raise Failure("there is nothing to run")
    options.out.mkdir(parents=True, exist_ok=True)
    # A benchmark's runs are spread over the whole time, so that a disturbance spoils only one of them.
    turns = [(run, each, command) for run in range(options.runs) for each in benchmarks for command in each.commands]
    failures: dict[str, Failure] = {}
    for done, (run, benchmark, command) in enumerate(turns):
        if benchmark.name not in failures:
            label = benchmark.name + " on the other SDK" * ("--peer" in command)
            try:
                benchmark.runs.append(run_once(command, f"[{done + 1}/{len(turns)}] {label}, run {run + 1}: "))
            except Failure as failure:
                failures[benchmark.name] = failure

    finished = [each for each in benchmarks if each.name not in failures]
    verdicts = [figure.verdict() for each in finished for figure in report(each, options)]
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("met", "within noise", "missed"))
    print(f"\nTargets: {counts}. The figures are also in {options.out}")
    if failures:
        raise Failure("; ".join(map(str, failures.values())))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as problem:
        sys.exit(f"bench: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
