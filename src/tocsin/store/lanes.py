"""Shares a replica's connections among API calls, so that one which is stuck holds up no other.

Users and executors each have a lane of connections, in which accounts take turns. A call waits only
briefly for a lock. Then it gives up its connection and starts again, in a part of its lane that is
kept for such calls.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.sharing import FairSemaphore
from tocsin.store.clock import steady

Result = TypeVar("Result")

_CALL_SECONDS = 20
_FIRST_LOCK_WAIT_SECONDS = 0.05
_LAST_LOCK_WAIT_SECONDS = 0.8
LONGEST_LOCK_WAIT_SECONDS = 2
"""Any longer, and a wait for a migration would be taken for a connection that gives no answer."""
_REPEATS_AT_ONCE = 2


class RunAlone(Exception):
    """The call has changed nothing, and cannot be served in a shared transaction."""


class Lane:
    def __init__(self, connections: int) -> None:
        self.size = connections
        self._connections = FairSemaphore(connections, kept=connections // 4)
        self._repeats = FairSemaphore(_REPEATS_AT_ONCE + 1, kept=1)

    @property
    def crowded(self) -> bool:
        """Several calls are stuck, and one that met a passing lock must not wait long for them."""
        return self._repeats.locked()

    async def serve(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Runs `work` with its transactions in this lane, and repeats it while it finds a lock."""
        call, deadline = ApiCall(self, repeatable=True), steady() + _CALL_SECONDS
        token = current_call.set(call)
        try:
            while True:
                try:
                    return await work()
                except RunAlone:
                    call.alone = True
                except Unavailable as error:
                    locked = error.reason is ErrorReason.LOCKED
                    if not locked or not call.repeatable or steady() > deadline:
                        raise
                    call.repeats += 1
        finally:
            current_call.reset(token)

    @asynccontextmanager
    async def turn(self, *, repeat: bool) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(_CALL_SECONDS):
                    if repeat:
                        await held.enter_async_context(self._repeats.turn())
                    await held.enter_async_context(self._connections.turn())
            except TimeoutError:
                raise Unavailable("too many calls are waiting for the database") from None
            yield


@dataclass
class ApiCall:
    lane: Lane
    repeats: int = 0
    repeatable: bool = False
    """False once it has changed something, and for work that `Lane.serve` does not run."""
    alone: bool = False

    @property
    def may_share(self) -> bool:
        return self.repeatable and not (self.repeats or self.alone)

    @property
    def lock_wait_seconds(self) -> float:
        if not self.repeatable:
            return LONGEST_LOCK_WAIT_SECONDS
        if self.lane.crowded:
            return _FIRST_LOCK_WAIT_SECONDS
        return min(_FIRST_LOCK_WAIT_SECONDS * 2.0**self.repeats, _LAST_LOCK_WAIT_SECONDS)


current_call: ContextVar[ApiCall | None] = ContextVar("current_call", default=None)
