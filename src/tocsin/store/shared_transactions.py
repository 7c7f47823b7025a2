"""Lets concurrent calls share a transaction and its statements, each with its own outcome.

An operation is written for one call. In a shared transaction it runs until it calls a function that
is marked `merged`, and waits there. Once all the members wait, each such function runs one time for
all that asked for it.

Locks do not keep the members of one transaction apart. So a call that needs anything else, or a key
that another member has locked, leaves and is run again alone.
"""

import asyncio
import contextvars
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.sharing import working_for
from tocsin.store.lanes import ApiCall, Lane, RunAlone, current_call
from tocsin.store.transaction import Transaction

Function = TypeVar("Function", bound=Callable[..., Awaitable[Any]])
Begin = Callable[[], AbstractAsyncContextManager[Transaction]]

_MOST_MEMBERS = 64
# Calls gather while the transaction before theirs runs, but do not wait long for a slow one.
_LONGEST_GATHERING_SECONDS = 0.1
_TICK_SECONDS = 0.001
_MOST_BUSY_TICKS = 12


def merged(
    items: str = "", *, locks: bool = False, writes: bool = False
) -> Callable[[Function], Function]:
    """Marks a function of a transaction that can serve several members at once.

    Calls that differ only in the parameter `items` become one, with all their items. If it returns
    a dict, each member gets the entries of its own items. With `locks`, no two members may give the
    same item. What it `writes` must be new, or under such a lock.
    """

    def mark(function: Function) -> Function:
        place = list(inspect.signature(function).parameters).index(items) - 1 if items else None

        @wraps(function)
        def marked(transaction: Transaction, *arguments: Any, **options: Any) -> Awaitable[Any]:
            if not isinstance(transaction, _Member) or not (place is None or arguments[place]):
                return function(transaction, *arguments, **options)
            others = list(arguments)
            own = () if place is None else others.pop(place)
            return transaction.ask(_Request(function, place, others, options), own, locks, writes)

        return cast(Function, marked)

    return mark


class SharedTransactions:
    """Those of one lane that write, or those that only read."""

    def __init__(self, lane: Lane, begin: Begin) -> None:
        self._lane = lane
        self._begin = begin
        self._latest: _Group | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def join(self, call: ApiCall, *, writes: bool) -> AsyncIterator[Transaction]:
        """Even a refusal waits for the commit, since it may rest on what another member wrote."""
        group = self._gathering()
        member = _Member(group)
        try:
            # The others wait for this call, so its account's turn must not hold it up.
            with working_for(None):
                yield member
        except BaseException as error:
            group.leave(member, finished=False)
            if isinstance(error, Exception) and not isinstance(error, RunAlone):
                await group.outcome()
            raise
        group.leave(member, finished=True)
        await group.outcome()
        call.repeatable = not writes

    def _gathering(self) -> "_Group":
        previous = self._latest
        if previous and not previous.begun and len(previous.members) < _MOST_MEMBERS:
            return previous
        group = self._latest = _Group()
        task = asyncio.create_task(self._run(group, previous), context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return group

    async def _run(self, group: "_Group", previous: "_Group | None") -> None:
        call = ApiCall(self._lane, repeatable=True)
        current_call.set(call)
        failure: Exception | None = Unavailable("this replica is stopping: try again")
        try:
            if previous and not previous.ended.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LONGEST_GATHERING_SECONDS):
                        await previous.ended.wait()
                        await _gather_while_busy(group)
            # A call that came after the snapshot was taken could miss its caller's own change.
            group.begun = True
            async with self._begin() as transaction:
                await group.serve(transaction)
            failure = None
        except Exception as error:
            outage = isinstance(error, Unavailable) and error.reason is not ErrorReason.LOCKED
            # After an outage it may have been committed. Any other fault may be one member's.
            failure = error if outage or not call.repeatable else RunAlone()
        finally:
            group.end(failure)


async def _gather_while_busy(group: "_Group") -> None:
    """A busy event loop gains nothing by beginning sooner, and saves work by beginning fewer."""
    for _ in range(_MOST_BUSY_TICKS):
        before = time.thread_time()
        await asyncio.sleep(_TICK_SECONDS)
        if time.thread_time() - before < _TICK_SECONDS / 3 or len(group.members) >= _MOST_MEMBERS:
            return


@dataclass(slots=True)
class _Request:
    """A call of a merged function, less its transaction and its items."""

    function: Callable[..., Awaitable[Any]]
    place: int | None
    arguments: list[Any]
    options: dict[str, Any]

    async def run(self, transaction: Transaction, parts: list[Collection[Any]]) -> list[Any]:
        arguments = list(self.arguments)
        if self.place is not None:
            arguments.insert(self.place, _joined(parts))
        result = await self.function(transaction, *arguments, **self.options)
        if self.place is None or not isinstance(result, dict):
            return [result] * len(parts)
        return [{key: result[key] for key in part if key in result} for part in parts]


def _joined(parts: list[Any]) -> Collection[Any]:
    if isinstance(parts[0], Mapping):
        return {key: value for part in parts for key, value in part.items()}
    return [item for part in parts for item in part]


class _Group:
    def __init__(self) -> None:
        self.begun = False
        self.members: set[_Member] = set()
        """Those that are still in their block."""
        self.ended = asyncio.Event()
        self.failure: Exception | None = None
        self.lock_holders: dict[object, _Member] = {}
        self._waiting: dict[_Member, tuple[_Request, Collection[Any]]] = {}
        self._all_wait = asyncio.Event()
        self._half_written = False

    def wait(self, member: "_Member", request: _Request, items: Collection[Any]) -> None:
        self._waiting[member] = request, items
        self._note_progress()

    def leave(self, member: "_Member", *, finished: bool) -> None:
        self._half_written |= member.wrote and not finished
        self.members.remove(member)
        self._waiting.pop(member, None)
        self._note_progress()

    async def outcome(self) -> None:
        await self.ended.wait()
        if self.failure:
            raise self.failure

    async def serve(self, transaction: Transaction) -> None:
        while self.members and not self._half_written:
            if len(self._waiting) < len(self.members):
                self._all_wait.clear()
                await self._all_wait.wait()
                continue
            waiting, self._waiting = self._waiting, {}
            while waiting:
                request, _ = next(iter(waiting.values()))
                askers = [member for member, (asked, _) in waiting.items() if asked == request]
                results = await request.run(transaction, [waiting.pop(it)[1] for it in askers])
                for member, result in zip(askers, results, strict=True):
                    if not member.reply.done():
                        member.reply.set_result(result)
        if self._half_written:
            raise RunAlone

    def end(self, failure: Exception | None) -> None:
        self.begun, self.failure = True, failure
        self.ended.set()
        for member in self.members:
            if not member.reply.done():
                member.reply.set_result(None)

    def _note_progress(self) -> None:
        if len(self._waiting) == len(self.members):
            self._all_wait.set()


class _Member(Transaction):
    """What a call has in place of a transaction. It has no connection."""

    shared = True

    def __init__(self, group: _Group) -> None:
        self._group = group
        self.wrote = False
        self.reply: asyncio.Future[Any] = asyncio.Future()
        group.members.add(self)

    def __getattr__(self, name: str) -> NoReturn:
        raise RunAlone

    async def now(self) -> datetime:
        return await _now(self)

    async def ask(
        self, request: _Request, items: Collection[Any], locks: bool, writes: bool
    ) -> Any:
        group = self._group
        if locks and any(group.lock_holders.setdefault(key, self) is not self for key in items):
            raise RunAlone
        if not group.failure:
            self.wrote |= writes
            self.reply = asyncio.get_running_loop().create_future()
            group.wait(self, request, items)
            await self.reply
        if group.failure:
            raise group.failure
        return self.reply.result()


@merged()
async def _now(transaction: Transaction) -> datetime:
    return await transaction.now()
