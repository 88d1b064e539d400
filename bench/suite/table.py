"""Figures as text: a table for each heading, with a column for each side."""

from records import Figure


def number(value: float) -> str:
    size = abs(value)
    return f"{value:,.{0 if size >= 100 else 1 if size >= 10 else 2 if size >= 2 else 3}f}"


def cell(figure: Figure | None) -> str:
    if figure is None:
        return ""
    if figure.high == figure.low or figure.median == 0:
        return number(figure.median)
    percent = 50 * (figure.high - figure.low) / abs(figure.median)
    return f"{number(figure.median)} ±{percent:.{int(percent < 9.95)}f}%"


def target_of(figures: list[Figure]) -> str:
    judged = [figure for figure in figures if figure.bound]
    if not judged:
        return ""
    verdicts = [figure.verdict().replace("missed", "MISSED") for figure in judged]
    return f"{judged[0].bound} {judged[0].limit:.4g}: {verdicts[0] if len(set(verdicts)) == 1 else ', '.join(verdicts)}"


def rows_of(figures: list[Figure]) -> list[dict[str, Figure]]:
    rows: list[tuple[tuple[str, str], dict[str, Figure]]] = []
    for figure in figures:
        key = (figure.name, figure.unit)
        row = next((row for name, row in rows if name == key and figure.side not in row), None)
        if row is None:
            row = {}
            rows.append((key, row))
        row[figure.side] = figure
    return [row for _, row in rows]


def section(heading: str, figures: list[Figure]) -> str:
    sides = list(dict.fromkeys(figure.side for figure in figures))
    lines = [["", "", *sides, ""]] if any(sides) else []
    last_name = None
    for row in rows_of(figures):
        first = next(iter(row.values()))
        name = "" if first.name == last_name else first.name
        last_name = first.name
        lines.append([name, first.unit, *(cell(row.get(side)) for side in sides), target_of(list(row.values()))])
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join([heading, *(("  " + "  ".join(map(str.ljust, line, widths))).rstrip() for line in lines)])


def render(figures: list[Figure]) -> str:
    headings = dict.fromkeys(figure.heading for figure in figures)
    return "\n\n".join(section(each, [figure for figure in figures if figure.heading == each]) for each in headings)
