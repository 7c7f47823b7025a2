"""Lists as columns. Nothing is ever cut, so an id can always be copied."""

from collections.abc import Sequence
from dataclasses import dataclass

from tocsin.cli.terminal import Part, paragraph, say, screen_width, width_of

_GAP = "  "
_INDENT = "    "


@dataclass(frozen=True)
class Row:
    cells: Sequence[Part]
    remark: str = ""
    """A sentence, such as an error. It goes last, or under the row if there is no room there."""
    remark_style: str = "dim"


def table(headings: Sequence[str], rows: Sequence[Row], *, indent: str = "") -> None:
    """In a pipe every row is one line. A terminal that is too narrow gets more."""
    rows = [Row([(heading.upper(), "dim") for heading in headings]), *rows] if headings else rows
    sizes = [[width_of(cell) for cell in row.cells] for row in rows]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    if not widths:
        return
    screen = screen_width() - len(indent)
    others = sum(widths[1:]) + len(_GAP) * (len(widths) - 1)
    if widths[0] + others > screen:
        fitting = [size[0] for size in sizes if size[0] + others <= screen]
        widths[0] = max(fitting, default=0)
    for row, size in zip(rows, sizes, strict=True):
        cells = list(row.cells)
        if size[0] > widths[0]:
            say(indent, cells[0])
            cells[0], size[0] = "", 0
        line: list[Part] = [indent]
        for cell, used, width in zip(cells, size, widths, strict=True):
            line += [cell, " " * (width - used) + _GAP]
        remark = " ".join(row.remark.split())
        if not remark:
            say(*line[:-1])
        elif widths[0] + others + len(_GAP) + width_of(remark) <= screen:
            say(*line, (remark, row.remark_style))
        else:
            say(*line[:-1])
            paragraph(remark, row.remark_style, lead=[indent + _INDENT])
