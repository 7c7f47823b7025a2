"""Looks for schedules that are SLOW or STALE, of which no event tells."""

from datetime import datetime, timedelta
from typing import NamedTuple

from tocsin.domain.alert import StoredAlert
from tocsin.domain.clock_jumps import cutoff
from tocsin.domain.notification import AlertCondition
from tocsin.store import access, clock_jumps
from tocsin.store.findings import NOT_RECOVERED
from tocsin.store.rows import ACTIVE
from tocsin.store.selectors import add_selector
from tocsin.store.transaction import Transaction

MOST_FOUND = 5000

# Each has a `since` from which its span counts.
_WATCHED = {
    AlertCondition.SLOW: """
        SELECT schedule_id, due_time, (attempts::json -> -1 ->> 'start_time')::timestamptz AS since
        FROM open_executions WHERE state = 'RUNNING' AND disowned IS NULL
        AND origin NOT IN ('INVOCATION', 'NOTIFICATION', 'SAMPLE')""",
    # A schedule with a `start_time` has that as its anchor.
    AlertCondition.STALE: f"""
        SELECT schedule_id, NULL::timestamptz AS due_time,
            greatest(last_success_time, active_time, CASE run_count WHEN 0 THEN anchor END) AS since
        FROM agendas WHERE {ACTIVE}""",
}


class Scan(NamedTuple):
    news: list[tuple[str, datetime | None]]
    """The schedules that the alert has to tell of, each with the due time that is meant."""
    any_overdue: bool
    time_left: timedelta | None
    """Until the next one is overdue, if nothing happens."""


async def longest_running(transaction: Transaction, now: datetime) -> timedelta:
    """Of all attempts. An alert with a longer `slow_after` has nothing to look for."""
    sql = f"SELECT min(since) FROM ({_WATCHED[AlertCondition.SLOW]}) AS watched"
    since: datetime | None = await transaction.fetchval(sql)
    return now - min(since or now, now)


async def scan(
    transaction: Transaction, stored: StoredAlert, condition: AlertCondition, now: datetime
) -> Scan:
    alert, where = stored.alert, await access.visible(transaction, stored.owner.viewer)
    add_selector(where, alert.selector)
    limit = await _latest_overdue(transaction, condition, alert.spans[condition], now)
    bound = where.parameter(limit)
    # PostgreSQL leaves out the join where the selector needs none of its columns.
    source = f"({_WATCHED[condition]}) AS watched LEFT JOIN schedules USING (schedule_id)"
    ((any_overdue, oldest),) = await transaction.fetch(
        f"""SELECT bool_or(since <= {bound}), min(since) FILTER (WHERE since > {bound})
        FROM {source} {where.where()}""",
        *where.values,
    )
    time_left = oldest and oldest - limit
    if not any_overdue:
        return Scan([], False, time_left)
    unknown = f"""NOT EXISTS (
        SELECT FROM findings WHERE alert_id = {where.parameter(alert.alert_id)}
        AND schedule_id = watched.schedule_id AND condition = '{condition}' AND {NOT_RECOVERED}
        AND NOT ended AND (report_time > {where.parameter(now - alert.repeat_every)}) IS NOT FALSE
    )"""
    found = await transaction.fetch(
        f"""SELECT schedule_id, due_time FROM {source}
        {where.where([f"since <= {bound}", unknown])} LIMIT {MOST_FOUND}""",
        *where.values,
    )
    return Scan([(schedule_id, due_time) for schedule_id, due_time in found], True, time_left)


async def _latest_overdue(
    transaction: Transaction, condition: AlertCondition, span: timedelta, now: datetime
) -> datetime:
    """A step of the clock makes nothing stale. The start of a running attempt moves with it."""
    if condition is AlertCondition.SLOW:
        return now - span
    steps = [jump for jump in await clock_jumps.latest_first(transaction) if jump.observed]
    return cutoff(steps, now, span)
