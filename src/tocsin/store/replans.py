"""The schedules that are to be planned again after a step of the clock, and their history."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from tocsin.domain.clock_jumps import Jump
from tocsin.domain.execution import lowest_execution_id
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.replanning import History, Record, Replan
from tocsin.store import chains
from tocsin.store.rows import CALLED_OFF
from tocsin.store.transaction import Transaction

# Of a schedule's records that the clock has gone back over, so many are read.
_MOST_AHEAD = 1000
# Enough to hold the records of one decision that were due before now.
_MOST_BEHIND = 50

_TIMED_SINCE = """greatest(
    (SELECT max(time) FROM transitions
        WHERE schedule_id = wanted.schedule_id AND state NOT IN ('DEACTIVATED', 'DELETED')),
    (SELECT time FROM audit_records WHERE resource_id = wanted.schedule_id AND revision > 0
        AND changed_timing ORDER BY revision DESC LIMIT 1))"""
_RECORDS = f"""SELECT execution_id::text, due_time AS first,
        coalesce(covers_until, due_time) AS last, due_count, end_time,
        attempts <> '[]' AS started, reason, schedule_id
    FROM ended_executions WHERE schedule_id = wanted.schedule_id AND origin = 'DUE_TIME'
    AND NOT {CALLED_OFF}"""

AWAITED = """(SELECT true FROM replans
    WHERE schedule_id = agendas.schedule_id AND agendas.future_due_time <= furthest_time)"""
"""Not null for an agenda whose future may have run before, so that dispatch must leave it alone."""


class _OwnedRecord(Record, frozen=True):
    schedule_id: str


async def add(transaction: Transaction, step: Jump) -> None:
    if step.size < timedelta(0):
        affected = "SELECT schedule_id FROM agendas WHERE state NOT IN ('DELETED', 'UNLISTED')"
    else:
        # Only a step back can have planned a future from before its schedule was set up.
        affected = f"""SELECT schedule_id FROM agendas AS wanted WHERE future_due_time < $1
            AND greatest(anchor, {_TIMED_SINCE}) BETWEEN future_due_time AND $1"""
    await transaction.execute(
        f"""WITH affected AS ({affected})
        INSERT INTO replans (schedule_id, furthest_time)
        SELECT schedule_id, greatest($1::timestamptz, $2) FROM affected
        ON CONFLICT (schedule_id) DO UPDATE
        SET furthest_time = greatest(replans.furthest_time, excluded.furthest_time)""",
        step.time,
        step.time - step.size,
    )


async def any_left(transaction: Transaction) -> bool:
    return bool(await transaction.fetchval("SELECT EXISTS (SELECT FROM replans)"))


async def lock_some(transaction: Transaction, after: str, limit: int) -> list[str]:
    return await transaction.fetch_column(
        """SELECT schedule_id FROM replans WHERE schedule_id > $1
        ORDER BY schedule_id LIMIT $2 FOR UPDATE SKIP LOCKED""",
        after,
        limit,
    )


async def histories(
    transaction: Transaction, schedule_ids: list[str], now: datetime
) -> dict[str, History]:
    found = await transaction.fetch_as(
        _OwnedRecord,
        f"""SELECT record.* FROM unnest($1::text[]) AS wanted(schedule_id),
        LATERAL (
            ({_RECORDS} AND execution_id < $2
             ORDER BY ended_executions.execution_id DESC LIMIT {_MOST_BEHIND})
            UNION ALL
            ({_RECORDS} AND execution_id >= $2
             ORDER BY ended_executions.execution_id LIMIT {_MOST_AHEAD})
        ) AS record""",
        schedule_ids,
        lowest_execution_id(now),
    )
    records: defaultdict[str, list[Record]] = defaultdict(list)
    for record in found:
        records[record.schedule_id].append(record)

    result = {}
    for schedule_id, furthest_time, timed_since, expired_until in await transaction.fetch(
        f"""SELECT schedule_id, furthest_time, {_TIMED_SINCE}, (SELECT retention_time FROM cluster)
        FROM replans AS wanted WHERE schedule_id = ANY($1)""",
        schedule_ids,
    ):
        ahead = [record.last for record in records[schedule_id] if record.first >= now]
        cut = len(ahead) >= _MOST_AHEAD - 1 and max(ahead) < furthest_time
        result[schedule_id] = History(
            records[schedule_id],
            [(max(ahead), furthest_time)] if cut else [],
            expired_until,
            timed_since or FIRST_TIME,
        )
    return result


async def finish(transaction: Transaction, schedule_ids: list[str], done: Sequence[Replan]) -> None:
    await transaction.execute("DELETE FROM replans WHERE schedule_id = ANY($1)", schedule_ids)
    await chains.withdraw(
        transaction,
        [record.execution_id for replan in done for record in replan.withdrawn],
    )
    await chains.shorten(
        transaction,
        {it.execution_id: (it.last, it.due_count) for replan in done for it in replan.shortened},
    )
