"""Keeps on record which workers are about, so that every replica can tell busy from gone."""

import asyncio
from collections.abc import Iterator, Set
from contextlib import contextmanager
from datetime import datetime, timedelta

from tocsin.domain.workers import Work, WorkerName, absence
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.engine.polls import Poll, Polls
from tocsin.store import workers
from tocsin.store.monitor import Monitor
from tocsin.store.transaction import Transaction

_RECORDS_PER_ABSENCE = 4
_SECONDS_BETWEEN_RECORDS = 0.25

_Asker = tuple[WorkerName, Work]


class Roster:
    def __init__(self, context: Context, monitor: Monitor, polls: Polls) -> None:
        self.absence = absence(context.settings.lease)
        self._database = context.database
        self._monitor = monitor
        self._polls = polls
        self._recorded: Set[_Asker] = set()
        self._ended: dict[_Asker, datetime] = {}
        self._newcomer = asyncio.Event()
        context.database.clock.subscribers.append(self._on_clock_step)

    @property
    def has_heard_from_all(self) -> bool:
        """After an outage or a start, workers first get as long as ever to show themselves."""
        return self._monitor.unbroken_for >= self.absence

    @contextmanager
    def seeing(self, poll: Poll) -> Iterator[None]:
        asker = poll.name, poll.work
        if asker not in self._recorded:
            self._newcomer.set()
        try:
            yield
        finally:
            self._ended[asker] = self._database.clock.now()

    async def unserved(
        self, transaction: Transaction, pairs: Set[tuple[str, str]], now: datetime
    ) -> Set[tuple[str, str]]:
        """Those pairs of a behavior and an entity whose workers are all gone."""
        if not pairs or not self.has_heard_from_all:
            return set()
        return pairs - await workers.served(transaction, pairs, now - self.absence)

    async def run(self) -> None:
        await loops.repeat("roster", self._record_in_time)

    async def _record_in_time(self) -> None:
        await loops.wait(self._newcomer, self.absence.total_seconds() / _RECORDS_PER_ABSENCE)
        self._newcomer.clear()
        ended = dict(self._ended)
        async with self._database.transaction(for_loop=True) as transaction:
            now = await transaction.now()
            seen = ended | {(poll.name, poll.work): now for poll in self._polls.open}
            await workers.note_polls(transaction, seen)
            await workers.note_heartbeats(transaction)
            await workers.forget(transaction, now, self.absence)
            if self._polls.queued and self.has_heard_from_all:
                since = now - self.absence
                await workers.wake_misfiled(transaction, self._polls.queued, now, since)
        self._recorded = seen.keys()
        self._ended = {it: time for it, time in self._ended.items() if ended.get(it) != time}
        await asyncio.sleep(_SECONDS_BETWEEN_RECORDS)

    def _on_clock_step(self, step: timedelta) -> None:
        self._ended = {asker: time + step for asker, time in self._ended.items()}
