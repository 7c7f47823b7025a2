"""The little Markdown that the pages need."""

from collections.abc import Iterable, Sequence


def one_line(text: str) -> str:
    return " ".join(text.split())


def link(heading: str) -> str:
    return f"[{heading}](#{heading.lower().replace(' ', '-')})"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    cells = [[one_line(cell).replace("|", r"\|") for cell in row] for row in rows]
    lines = [headings, ["---"] * len(headings), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""
