"""How every background loop waits, and how it rides out the loss of the database."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import structlog

from tocsin.domain.errors import ErrorReason, Unavailable

log = structlog.get_logger()

Result = TypeVar("Result")

FULL_SEARCH_SHARE = 0.005
"""How much of its time a loop gives to searches through the dead rows that a snapshot keeps."""

_CONTENDED_SECONDS = 0.2
_OUTAGE_PAUSE_SECONDS = 0.1
_QUIET_WAIT_SECONDS = 2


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


async def until_unlocked(purpose: str, step: Callable[[], Awaitable[Result]]) -> Result:
    """Tries again for as long as another transaction is in the way."""
    logged = time.monotonic()
    while True:
        try:
            return await step()
        except Unavailable as error:
            if error.reason is not ErrorReason.LOCKED:
                raise
        if time.monotonic() > logged + _QUIET_WAIT_SECONDS:
            log.warning(f"waiting to {purpose}", why="another transaction holds a lock")
            logged = time.monotonic()
        await asyncio.sleep(_CONTENDED_SECONDS)


async def wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
