"""Follows the log of events once, for all of this replica's watchers.

A watcher holds only its position. One that keeps up reads from a short shared buffer, and one
that falls behind reads from the database, so it costs the others nothing.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar, cast

from tocsin.domain.errors import CursorExpired, ErrorReason, Unavailable
from tocsin.engine import loops, telemetry
from tocsin.engine.context import Context
from tocsin.engine.waiters import Waiters
from tocsin.sharing import current_account, working_for
from tocsin.store import access, events
from tocsin.store.events import EventBatch, LogPlace
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint

_BUFFERED_EVENTS = 10_000
_IDLE_SECONDS = 1.0
_SHARED_SECONDS = 1.0
# Long enough for a restart of the database. After that, other replicas may well have it.
_OUTAGE_SECONDS = 30.0

_RESUME = "call again, with the last cursor"
_LOST = "list again to catch up, then watch from that list's cursor"

Loaded = TypeVar("Loaded")
_SharedKey = tuple[str, LogPlace] | tuple[str, LogPlace, int]


class Feed:
    def __init__(self, context: Context) -> None:
        self._database = context.database
        self._cycle = context.settings.schedule_cycle.total_seconds()
        self._watchers = 0
        self._head: int | None = None
        """The last position that was read. None while nobody watches."""
        self._buffer: deque[EventBatch] = deque()
        self._buffered_events = 0
        self._hinted = asyncio.Event()
        self._advanced = asyncio.Event()
        self._waiters = Waiters[str]()
        """By the execution whose end they wait for."""
        self._rewinds = 0
        self._closed = False
        self._shared: dict[_SharedKey, tuple[asyncio.Lock, list[object]]] = {}
        self._database.subscribers.append(self._on_hint)
        telemetry.WATCHERS.set_function(lambda: self._watchers)

    async def run(self) -> None:
        await loops.repeat("feed", self._read_ahead)

    def close(self) -> None:
        self._closed = True
        self._advanced.set()
        self._waiters.wake_all()

    async def follow(self, after: LogPlace | None) -> AsyncGenerator[EventBatch, None]:
        """Every batch after a place, or from now. The first, and those when idle, are empty."""
        with self._watching() as check:
            place, rewinds = await self._join(after), self._rewinds
            batches: list[EventBatch] = []
            while True:
                check()
                for batch in batches or [EventBatch(place, [])]:
                    place = batch.place
                    yield batch
                batches = await self._after(place.position)
                if rewinds != self._rewinds:
                    raise CursorExpired(f"the database has gone back to an earlier state: {_LOST}")

    async def follow_end(self, execution_id: str) -> AsyncGenerator[None, None]:
        """Yields at once, and again whenever the execution may have ended since."""
        with self._waiters.waiting_for([execution_id]) as woken, self._watching() as check:
            if self._head is None:
                await self._join(None)
            woken.set()
            while True:
                check()
                if woken.is_set():
                    woken.clear()
                    yield
                await loops.wait(woken, _IDLE_SECONDS)

    @contextmanager
    def _watching(self) -> Iterator[Callable[[], None]]:
        """Yields a function that raises once the watcher had better turn to another replica."""
        last_up = time.monotonic()

        def check() -> None:
            nonlocal last_up
            if self._closed:
                raise Unavailable(
                    f"this replica is stopping: {_RESUME}", reason=ErrorReason.STOPPING
                )
            self._database.refuse_while(ProblemCause.REPLICA_OUTDATED)
            if self._database.up:
                last_up = time.monotonic()
            elif time.monotonic() > last_up + _OUTAGE_SECONDS:
                raise Unavailable(f"this replica has lost the database: {_RESUME}")

        self._watchers += 1
        try:
            yield check
        finally:
            self._watchers -= 1
            if not self._watchers:
                self._restart_at(None)

    async def shared(self, key: _SharedKey, load: Callable[[], Awaitable[Loaded]]) -> Loaded:
        """What one watcher loads about a batch serves all the others, for a second."""
        if key not in self._shared:
            self._shared[key] = asyncio.Lock(), []
            asyncio.get_running_loop().call_later(_SHARED_SECONDS, self._shared.pop, key)
        lock, loaded = self._shared[key]
        # Those who keep up all wait for this, so it must not stand in the queue of one of them.
        is_new = self._buffer and key[1].position >= self._buffer[0].place.position
        with working_for(None if is_new else current_account.get()):
            async with nullcontext() if loaded else lock:
                if not loaded:
                    loaded.append(await load())
        return cast(Loaded, loaded[0])

    async def readable(self, batch: EventBatch, viewer: list[str]) -> set[str]:
        """The batch's schedules that the viewer may read."""

        async def load() -> dict[str, set[str]]:
            schedule_ids = {event.schedule_id for event in batch.events}
            schedule_ids.update(event.schedule_id for event in batch.schedule_events)
            async with self._database.transaction(read_only=True) as transaction:
                return await access.readable_by(transaction, schedule_ids)

        grants = await self.shared(("grants", batch.place), load)
        return set().union(*(grants.get(principal, ()) for principal in viewer))

    async def _join(self, after: LogPlace | None) -> LogPlace:
        async with self._database.shared_transaction(read_only=True) as transaction:
            oldest, head = await events.extent(transaction)
            place = after or await events.head(transaction)
            written = after and await events.time_at(transaction, place.position)
        if self._head is None:
            self._restart_at(head)
        self._hinted.set()
        if not (oldest - 1 <= place.position <= head and written in (None, place.time)):
            raise cursor_expired()
        return place

    async def _after(self, position: int) -> list[EventBatch]:
        if self._head is None or position >= self._head:
            await loops.wait(self._advanced, _IDLE_SECONDS)
        if self._head is None or position >= self._head:
            return []
        if self._buffer and self._buffer[0].place.position <= position + 1:
            return [self._buffer[position + 1 - self._buffer[0].place.position]]
        async with self._database.transaction(read_only=True) as transaction:
            batches = await events.read_after(transaction, position)
        if not batches or batches[0].place.position != position + 1:
            raise cursor_expired()
        return batches

    def _on_hint(self, hint: Hint) -> None:
        streams = self._watchers - len(self._waiters)
        if (hint.events and streams) or (hint.ends and self._watchers):
            self._hinted.set()

    async def _read_ahead(self) -> None:
        await loops.wait(self._hinted, self._cycle)
        self._hinted.clear()
        if (position := self._head) is None:
            return
        async with self._database.transaction(
            read_only=True, for_loop=True, batch=1
        ) as transaction:
            _, head = await events.extent(transaction)
            batches = await events.read_after(transaction, position) if head > position else []
        if position != self._head or head == position:
            return
        if batches and batches[0].place.position == position + 1:
            self._append(batches)
        else:
            self._rewinds += head < position
            self._restart_at(head)
            self._waiters.wake_all()
        if self._head != head:
            self._hinted.set()
        advanced, self._advanced = self._advanced, asyncio.Event()
        advanced.set()

    def _append(self, batches: list[EventBatch]) -> None:
        self._head = batches[-1].place.position
        self._buffer += batches
        for batch in batches if self._waiters else ():
            self._waiters.wake(batch.ended)
        self._buffered_events += sum(batch.size for batch in batches)
        while self._buffered_events > _BUFFERED_EVENTS:
            self._buffered_events -= self._buffer.popleft().size

    def _restart_at(self, head: int | None) -> None:
        self._head, self._buffered_events = head, 0
        self._buffer.clear()


def cursor_expired() -> CursorExpired:
    return CursorExpired(
        f"cursor has expired, or the database was restored since: {_LOST}", field="cursor"
    )
