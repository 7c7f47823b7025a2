"""Keeps large requests, arguments and results from holding the event loop, which dispatch needs."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tocsin.sharing import FairSemaphore

Item = TypeVar("Item")

_TURN_SECONDS = 0.001
_WORKERS_TURN_SECONDS = 0.01
# Arguments of this size hold a few thousand values at most, and convert within a few turns.
SMALL_BYTES = 4096
# An account gets one thread. Each that is busy takes a share of the interpreter from the loop.
_THREADS = 3
_WORKER = ThreadPoolExecutor(_THREADS, "aside")
_WORKERS_TURNS = FairSemaphore(_THREADS, kept=_THREADS)


async def in_turn(items: Iterable[Item]) -> AsyncIterator[tuple[int, Item]]:
    """Enumerates, and lets go of the loop every millisecond."""
    turn_ends = time.monotonic() + _TURN_SECONDS
    for index, item in enumerate(items):
        if time.monotonic() > turn_ends:
            await asyncio.sleep(0)
            turn_ends = time.monotonic() + _TURN_SECONDS
        yield index, item


async def aside(work: Callable[[], Item]) -> Item:
    async with _WORKERS_TURNS.turn():
        running = asyncio.get_running_loop().run_in_executor(_WORKER, work)
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            # The thread goes on, so a caller who hangs up must not be given another.
            await asyncio.wait([running])
            raise


async def aside_if_large(size: int, work: Callable[[], Item]) -> Item:
    """For work that grows with a size in bytes."""
    return await aside(work) if size > SMALL_BYTES else work()


async def each_aside(items: Iterator[Item]) -> AsyncIterator[Item]:
    """For items that may be slow to make. It gives up the thread every few milliseconds."""

    def take_some() -> list[Item]:
        taken, turn_ends = [], time.monotonic() + _WORKERS_TURN_SECONDS
        for item in items:
            taken.append(item)
            if time.monotonic() > turn_ends:
                break
        return taken

    while taken := await aside(take_some):
        for item in taken:
            yield item
