"""Pages: cut at a count or a size, and resumed by a signed token."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from google.protobuf.message import Message

from tocsin.api.cursors import Cursor
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import PAGE_SIZE
from tocsin.engine.context import Context
from tocsin.offloading import in_turn
from tocsin.store import events

PAGE_BYTES = 3 * 1024 * 1024
_DEFAULT_ITEMS = 100
# Items are read a few at a time, so that a page of large ones is cut before it fills memory.
_ITEMS_PER_READ = 101
_PURPOSE = b"page"

Item = TypeVar("Item")
Shown = TypeVar("Shown", bound=Message)
Reply = TypeVar("Reply", bound=Message)


class PageRequest(Protocol):
    page_size: int
    page_token: str


async def list_reply(
    context: Context,
    request: PageRequest,
    kind: type[Reply],
    *,
    read: Callable[[str, int], Awaitable[Sequence[Item]]],
    place_of: Callable[[Item], str],
    show: Callable[[Item], Shown | Awaitable[Shown]],
    order: str = "",
) -> Reply:
    """A page, with the cursor of the snapshot in which the whole list began.

    The token carries that cursor, since a later one would miss changes of the earlier pages.
    """
    cursor = ""

    async def read_with_cursor(place: str, limit: int) -> Sequence[Item]:
        nonlocal cursor
        if place:
            cursor, _, place = place.partition(" ")
            return await read(place, limit)
        async with context.database.snapshot() as transaction:
            cursor = str(Cursor(context.identity.cluster_id, await events.head(transaction)))
            return await read("", limit)

    page, token = await page_of(
        context,
        request,
        read=read_with_cursor,
        place_of=lambda item: f"{cursor} {place_of(item)}",
        show=show,
        order=f"{order}@",
    )
    items = kind.DESCRIPTOR.fields_by_number[1].name
    return kind(**{items: page, "next_page_token": token, "cursor": cursor})


async def page_of(
    context: Context,
    request: PageRequest,
    *,
    read: Callable[[str, int], Awaitable[Sequence[Item]]],
    place_of: Callable[[Item], str],
    show: Callable[[Item], Shown | Awaitable[Shown]],
    order: str = "",
) -> tuple[list[Shown], str]:
    """A page and its `next_page_token`. `read` gives so many items after a place, or ""."""
    if request.page_size < 0:
        raise Invalid("page_size is negative", field="page_size")
    most = min(request.page_size or _DEFAULT_ITEMS, PAGE_SIZE)
    listing = f"{type(request).__name__}/{order}/"
    place = place_in(context, request.page_token, listing)
    page: list[Shown] = []
    size = 0
    while True:
        wanted = min(most + 1 - len(page), _ITEMS_PER_READ)
        items = await read(place, wanted)
        async for _, item in in_turn(items):
            shown = show(item)
            message = await shown if isinstance(shown, Awaitable) else shown
            size += message.ByteSize() + 8
            if len(page) == most or (page and size > PAGE_BYTES - 8192):
                return page, token_for(context, place, listing)
            page.append(message)
            place = place_of(item)
        if len(items) < wanted:
            return page, ""


def token_for(context: Context, place: str, listing: str) -> str:
    return base64.urlsafe_b64encode(context.sign(_PURPOSE, listing + place).encode()).decode()


def place_in(context: Context, token: str, listing: str) -> str:
    if not token:
        return ""
    try:
        text = context.verify(_PURPOSE, base64.urlsafe_b64decode(token).decode())
    except ValueError:
        text = None
    if text is None or not text.startswith(listing):
        raise Invalid(
            "page_token is not a next_page_token of this list: start again without it",
            field="page_token",
        )
    return text.removeprefix(listing)
