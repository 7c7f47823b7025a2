"""A link that connects anew for each call, and first probes whether a call would connect."""

import asyncio
import resource
import socket
import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import aiohttp

from tocsin.delivery.call import Call
from tocsin.delivery.endpoints import refuse_link_local
from tocsin.delivery.link import (
    CONNECT_SECONDS,
    LONGEST_RECONNECT_SECONDS,
    RECONNECT_SECONDS,
    Link,
    LinkContext,
    pause_between_tries,
)
from tocsin.domain.gate import Obstacle
from tocsin.domain.outcome import Outcome, Unsent

_T = TypeVar("_T")

# A probe that got through vouches for a little while, and for less once calls have gone out on it.
_UNUSED_PROBE_SECONDS = 1
_USED_PROBE_SECONDS = 0.2
# An executor that is down is probed for this long after a run last asked about it.
_INTEREST_SECONDS = 5


class Sockets:
    """The calls on all such links, which must leave files for the database and for clients."""

    def __init__(self) -> None:
        self.room = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2


class ProbingLink(Link):
    def __init__(self, place: str, context: LinkContext, sockets: Sockets) -> None:
        super().__init__(place, context)
        self._sockets = sockets
        # The system's resolver blocks a shared thread, so one dead name would hold up all others.
        self._resolver = aiohttp.AsyncResolver()
        self._wanted = asyncio.Event()
        self._asked_at = self._good_until = self._next_probe = 0.0

    @property
    def room(self) -> int:
        return min(super().room, self._sockets.room)

    def count(self, calls: int) -> None:
        super().count(calls)
        self._sockets.room -= calls

    async def run(self) -> None:
        pause = RECONNECT_SECONDS
        try:
            while True:
                await self._wanted.wait()
                await asyncio.sleep(self._next_probe - time.monotonic())
                problem = await self._probe()
                self._good_until = 0 if problem else time.monotonic() + _UNUSED_PROBE_SECONDS
                self._found(problem)
                if problem and time.monotonic() < self._asked_at + _INTEREST_SECONDS:
                    await pause_between_tries(pause)
                    pause = min(1.5 * pause, LONGEST_RECONNECT_SECONDS)
                else:
                    pause = RECONNECT_SECONDS
                    self._wanted.clear()
        finally:
            await self._resolver.close()

    def obstacle(self) -> Obstacle | None:
        now = self._asked_at = time.monotonic()
        if now < self._good_until:
            return None
        if not self._wanted.is_set():
            self._wanted.set()
            self.tried.clear()
        return self.down if self.down and self.tried.is_set() else self._connecting

    def send(self, calls: list[Call]) -> None:
        self._good_until = min(self._good_until, time.monotonic() + _USED_PROBE_SECONDS)
        self._send_each(calls, self._deliver)

    @abstractmethod
    async def _probe(self) -> str | None:
        """Why a call would not get through now."""

    @abstractmethod
    async def _deliver(self, call: Call) -> Outcome | None:
        """None means that the call has ended already, or goes on detached."""

    async def _reach(self, host: str, connect: Callable[[str], Awaitable[_T]]) -> _T:
        """Tries each address of the host that may be called, until one connects."""

        async def guarded(address: str) -> _T:
            refuse_link_local(address)
            self._context.check_allowed(host, address)
            return await connect(address)

        async with asyncio.timeout(CONNECT_SECONDS):
            found = await self._resolver.resolve(host, family=socket.AF_UNSPEC)
            *earlier, last = [each["host"] for each in found]
            for address in earlier:
                with suppress(OSError):
                    async with asyncio.timeout(CONNECT_SECONDS / len(found)):
                        return await guarded(address)
            return await guarded(last)

    def _doubt(self) -> None:
        """Or retries that follow at once would all be spent on an executor that has just gone."""
        self._good_until = 0

    def _unsent(self, cause: str) -> Unsent:
        # Without this pause, an executor that let only probes in would be called in a loop.
        self._next_probe = time.monotonic() + RECONNECT_SECONDS
        return Unsent(cause)
