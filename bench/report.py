"""The results as Markdown, for the terminal and for the performance page."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from bench.catalogue import WORKLOADS
from bench.chart import chart
from bench.figures import number
from bench.plan import Faults
from bench.results import Result, Results
from bench.targets import readings

CHART = "performance.svg"
_MARKED = re.compile(r"(<!-- results -->\n).*(<!-- end of results -->)", re.DOTALL)


def report(results: Results, shown: Iterable[str] = WORKLOADS) -> str:
    """The tables of the workloads that are `shown`, and every target that can be judged."""
    chosen = {name: results[name] for name in shown if name in results}
    sections = [f"Measured with {text}" for text in sorted({r.machine for r in chosen.values()})]
    targets = [
        [
            target.name,
            number(value) + target.unit,
            f"{target.side} {target.bound}{target.unit}",
            "met" if target.is_met_by(value) else "**missed**",
        ]
        for target, value in readings(results)
    ]
    if targets:
        sections += ["### Targets", _table(["", "measured", "target", ""], targets)]
    for name, result in chosen.items():
        sections += [f"### `{name}`", f"{_caption(result)}.", _figures(result)]
    return "\n\n".join(sections) + "\n"


def write_docs(results: Results, page: Path) -> None:
    text = report(results)
    if picture := chart(results):
        page.with_name(CHART).write_text(picture, encoding="utf-8")
        text = f"![The comparison, as bar charts]({CHART})\n\n{text}"
    before = page.read_text(encoding="utf-8")
    after, found = _MARKED.subn(lambda marks: f"{marks[1]}\n{text}\n{marks[2]}", before)
    if not found:
        raise ValueError(f"{page} has lost the comments that mark where the results go")
    page.write_text(after, encoding="utf-8")


def _caption(result: Result) -> str:
    counts = sorted({max(map(len, row.values())) for row in result.rows.values()})
    rounds = " or ".join(map(str, counts)) + (" round" if counts == [1] else " rounds")
    return f"{result.setup[0].upper()}{result.setup[1:]}; {rounds}"


def _figures(result: Result) -> str:
    columns = list(dict.fromkeys(figure for row in result.rows.values() for figure in row))
    columns.sort(key=lambda figure: figure in Faults._fields)
    rows = [
        [name, *(_cell(row[figure]) if figure in row else "" for figure in columns)]
        for name, row in result.rows.items()
    ]
    return _table(["", *columns], rows)


def _cell(values: Sequence[float]) -> str:
    lowest, highest = number(min(values)), number(max(values))
    spread = "" if lowest == highest else f" ({lowest}–{highest})"
    return number(median(values)) + spread


def _table(headings: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
