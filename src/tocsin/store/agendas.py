"""Finding, locking and loading agendas, in batches."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import structlog

from tocsin.domain.agenda import Agenda, WaitCause
from tocsin.domain.limits import cut_error
from tocsin.store import rows
from tocsin.store.rows import AGENDA, OPEN, Row
from tocsin.store.transaction import Columns, Transaction

log = structlog.get_logger()

# A batch stops short of this many bytes of arguments. The rest comes in the next.
_BATCH_BYTES = 16 * 1024 * 1024

SELECT = f"SELECT {rows.select_list(AGENDA)} FROM agendas"


async def lock_due(transaction: Transaction, limit: int, *, newest_first: bool) -> list[Agenda]:
    locked = await transaction.fetch(
        f"""{SELECT} WHERE wake_time <= statement_timestamp()
        ORDER BY wake_time {"DESC" if newest_first else ""}
        LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED""",
        limit,
    )
    return await _load_batch(transaction, locked)


async def lock_waiting(
    transaction: Transaction, queues: Sequence[tuple[str, WaitCause, int]], limit: int
) -> list[Agenda]:
    """From each queue of a behavior and a cause, the given number of those that waited longest."""
    locked = await transaction.fetch(
        f"""SELECT waiting.*
        FROM unnest($1::text[], $2::text[], $3::bigint[]) AS queue(behavior_id, cause, room),
        LATERAL (
            {SELECT} WHERE wait_behavior_id = queue.behavior_id AND wait_cause = queue.cause
            ORDER BY wait_since LIMIT queue.room FOR NO KEY UPDATE SKIP LOCKED
        ) AS waiting LIMIT $4""",
        *zip(*queues, strict=True),
        limit,
    )
    return await _load_batch(transaction, locked)


async def lock_free(
    transaction: Transaction, schedule_ids: Collection[str]
) -> tuple[list[Agenda], set[str]]:
    """Locks those that nobody else has locked. Also returns the ids to try again later."""
    locked = await transaction.fetch(
        f"{SELECT} WHERE schedule_id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED", list(schedule_ids)
    )
    agendas, unreadable = await _load(transaction, locked, _BATCH_BYTES)
    await set_aside(transaction, unreadable)
    left = list({*schedule_ids} - {agenda.schedule_id for agenda in agendas} - unreadable.keys())
    sql = "SELECT schedule_id FROM schedules WHERE schedule_id = ANY($1)"
    return agendas, {row[0] for row in await transaction.fetch(sql, left)} if left else set()


async def read_pending(
    transaction: Transaction, time: datetime, viewer: list[str] | None, after: str, limit: int
) -> list[Agenda]:
    """A page, by id, of the agendas that have something to decide by `time`."""
    found = await transaction.fetch(
        f"""{SELECT} WHERE (wake_time <= $1 OR wait_cause IS NOT NULL) AND schedule_id > $2
        AND ($3::text[] IS NULL OR schedule_id IN (
            SELECT schedule_id FROM schedule_grants WHERE principal = ANY($3)))
        ORDER BY schedule_id LIMIT $4""",
        time,
        after,
        viewer,
        limit,
    )
    return (await _load(transaction, found))[0]


async def waiting_queues(transaction: Transaction) -> list[tuple[str, WaitCause]]:
    """Each behavior and cause that has a waiting agenda, at one index probe apiece."""
    found = await transaction.fetch(
        """WITH RECURSIVE queue AS (
            (SELECT wait_behavior_id, wait_cause FROM agendas
             WHERE wait_cause IS NOT NULL ORDER BY 1, 2 LIMIT 1)
            UNION ALL
            SELECT following.* FROM queue, LATERAL (
                SELECT wait_behavior_id, wait_cause FROM agendas
                WHERE wait_cause IS NOT NULL
                AND (wait_behavior_id, wait_cause) > (queue.wait_behavior_id, queue.wait_cause)
                ORDER BY 1, 2 LIMIT 1
            ) AS following
        ) SELECT * FROM queue"""
    )
    return [(behavior_id, WaitCause(cause)) for behavior_id, cause in found]


async def next_wake_time(transaction: Transaction) -> datetime | None:
    time: datetime | None = await transaction.fetchval("SELECT min(wake_time) FROM agendas")
    return time


async def open_rows(transaction: Transaction, schedule_ids: list[str]) -> dict[str, list[Row]]:
    by_schedule: dict[str, list[Row]] = defaultdict(list)
    found: list[Any] = await transaction.fetch(
        f"SELECT {rows.select_list(OPEN)} FROM open_executions WHERE schedule_id = ANY($1)",
        schedule_ids,
    )
    for row in found:
        by_schedule[row[1]].append(row)
    return by_schedule


async def set_aside(transaction: Transaction, faults: dict[str, Exception]) -> None:
    """Reports locked agendas that cannot be read or decided, and lets the others go ahead."""
    causes = {name: cut_error(f"the schedule cannot be run: {e}") for name, e in faults.items()}
    for schedule_id, cause in causes.items():
        log.error("unreadable schedule", schedule_id=schedule_id, cause=cause)
    await transaction.write(
        f"""UPDATE agendas SET wake_time = clock_timestamp() + '30 seconds', last_error = cause,
            state = CASE state WHEN 'ACTIVE' THEN 'RETRY' ELSE state END,
            wait_cause = NULL, wait_since = NULL, wait_behavior_id = NULL
        FROM {Columns(id="text", cause="text").given} WHERE schedule_id = given.id""",
        list(causes.items()),
    )


async def _load_batch(transaction: Transaction, locked: list[Any]) -> list[Agenda]:
    agendas, unreadable = await _load(transaction, locked, _BATCH_BYTES)
    await set_aside(transaction, unreadable)
    return agendas


async def _load(
    transaction: Transaction, found: list[Any], most_bytes: int = 2**62
) -> tuple[list[Agenda], dict[str, Exception]]:
    """Separate statements, since one that waited for a row lock sees other tables as they were."""
    if not found:
        return [], {}
    schedule_ids = [row[0] for row in found]
    jobs = await transaction.fetch(
        f"""SELECT place, {rows.JOB} FROM (
            SELECT *, sum(octet_length(arguments)) OVER (ORDER BY place) AS bytes_so_far
            FROM unnest($1::text[]) WITH ORDINALITY AS wanted(schedule_id, place)
            JOIN schedules USING (schedule_id)
        ) AS jobs WHERE bytes_so_far <= $2""",
        schedule_ids,
        most_bytes,
    )
    open_by_schedule = await open_rows(transaction, schedule_ids)
    agendas = []
    unreadable: dict[str, Exception] = {}
    for job in jobs:
        row = found[job[0] - 1]
        try:
            opened = open_by_schedule.get(row[0], ())
            agendas.append(rows.agenda_from(row, rows.job_from(job[1:]), opened))
        except (ValueError, KeyError) as error:
            unreadable[row[0]] = error
    return agendas, unreadable
