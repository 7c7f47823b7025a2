"""Whom the current work is for, and a semaphore that is fair to each of them."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Account(NamedTuple):
    """Calls that have one share of the replica between them."""

    name: str
    """A principal, or the address of a caller that has none."""
    for_attempts: bool = False
    """Polls and reports have a share apart from their principal's other calls."""


current_account: ContextVar[Account | None] = ContextVar("current_account", default=None)
"""None in the replica's own work, and in work that several accounts wait for."""

holds_semaphore: ContextVar[bool] = ContextVar("holds_semaphore", default=False)


@contextmanager
def working_for(account: Account | None) -> Iterator[None]:
    token = current_account.set(account)
    try:
        yield
    finally:
        current_account.reset(token)


class FairSemaphore:
    """Accounts take turns, however many calls each has waiting."""

    def __init__(self, size: int, *, kept: int = 0) -> None:
        """The last `kept` go only to accounts that hold none, which thus seldom wait."""
        self._free = size
        self._kept = kept
        self._held: Counter[Account | None] = Counter()
        self._waiting: dict[Account | None, deque[asyncio.Future[None]]] = {}

    def locked(self) -> bool:
        """Whether only what is kept is left."""
        return self._free <= self._kept

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        account, granted = current_account.get(), asyncio.get_running_loop().create_future()
        self._waiting.setdefault(account, deque()).append(granted)
        self._grant()
        was_holding = holds_semaphore.get()
        holds_semaphore.set(True)
        try:
            await granted
            yield
        finally:
            holds_semaphore.set(was_holding)
            if not (granted.cancel() or granted.cancelled()):
                self._free += 1
                self._held[account] -= 1
                if not self._held[account]:
                    del self._held[account]
                self._grant()

    def _grant(self) -> None:
        while self._free:
            for account in self._waiting:
                if self._free > self._kept or account not in self._held:
                    break
            else:
                return
            queue = self._waiting.pop(account)
            if not (granted := queue.popleft()).cancelled():
                granted.set_result(None)
                self._free -= 1
                self._held[account] += 1
            if queue:
                self._waiting[account] = queue
