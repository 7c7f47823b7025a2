"""What every `list` command does with its pages."""

from collections.abc import AsyncIterable, Callable, Sequence
from typing import TypeVar

from tocsin.cli.json_output import print_json
from tocsin.cli.table import Row, Table
from tocsin.cli.terminal import note

_Item = TypeVar("_Item")


async def print_list(
    pages: AsyncIterable[Sequence[_Item]],
    headings: Sequence[str],
    to_row: Callable[[_Item], Row],
    *,
    json: bool,
    if_empty: str,
    limit: int | None = None,
) -> None:
    table = Table(headings)
    kept: list[_Item] = []
    count = 0
    async for page in pages:
        items = page[: limit - count] if limit else page
        count += len(items)
        if json:
            kept += items
        else:
            table.add([to_row(item) for item in items])
        if limit and count == limit:
            break
    if json:
        print_json(kept)
    elif not count:
        note(if_empty)
