"""Writes outcomes in batches, and keeps them for as long as the database is away."""

import asyncio
import time
from collections import defaultdict

from tocsin.domain.outcome import AttemptKey, Report, Success, Unsent
from tocsin.engine import committing, loops
from tocsin.engine.context import Context
from tocsin.store import agendas

_BATCH = 1000
_BATCH_BYTES = 4 * 1024 * 1024
_CONTENDED_SECONDS = 0.02
_UNREADABLE_SECONDS = 5
# In a trickle, a transaction for each outcome would cost as much as its run's round did.
_GATHER_SECONDS = 0.05
# In a burst, starting on time matters more than recording at once, but only for so long.
_BACKLOG_LULL_SECONDS = 0.15
_LONGEST_YIELD_SECONDS = 1.0


class Recorder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.reports: dict[AttemptKey, Report] = {}
        self.bytes = 0
        """The size of their results."""
        self._arrived = asyncio.Event()
        self._urgent = asyncio.Event()
        self._gather_until = 0.0
        self._missed: set[str] = set()
        """The schedules that the last batch found locked."""
        self._unreadable_until: dict[str, float] = {}
        self._backlog_until = 0.0

    def add(self, report: Report, *, urgent: bool = True) -> None:
        """It is `urgent` if a caller or another run may be waiting for it."""
        held = self.reports.get(report.attempt)
        # A commit may be found to have failed only after its attempt was made again, and has ended.
        if held and isinstance(report.outcome, Unsent) and not isinstance(held.outcome, Unsent):
            return
        self._remove(held)
        self.reports[report.attempt] = report
        self.bytes += _size_of(report)
        self._arrived.set()
        if urgent:
            self._urgent.set()

    def make_way(self, seconds: float = 0) -> None:
        """Dispatch has a backlog, or a burst that takes so long to start."""
        self._backlog_until = time.monotonic() + max(seconds, _BACKLOG_LULL_SECONDS)

    async def run(self) -> None:
        await loops.repeat("record", self._record)

    async def flushed(self) -> None:
        while self.reports:
            await asyncio.sleep(_CONTENDED_SECONDS)

    async def _record(self) -> None:
        if not self.reports:
            self._arrived.clear()
            await self._arrived.wait()
            give_up = time.monotonic() + _LONGEST_YIELD_SECONDS
            while (pause := min(self._backlog_until, give_up) - time.monotonic()) > 0:
                await asyncio.sleep(max(pause, 0.001))
        if len(self.reports) < _BATCH and (pause := self._gather_until - time.monotonic()) > 0:
            await loops.wait(self._urgent, pause)
        self._urgent.clear()
        self._gather_until = time.monotonic() + _GATHER_SECONDS
        if self._unreadable_until and not self._next_batch():
            await asyncio.sleep(_CONTENDED_SECONDS)
            return
        async with self._context.database.transaction(
            for_loop=True, batch=len(self.reports)
        ) as transaction:
            # A step of the clock that has just been recorded moves the reports' times.
            await transaction.read_clock()
            batch = self._next_batch()
            named = {it.attempt.execution_id for reports in batch.values() for it in reports}
            await agendas.queue_for_one(transaction, self._missed & batch.keys())
            locked, unreadable = await agendas.lock_free(transaction, batch, named)
            decisions = await committing.save_reports(self._context, transaction, locked, batch)
            left = batch.keys() - {decision.after.schedule_id for decision in decisions}
            left = await agendas.existing(transaction, left) if left else left
        unreadable |= left & {agenda.schedule_id for agenda in locked}
        self._missed = left - unreadable
        self._unreadable_until |= dict.fromkeys(unreadable, time.monotonic() + _UNREADABLE_SECONDS)
        for schedule_id, reports in batch.items():
            for report in reports:
                if self._remove(report) and schedule_id in left:
                    self.add(report)
        if not locked:
            await asyncio.sleep(_CONTENDED_SECONDS)

    def _next_batch(self) -> dict[str, list[Report]]:
        now, count, size = time.monotonic(), 0, 0
        self._unreadable_until = {k: t for k, t in self._unreadable_until.items() if t > now}
        batch: dict[str, list[Report]] = defaultdict(list)
        for report in self.reports.values():
            if report.schedule_id not in self._unreadable_until:
                batch[report.schedule_id].append(report)
                count, size = count + 1, size + _size_of(report)
                if count == _BATCH or size >= _BATCH_BYTES:
                    break
        return batch

    def _remove(self, report: Report | None) -> bool:
        """An attempt that was taken back is made again, so a later report may be in its place."""
        if report is None or self.reports.get(report.attempt) is not report:
            return False
        del self.reports[report.attempt]
        self.bytes -= _size_of(report)
        return True


def _size_of(report: Report) -> int:
    return len(report.outcome.result or "") if isinstance(report.outcome, Success) else 0
