"""What benchmarks report, and its summary over several runs."""

import statistics
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

FIELD_COUNT = 9


@dataclass(frozen=True)
class Figure:
    """A median and its spread. `bound` is "at most", "at least", or empty when there is no target."""

    heading: str
    name: str
    unit: str
    side: str
    bound: str
    limit: float
    median: float
    low: float
    high: float

    def meets(self, value: float) -> bool:
        return value <= self.limit if self.bound == "at most" else value >= self.limit

    def verdict(self) -> str:
        if not self.bound:
            return ""
        if self.meets(self.median):
            return "met"
        return "within noise" if self.meets(self.low) or self.meets(self.high) else "missed"


def read_records(path: Path) -> list[Figure]:
    """Reads what frame/frame.cpp wrote during one run."""
    *fields, rest = path.read_bytes().decode(errors="replace").split("\0")
    if rest or len(fields) % FIELD_COUNT:
        raise ValueError("its last record is cut short")
    figures = []
    for start in range(0, len(fields), FIELD_COUNT):
        heading, name, unit, side, bound = fields[start : start + 5]
        limit, median, low, high = map(float, fields[start + 5 : start + FIELD_COUNT])
        figures.append(Figure(heading, name, unit, side, bound, limit, median, low, high))
    return figures


def hold_to_peer(runs: list[list[Figure]]) -> list[list[Figure]]:
    """Turns each bound "at most peer" into the other SDK's median for that figure, or into none without one."""
    of_peer = [figure for run in runs for figure in run if figure.side == "peer"]

    def held(figure: Figure) -> Figure:
        if figure.bound != "at most peer":
            return figure
        key = (figure.heading, figure.name, figure.unit)
        medians = [each.median for each in of_peer if (each.heading, each.name, each.unit) == key]
        return replace(figure, bound="at most" if medians else "", limit=statistics.median(medians or [0]))

    return [list(map(held, run)) for run in runs]


def group(runs: list[list[Figure]]) -> list[list[Figure]]:
    """The same figure of each run. Rows that share a name within a run stay apart."""
    groups: dict[tuple[str, str, str, str, int], list[Figure]] = {}
    for run in runs:
        seen: dict[tuple[str, str, str, str], int] = {}
        for figure in run:
            key = (figure.heading, figure.name, figure.unit, figure.side)
            seen[key] = seen.get(key, 0) + 1
            groups.setdefault((*key, seen[key]), []).append(figure)
    return list(groups.values())


def summarise(same: list[Figure]) -> Figure:
    """The spread covers every run's median, and the confidence interval of a typical run."""
    medians = [figure.median for figure in same]
    return replace(
        same[0],
        limit=statistics.median(figure.limit for figure in same),
        median=statistics.median(medians),
        low=min(*medians, statistics.median(figure.low for figure in same)),
        high=max(*medians, statistics.median(figure.high for figure in same)),
    )


def as_json(same: list[Figure]) -> dict[str, Any]:
    figure = summarise(same)
    target = {"bound": figure.bound, "limit": figure.limit, "verdict": figure.verdict()}
    return {
        "heading": figure.heading,
        "name": figure.name,
        "unit": figure.unit,
        "side": figure.side,
        "median": figure.median,
        "low": figure.low,
        "high": figure.high,
        "runs": [each.median for each in same],
        "target": target if figure.bound else None,
    }
