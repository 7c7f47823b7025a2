"""How every background loop waits, and how it rides out the loss of the database."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from tocsin.domain.errors import Unavailable

log = structlog.get_logger()

FULL_SEARCH_SHARE = 0.005
"""How much of its time a loop gives to searches through the dead rows that a snapshot keeps."""

_OUTAGE_PAUSE_SECONDS = 0.1


async def repeat(name: str, step: Callable[[], Awaitable[object]]) -> None:
    """Any other error ends the loop, and with it the replica."""
    failing = False
    while True:
        try:
            await step()
            failing = False
        except Unavailable as error:
            if not failing:
                log.warning("interrupted", loop=name, cause=str(error))
            failing = True
            await asyncio.sleep(_OUTAGE_PAUSE_SECONDS)


async def wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
