"""Writes outcomes in batches, and keeps them for as long as the database is away."""

import asyncio
import time
from collections import defaultdict
from itertools import islice

from tocsin.domain.outcome import AttemptKey, Report
from tocsin.engine import committing, loops
from tocsin.engine.context import Context
from tocsin.store import agendas

_BATCH = 1000
_CONTENDED_SECONDS = 0.02
# In a burst, starting on time matters more than recording at once, but only for so long.
_BACKLOG_LULL_SECONDS = 0.15
_LONGEST_YIELD_SECONDS = 1.0


class Recorder:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.reports: dict[AttemptKey, Report] = {}
        self._arrived = asyncio.Event()
        self._backlog_until = 0.0

    def add(self, report: Report) -> None:
        self.reports[report.attempt] = report
        self._arrived.set()

    def make_way(self) -> None:
        """Dispatch has a backlog."""
        self._backlog_until = time.monotonic() + _BACKLOG_LULL_SECONDS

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
        batch: dict[str, list[Report]] = defaultdict(list)
        for report in islice(self.reports.values(), _BATCH):
            batch[report.schedule_id].append(report)
        async with self._context.database.transaction(for_loop=True) as transaction:
            locked, busy = await agendas.lock_free(transaction, batch)
            if locked:
                await committing.save_reports(self._context, transaction, locked, batch)
        for schedule_id, reports in batch.items():
            for report in reports:
                del self.reports[report.attempt]
                if schedule_id in busy:
                    self.reports[report.attempt] = report
        if not locked:
            await asyncio.sleep(_CONTENDED_SECONDS)
