"""How much each account may have open on a replica, and how much of that at work."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from weakref import WeakValueDictionary

from google.protobuf.descriptor import MethodDescriptor

from tocsin.domain.errors import Overloaded
from tocsin.engine.polls import MOST_POLLS
from tocsin.sharing import Account

_CALLS = 10_000
_STREAMS = 2000
_POLLS_AND_REPORTS = 2 * MOST_POLLS
_REQUEST_BYTES = 256 * 1024 * 1024
_ADMINS_PART = 20
MOST_CALLS = (_CALLS + _STREAMS + _POLLS_AND_REPORTS) * (_ADMINS_PART + 1) // _ADMINS_PART

_AT_WORK = 128
_LARGE_AT_WORK = 4
_LARGE_BYTES = 64 * 1024
# Polls and heartbeats stay open, and are smaller than this.
_LARGE_REPORT_BYTES = 1024 * 1024
_ASK_FOR_MANY = frozenset({"page_token", "count"})
_QUEUE_SECONDS = 20


class Slots:
    """A caller gets no more than it leaves free, so there is room for the next."""

    def __init__(self, size: int, unit: str) -> None:
        self._size = self._free = size
        self._unit = unit
        self._held: Counter[str] = Counter()

    @contextmanager
    def holding(self, name: str, count: int = 1, *, admin: bool = False) -> Iterator[None]:
        wanted = self._held[name] + count
        if wanted > max(self._free - count, self._size // _ADMINS_PART if admin else 0):
            raise Overloaded(
                f"this replica has no room for more {self._unit} of {name!r}, which has "
                f"{self._held[name]:,} open. One caller may have half of what the others leave, "
                f"and {self._size // 2:,} at most: try again later, or on another replica"
            )
        self._held[name] = wanted
        self._free -= count
        try:
            yield
        finally:
            self._free += count
            self._held[name] -= count
            if not self._held[name]:
                del self._held[name]


class Admission:
    def __init__(self) -> None:
        self.calls = Slots(_CALLS, "calls")
        self._streams = Slots(_STREAMS, "streams and waits")
        self._for_attempts = Slots(_POLLS_AND_REPORTS, "polls and reports")
        self._bytes = {it: Slots(_REQUEST_BYTES, "bytes of requests") for it in (False, True)}
        self._queues: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    def slot(
        self, account: Account, method: MethodDescriptor, *, admin: bool
    ) -> AbstractContextManager[None]:
        slots = self._streams if _stays_open(method) else self.calls
        slots = self._for_attempts if account.for_attempts else slots
        return slots.holding(account.name, admin=admin)

    def memory(self, account: Account, size: int, *, admin: bool) -> AbstractContextManager[None]:
        return self._bytes[account.for_attempts].holding(account.name, size, admin=admin)

    @asynccontextmanager
    async def turn(
        self, account: Account, method: MethodDescriptor, size: int
    ) -> AsyncIterator[None]:
        """A call at work takes far more memory than its request, so the others wait before that."""
        if _stays_open(method) or (account.for_attempts and size < _LARGE_REPORT_BYTES):
            yield
            return
        large = size > _LARGE_BYTES or not _ASK_FOR_MANY.isdisjoint(
            method.input_type.fields_by_name
        )
        at_work = _LARGE_AT_WORK if large else _AT_WORK
        queue = self._queues.setdefault((account, method.name, large), asyncio.Semaphore(at_work))
        try:
            async with asyncio.timeout(_QUEUE_SECONDS if queue.locked() else None):
                await queue.acquire()
        except TimeoutError:
            raise Overloaded(
                f"the call waited {_QUEUE_SECONDS} s behind other {method.name} calls of "
                f"{account.name!r}, and was not begun: send fewer at once"
            ) from None
        try:
            yield
        finally:
            queue.release()


def _stays_open(method: MethodDescriptor) -> bool:
    return method.server_streaming or method.name == "WaitExecution"
