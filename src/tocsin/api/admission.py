"""How much each account may have open on a replica, and how much of that at work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from weakref import WeakValueDictionary

from google.protobuf.descriptor import MethodDescriptor

from tocsin.domain.errors import Overloaded
from tocsin.engine.polls import MOST_POLLS
from tocsin.engine.slots import ADMINS_PART, Slots
from tocsin.sharing import Account

_CALLS = 10_000
_STREAMS = 2000
_POLLS_AND_REPORTS = 2 * MOST_POLLS
_REQUEST_BYTES = 256 * 1024 * 1024
MOST_CALLS = (_CALLS + _STREAMS + _POLLS_AND_REPORTS) * (ADMINS_PART + 1) // ADMINS_PART

_AT_WORK = 128
_LARGE_AT_WORK = 4
_LARGE_BYTES = 64 * 1024
# Polls and heartbeats stay open, and are smaller than this.
_LARGE_REPORT_BYTES = 1024 * 1024
_ASK_FOR_MANY = frozenset({"page_token", "count"})
_QUEUE_SECONDS = 20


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
        if not (queue := self._queues.get(key := (account, method.name, large))):
            queue = self._queues[key] = asyncio.Semaphore(_LARGE_AT_WORK if large else _AT_WORK)
        try:
            async with asyncio.timeout(_QUEUE_SECONDS) if queue.locked() else nullcontext():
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
