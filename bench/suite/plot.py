"""Draws the README's plot from the JSON files of run.py. Benchmarks that were not run are left out."""

import argparse
import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from table import number

COLOURS = {"isolated": "#1f6feb", "shared": "#8fbcf5", "peer": "#e08a1e"}
WIDTH, PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, BAR_HEIGHT, PANEL_HEIGHT = 920, 465, 195, 165, 11, 400

# Label, benchmark, the start of the heading, the start of the name.
Choice = tuple[str, str, str, str]
COSTS: list[Choice] = [
    ("Empty ECALL", "calls", "One caller, with", "empty ECALL"),
    ("Empty OCALL", "calls", "One caller, with", "empty OCALL"),
    ("Empty ECALL, one CPU", "calls", "One caller, on one", "empty ECALL"),
    ("16 KiB [in, out] ECALL", "calls", "ECALLs", "[in, out] 16 KiB"),
    ("Handled divide error", "calls", "Exceptions", "#DE"),
    ("sgx_get_key", "calls", "Keys and reports, on all", "sgx_get_key"),
    ("sgx_create_report, in a burst", "calls", "Keys and reports, on all", "sgx_create_report"),
    ("Create, 256 MiB heap", "calls", "Creation", "256 MiB"),
]
WORKLOADS: list[Choice] = [
    ("Compute kernels", "compute", "", ""),
    ("Memory bandwidth", "memory", "Memory", ""),
    ("Hash join", "memory", "Hash join", ""),
    ("OpenSSL algorithms", "openssl", "OpenSSL", ""),
    ("SQLite, YCSB A, D and F", "sqlite", "", ""),
    ("TLS, a loop for each CPU", "openssl", "TLS handshakes: event loops", ""),
    ("TLS, sockets by OCALL", "openssl", "TLS handshakes: a thread", ""),
    ("TLS, one loop, busy CPUs", "openssl", "TLS handshakes: a single", ""),
]


@dataclass
class Group:
    label: str
    unit: str
    values: dict[str, float]


def choose(results: dict[str, Any], choices: list[Choice], units: set[str]) -> list[Group]:
    """Where a choice covers several figures, it gets their geometric mean."""
    groups = []
    for label, benchmark, heading, name in choices:
        figures = [
            figure
            for figure in results.get(benchmark, {}).get("figures", [])
            if figure["heading"].startswith(heading) and figure["name"].startswith(name) and figure["unit"] in units
        ]
        medians = {side: [figure["median"] for figure in figures if figure["side"] == side] for side in COLOURS}
        if figures:
            values = {side: statistics.geometric_mean(each) for side, each in medians.items() if each}
            groups.append(Group(label, figures[0]["unit"], values))
    return groups


class Canvas:
    def __init__(self, height: int) -> None:
        style = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "12", "fill": "#1f2328"}
        self.root = ElementTree.Element("svg", style, xmlns="http://www.w3.org/2000/svg")
        self.root.set("viewBox", f"0 0 {WIDTH} {height}")
        self.box(0, 0, WIDTH, height, "white")

    def add(self, tag: str, **attributes: float | str) -> ElementTree.Element:
        texts = {key.replace("_", "-"): v if isinstance(v, str) else f"{v:.5g}" for key, v in attributes.items()}
        return ElementTree.SubElement(self.root, tag, texts)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.add("rect", x=x, y=y, width=width, height=height, fill=colour)

    def text(self, x: float, y: float, text: str, **style: float | str) -> None:
        self.add("text", x=x, y=y, **style).text = text


def draw_panel(canvas: Canvas, left: int, title: str, groups: list[Group], are_ratios: bool) -> None:
    """Ratios share one scale. Otherwise each group has its own."""
    canvas.text(left + 16, 26, title, font_size=14, font_weight="bold")
    largest = max((max(group.values.values()) for group in groups), default=1.0)
    pitch, x = PANEL_HEIGHT / max(len(groups), len(WORKLOADS)), left + LABEL_WIDTH
    for index, group in enumerate(groups):
        scale = BAR_WIDTH / (largest if are_ratios else max(group.values.values()))
        top, height = 46 + index * pitch, len(group.values) * (BAR_HEIGHT + 2)
        canvas.text(x - 8, top + height / 2 + 3, group.label, text_anchor="end")
        for row, (side, value) in enumerate(group.values.items()):
            y = top + row * (BAR_HEIGHT + 2)
            unit = "" if are_ratios else " " + group.unit.replace("us", "µs")
            canvas.box(x, y, max(value * scale, 1), BAR_HEIGHT, COLOURS[side])
            canvas.text(x + max(value, are_ratios) * scale + 5, y + BAR_HEIGHT - 2, number(value) + unit, font_size=11)
        if are_ratios:
            canvas.box(x + scale - 0.5, top - 4, 1, height + 6, "#1f2328")


def draw(results: dict[str, Any], peer_name: str) -> str:
    costs = choose(results, COSTS, {"cycles", "us", "ms"})
    workloads = choose(results, WORKLOADS, {"time / native"})
    bottom = PANEL_HEIGHT + 62
    canvas = Canvas(bottom + 16)
    draw_panel(canvas, 0, "Crossings: less is better", costs, are_ratios=False)
    draw_panel(canvas, PANEL_WIDTH, "Time, as a multiple of the same code run natively", workloads, are_ratios=True)

    names = {"isolated": "isolated mode (default)", "shared": "shared mode", "peer": peer_name}
    x = 16
    for side in (side for side in COLOURS if any(side in group.values for group in costs + workloads)):
        canvas.box(x, bottom - 10, BAR_HEIGHT, BAR_HEIGHT, COLOURS[side])
        canvas.text(x + 16, bottom, names[side])
        x += 36 + 7 * len(names[side])
    machines = {"{processor}, {cpus} CPUs".format(**result["machine"]) for result in results.values()}
    if any(result["quick"] for result in results.values()):
        machines = {"From a quick run, whose figures mean nothing"}
    canvas.text(WIDTH - 16, bottom, "; ".join(sorted(machines)), text_anchor="end", fill="#59636e")
    ElementTree.indent(canvas.root, " ")
    return ElementTree.tostring(canvas.root, encoding="unicode") + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the folder of JSON files")
    parser.add_argument("svg", type=Path)
    parser.add_argument("--peer-name", default="the other SDK")
    options = parser.parse_args()
    results = {}
    for path in options.results.glob("*.json"):
        try:
            result = json.loads(path.read_text())
            if result["version"] != 1:
                raise ValueError(f"its version is {result['version']}, not 1")
            results[result["benchmark"]] = result
        except (ValueError, KeyError, TypeError) as error:
            sys.exit(f"plot: {path} is not a benchmark's result: {error!r}")
    if not results:
        sys.exit(f"plot: there are no results in {options.results}")
    options.svg.write_text(draw(results, options.peer_name), encoding="utf-8")


if __name__ == "__main__":
    main()
