"""What alerts do as a follower of the event log."""

import time
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from tocsin.domain.alert import StoredAlert
from tocsin.domain.alert_timers import Timers, next_scan
from tocsin.domain.execution import ExecutionState
from tocsin.domain.findings import TROUBLE_STATES, overdue
from tocsin.domain.notification import AlertCondition
from tocsin.engine.alerting import noting, sending
from tocsin.engine.context import Context
from tocsin.store import alerts, findings
from tocsin.store.events import EventBatch
from tocsin.store.overdue import MOST_FOUND, Scan, longest_running, scan
from tocsin.store.transaction import Transaction

# What is left after this long waits for the next step, so that no transaction lasts.
_STEP_SECONDS = 0.25


class Alerting:
    name = alerts.FOLLOWER

    def __init__(self, context: Context) -> None:
        self._public_url = context.settings.public_url

    async def wanted_states(self, transaction: Transaction) -> Collection[ExecutionState]:
        may_recover = await findings.exist(transaction)
        return TROUBLE_STATES | {ExecutionState.SUCCEEDED} if may_recover else TROUBLE_STATES

    async def react(
        self, transaction: Transaction, batches: Sequence[EventBatch], now: datetime
    ) -> None:
        await noting.note_events(transaction, batches, now)

    async def catch_up(self, transaction: Transaction, now: datetime) -> datetime | None:
        every = await alerts.with_timers(transaction)
        every.sort(key=lambda pair: pair[1].next_time or now)
        changed: list[tuple[str, Timers]] = []
        longest: timedelta | None = None
        step_ends = time.monotonic() + _STEP_SECONDS
        for stored, timers in every:
            spans = stored.alert.spans
            scans = [c for c, span in spans.items() if timers.scan_due(c, span, now)]
            if not (scans or timers.groups_due(now)):
                continue
            if changed and time.monotonic() > step_ends:
                await alerts.put_timers(transaction, changed)
                return now
            for condition in scans:
                slow = condition is AlertCondition.SLOW
                if slow and longest is None:
                    longest = await longest_running(transaction, now)
                if slow and longest is not None and longest < spans[condition]:
                    result = Scan([], False, spans[condition] - longest)
                else:
                    result = await scan(transaction, stored, condition, now)
                await _note_scan(transaction, stored, timers, condition, result, now)
            await sending.send_due(transaction, stored, timers, self._public_url, now)
            changed.append((stored.alert.alert_id, timers))
        await alerts.put_timers(transaction, changed)
        return min(filter(None, (timers.next_time for _, timers in every)), default=None)


async def _note_scan(
    transaction: Transaction,
    stored: StoredAlert,
    timers: Timers,
    condition: AlertCondition,
    result: Scan,
    now: datetime,
) -> None:
    span = stored.alert.spans[condition]
    news, any_overdue, time_left = result
    if news:
        found = [overdue(name, condition, due_time, span, now) for name, due_time in news]
        await noting.note(transaction, stored, timers, found, now)
    every = stored.alert.repeat_every
    later = next_scan(span, every, time_left, now, any_overdue=any_overdue, any_news=bool(news))
    timers.scans[condition] = now if len(news) == MOST_FOUND else later
