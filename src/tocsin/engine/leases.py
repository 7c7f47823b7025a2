"""Keeps up this replica's leases, and ends those that anyone has let lapse."""

import asyncio
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import islice

from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.settling import lapse_report
from tocsin.engine import committing, loops
from tocsin.engine.context import Context
from tocsin.engine.sender import Sender
from tocsin.store import agendas, leases
from tocsin.store.clock import steady
from tocsin.store.monitor import Monitor
from tocsin.store.transaction import Transaction

_BATCH = 1000
_RENEWAL_BATCH = 5000
_SWEEP_SECONDS = 1.0
# A lease that is cut to its deadline may end a little in the past.
_SWEEP_SLACK = timedelta(seconds=5)


class LeaseKeeper:
    def __init__(self, context: Context, monitor: Monitor, sender: Sender) -> None:
        self._database = context.database
        self._context = context
        self._lease = context.settings.lease
        self._monitor = monitor
        self._sender = sender
        self._swept_until = FIRST_TIME
        self._next_full_search = 0.0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(loops.repeat("renew", self._renew))
            tasks.create_task(loops.repeat("sweep", self._sweep))

    async def _renew(self) -> None:
        leased = iter(self._sender.leased().items())
        while batch := dict(islice(leased, _RENEWAL_BATCH)):
            async with self._database.transaction(for_loop=True) as transaction:
                now = await transaction.now()
                alive = {attempt: bool(call and not call.ended) for attempt, call in batch.items()}
                running = await leases.renew(transaction, alive, now, self._lease)
            for attempt, call in batch.items():
                if call and attempt in running:
                    call.lease_end = running[attempt]
                elif call:
                    call.stop(None)
        seconds = self._lease.total_seconds() / 4
        # Without hints, a renewal is also how a cancellation on another replica is learned.
        await asyncio.sleep(seconds if self._monitor.hears_hints else min(seconds, 1))

    async def _sweep(self) -> None:
        detached, self._sender.detached = self._sender.detached, []
        if detached:
            async with self._database.transaction(for_loop=True) as transaction:
                await leases.cut_to_deadline(transaction, detached)
        # After an outage, their holders first get a whole lease in which to renew.
        while self._monitor.unbroken_for >= self._lease and await self._end_lapsed():
            pass
        await asyncio.sleep(min(_SWEEP_SECONDS, self._lease.total_seconds() / 8))

    async def _find_lapses(self, transaction: Transaction, now: datetime) -> list[str]:
        """A held snapshot keeps every past lease, so most searches begin where the last ended."""
        began, recently = steady(), now - _SWEEP_SLACK
        full = began >= self._next_full_search
        since = FIRST_TIME if full else min(self._swept_until, recently)
        lapses = await leases.schedules_with_lapses(transaction, since, now, _BATCH)
        self._swept_until = min([recently, *lapses.values()])
        if full:
            self._next_full_search = began + (steady() - began) / loops.FULL_SEARCH_SHARE
        return list(lapses)

    async def _end_lapsed(self) -> bool:
        async with self._database.transaction(for_loop=True) as transaction:
            now = await transaction.now()
            schedule_ids = await self._find_lapses(transaction, now)
            if not schedule_ids:
                return False
            locked, _ = await agendas.lock_free(transaction, schedule_ids)
            lapses = await leases.lock_lapsed(transaction, [a.schedule_id for a in locked], now)
            reports = defaultdict(list)
            own = self._sender.leased()
            for execution in (execution for agenda in locked for execution in agenda.open):
                if execution.execution_id in lapses and execution.latest_attempt not in own:
                    report = lapse_report(execution, lapses[execution.execution_id])
                    reports[execution.schedule_id].append(report)
            decisions = await committing.save_reports(self._context, transaction, locked, reports)
        return any(decision.changes for decision in decisions)
