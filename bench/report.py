"""The results as Markdown, for the terminal and for the manual."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from bench.catalogue import WORKLOADS
from bench.chart import chart
from bench.figures import number
from bench.plan import Faults
from bench.results import Result, Results, Source
from bench.targets import TARGETS

SUMMARY, CHART = "reference/performance.md", "reference/performance.svg"
DETAILS = "development/measurements.md"
_MARKED = re.compile(r"(<!-- results -->\n).*(<!-- end of results -->)", re.DOTALL)


def summary(results: Results) -> str:
    """Every target that was judged, with the commit that it is of."""
    rows = [
        [
            f"`{target.workload}`: {target.name}",
            number(value) + target.unit,
            f"{target.side} {number(target.bound)}{target.unit}",
            "met" if target.is_met_by(value) else "**missed**",
            result.source.commit,
        ]
        for target in TARGETS
        if (result := results.get(target.workload))
        and (value := result.readings.get(target.name)) is not None
    ]
    return _table(["", "measured", "target", "", "commit"], rows) + "\n" if rows else ""


def details(results: Results) -> str:
    """Each workload's table, under the run that measured it."""
    by_source: dict[Source, list[str]] = {}
    for name in WORKLOADS:
        if result := results.get(name):
            figures = [_figures(result)] if result.rows else []
            sections = by_source.setdefault(result.source, [])
            sections += [f"### `{name}`", f"{_caption(result)}.", *figures]
    return "".join(
        "\n\n".join([_heading(source), f"Measured with {source.machine}", *sections, ""])
        for source, sections in by_source.items()
    ).removesuffix("\n")


def write_docs(results: Results, folder: Path) -> None:
    (folder / CHART).write_text(chart(results), encoding="utf-8")
    for name, text in ((SUMMARY, summary(results)), (DETAILS, details(results))):
        before = (folder / name).read_text(encoding="utf-8")
        if not (marks := _MARKED.search(before)):
            raise ValueError(f"{name} has lost the comments that mark where the results go")
        after = f"{before[: marks.end(1)]}\n{text}\n{before[marks.start(2) :]}"
        (folder / name).write_text(after, encoding="utf-8")


def _heading(source: Source) -> str:
    return f"## Commit {source.commit}" + (f", at {source.time}" if source.time else "")


def _caption(result: Result) -> str:
    counts = sorted({max(map(len, row.values())) for row in result.rows.values()})
    rounds = " or ".join(map(str, counts)) + (" round" if counts == [1] else " rounds")
    return f"{result.setup[0].upper()}{result.setup[1:]}" + (f"; {rounds}" if counts else "")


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
