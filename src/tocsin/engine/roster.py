"""Keeps on record which workers are about, so that every replica can tell busy from gone."""

import asyncio
import time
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
        self._recorded: set[_Asker] = set()
        self._all_due_at = 0.0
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
        """All are recorded at intervals, and a newcomer at once."""
        await loops.wait(self._newcomer, self._all_due_at - time.monotonic())
        self._newcomer.clear()
        of_all = time.monotonic() >= self._all_due_at
        known = set() if of_all else self._recorded
        ended = {asker: end for asker, end in self._ended.items() if asker not in known}
        async with self._database.transaction(for_loop=True) as transaction:
            now = await transaction.now()
            asking = {(poll.name, poll.work) for poll in self._polls.open} - known
            await workers.note_polls(transaction, ended | dict.fromkeys(asking, now))
            if of_all:
                await workers.note_heartbeats(transaction)
                await workers.forget(transaction, now, self.absence)
            if self._polls.queued and self.has_heard_from_all:
                queued, since = self._polls.queued, now - self.absence
                await workers.wake_misfiled(transaction, queued, now, since, gone_too=of_all)
        self._recorded = known | asking | ended.keys()
        self._ended = {it: end for it, end in self._ended.items() if ended.get(it) != end}
        if of_all:
            interval = self.absence / _RECORDS_PER_ABSENCE
            self._all_due_at = time.monotonic() + interval.total_seconds()
        await asyncio.sleep(_SECONDS_BETWEEN_RECORDS)

    def _on_clock_step(self, step: timedelta) -> None:
        self._ended = {asker: end + step for asker, end in self._ended.items()}
