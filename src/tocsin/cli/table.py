"""Lists as columns. Nothing is ever cut, so an id can always be copied."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tocsin.cli.terminal import Part, paragraph, say, screen_width, width_of

_GAP = 2
_HANG = "    "


@dataclass(frozen=True)
class Row:
    cells: Sequence[Part]
    remark: str = ""
    """A sentence, such as an error, that follows the cells."""
    remark_style: str = "dim"
    lines: Sequence[Part] = ()
    """They go under it."""


class Table:
    """In a pipe every row is one line. On a terminal, what does not fit goes under its row."""

    def __init__(self, headings: Sequence[str] = (), *, indent: str = "") -> None:
        self._unprinted = [Row([(name.upper(), "dim") for name in headings])] if headings else []
        self._indent = indent
        self._widths: list[int] = []

    def add(self, rows: Sequence[Row]) -> None:
        """Prints at once, so that a long list shows as it arrives. Columns only ever widen."""
        if not rows:
            return
        rows, self._unprinted = [*self._unprinted, *rows], []
        screen = screen_width() - len(self._indent)
        for row in rows:
            # One very long id should not push every other row off the screen.
            sizes = [size if size <= screen // 2 else 0 for size in map(width_of, row.cells)]
            self._widths = [max(pair) for pair in zip_longest(self._widths, sizes, fillvalue=0)]
        for row in rows:
            self._print(row, screen)
            for line in row.lines:
                say(self._indent, line)

    def _print(self, row: Row, screen: int) -> None:
        line: list[Part] = []
        used = column = 0
        for cell, width in zip(row.cells, self._widths, strict=False):
            size = width_of(cell)
            start = max(column, used + _GAP) if line else 0
            if size and line and start + size > screen:
                say(self._indent, *line)
                line, used, start = [], 0, len(_HANG)
            elif size and start > column > 0 and len(line) == 2:
                say(self._indent, *line)
                line, used, start = [], 0, column
            line += [" " * (start - used), cell]
            used = start + size
            column = start + width + _GAP
        remark = " ".join(row.remark.split())
        start = max(column, used + _GAP)
        if remark and start + width_of(remark) <= screen:
            say(self._indent, *line, " " * (start - used), (remark, row.remark_style))
            return
        say(self._indent, *line)
        if remark:
            paragraph(remark, row.remark_style, lead=[self._indent + _HANG])


def table(headings: Sequence[str], rows: Sequence[Row], *, indent: str = "") -> None:
    Table(headings, indent=indent).add(rows)


def section(rows: Sequence[Row], *title: Part) -> None:
    """A table under a title, or nothing if there are no rows."""
    if rows:
        say()
        say(*title)
        table((), rows, indent="  ")
