"""What every `list` command does with its pages."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tocsin.cli.json_output import print_json
from tocsin.cli.table import Row, Table
from tocsin.cli.terminal import note
from tocsin.client.connection import items_of, pages
from tocsin.domain.limits import PAGE_SIZE


async def print_list(
    method: Callable[[Any], Awaitable[Any]],
    request: Any,
    headings: Sequence[str],
    to_row: Callable[[Any], Row],
    if_empty: str,
    *,
    json: bool,
    limit: int | None = None,
) -> None:
    request.page_size = min(limit or PAGE_SIZE, PAGE_SIZE)
    table = Table(headings)
    kept: list[object] = []
    count = 0
    async for page in pages(method, request):
        items = items_of(page)[: limit - count if limit else None]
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
