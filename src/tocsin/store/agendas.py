"""Finding, locking and loading agendas, in batches."""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import structlog
from msgspec.structs import replace

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import Agenda, ScheduleEvent, ScheduleState
from tocsin.domain.forecasting import ForecastQuery
from tocsin.domain.gate import WaitCause
from tocsin.domain.limits import LAST_TIME, cut_error
from tocsin.domain.schedule import Overlap
from tocsin.store import access, calendars, events, replans, rows
from tocsin.store.locks import LINE_ORDER, NEXT_IN_LINE
from tocsin.store.rows import AGENDA, OPEN
from tocsin.store.selectors import add_selector
from tocsin.store.transaction import Columns, Transaction, given

log = structlog.get_logger()

# A batch stops short of this many bytes of arguments. The rest comes in the next.
_BATCH_BYTES = 16 * 1024 * 1024
# Of a schedule's open executions, so many are loaded for a decision, besides those that it names.
_MOST_LOADED = 100

_SELECT = f"SELECT {AGENDA.select} FROM agendas"
_SELECT_OPEN = f"SELECT {OPEN.select} FROM open_executions"
_WANTED = Columns(id="text", most_open="integer")
_URGENCY = "state = 'RUNNING', trigger = 'SCHEDULED', planned_time"
# A few are read from the other end, where they come before any dead rows.
_OPEN_OF_WANTED = f"""CASE WHEN most_open = 0 THEN '{{}}'
    WHEN most_open <= {_MOST_LOADED} THEN ARRAY(
        SELECT ROW({OPEN.select}) FROM open_executions WHERE schedule_id = wanted.id
        ORDER BY {_URGENCY.replace(",", " DESC,")} DESC LIMIT most_open
    ) END"""

# Among runs that have waited equally long, the schedule that ran longest ago goes first.
_THEN_FAIRLY = "last_execution_time NULLS FIRST"
_OVERDUE = "FROM agendas WHERE wake_time BETWEEN $1 AND $2 ORDER BY wake_time"
_SKIPPING = "FOR NO KEY UPDATE SKIP LOCKED"
_LOCK_OLDEST = f"""{_SELECT} WHERE wake_time BETWEEN $3 AND $2
    AND {replans.AWAITED} IS NULL ORDER BY wake_time, {_THEN_FAIRLY} LIMIT $1 {_SKIPPING}"""
# Read backwards, the index has ties in the unfair order. So those at the batch's edge, which may be
# a whole burst, are read forwards. Older ones make up for those that others have locked.
_LOCK_NEWEST = f"""WITH edge AS (
        SELECT coalesce((
            SELECT wake_time FROM agendas WHERE wake_time BETWEEN $3 AND $2
            ORDER BY wake_time DESC OFFSET $1::bigint - 1 LIMIT 1
        ), $3) AS time
    ), newer AS (
        {_SELECT} WHERE wake_time <= $2 AND wake_time > (SELECT time FROM edge)
        AND {replans.AWAITED} IS NULL ORDER BY wake_time DESC, {_THEN_FAIRLY} {_SKIPPING}
    ), tied AS (
        {_SELECT} WHERE wake_time = (SELECT time FROM edge) AND {replans.AWAITED} IS NULL
        ORDER BY {_THEN_FAIRLY} LIMIT $1 - (SELECT count(*) FROM newer) {_SKIPPING}
    ), older AS (
        {_SELECT} WHERE wake_time < (SELECT time FROM edge) AND wake_time >= $3
        AND {replans.AWAITED} IS NULL ORDER BY wake_time DESC
        LIMIT $1 - (SELECT count(*) FROM newer) - (SELECT count(*) FROM tied) {_SKIPPING}
    ) TABLE newer UNION ALL TABLE tied UNION ALL TABLE older"""

Named = Collection[str] | None
"""The open executions that must be among those loaded, by id. None stands for all."""


class Survey(NamedTuple):
    overdue: int
    earliest: datetime
    """The wake time of the first of those."""
    next_wake_time: datetime
    """Of the rest."""
    queues: list[tuple[str, WaitCause]]
    """Each behavior and cause that has a waiting agenda. For the cause HOLD, the name of a hold's
    queue stands in place of the behavior."""


async def lock_due(
    transaction: Transaction, since: datetime, now: datetime, limit: int, *, newest_first: bool
) -> list[Agenda]:
    sql = _LOCK_NEWEST if newest_first else _LOCK_OLDEST
    return await _load_batch(transaction, await transaction.fetch(sql, limit, now, since))


async def lock_waiting(
    transaction: Transaction, queues: Sequence[tuple[str, WaitCause, int]], limit: int
) -> list[Agenda]:
    """From each queue of a behavior and a cause, the given number of those that waited longest."""
    locked = await transaction.fetch(
        f"""SELECT waiting.*
        FROM unnest($1::text[], $2::text[], $3::bigint[]) AS queue(behavior_id, cause, room),
        LATERAL (
            {_SELECT} WHERE wait_behavior_id = queue.behavior_id AND wait_cause = queue.cause
            ORDER BY wait_since, {_THEN_FAIRLY} LIMIT queue.room {_SKIPPING}
        ) AS waiting LIMIT $4""",
        *zip(*queues, strict=True),
        limit,
    )
    return await _load_batch(transaction, locked)


async def lock_waiting_by_entity(
    transaction: Transaction, queues: Sequence[tuple[str, WaitCause, str, int]], limit: int
) -> list[Agenda]:
    """As `lock_waiting`, from the part of each queue that has the given entity."""
    locked = await transaction.fetch(
        f"""SELECT waiting.* FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[])
        AS queue(behavior_id, cause, entity_id, room), LATERAL (
            {_SELECT} WHERE wait_behavior_id = queue.behavior_id AND wait_cause = queue.cause
            AND wait_entity_id = queue.entity_id AND wait_entity_id <> ''
            ORDER BY wait_since, {_THEN_FAIRLY} LIMIT queue.room {_SKIPPING}
        ) AS waiting ORDER BY wait_since, {_THEN_FAIRLY} LIMIT $5""",
        *zip(*queues, strict=True),
        limit,
    )
    return await _load_batch(transaction, locked)


async def lock_next_in_line(transaction: Transaction, limit: int) -> list[Agenda]:
    """For each lock that is free, the first in its line, unless that one is in another queue."""
    locked = await transaction.fetch(
        f"""{_SELECT} WHERE schedule_id = ANY(ARRAY({NEXT_IN_LINE} LIMIT $1))
        AND wait_cause = 'LOCK' FOR NO KEY UPDATE SKIP LOCKED""",
        limit,
    )
    return await _load_batch(transaction, locked)


async def lock_in_line(
    transaction: Transaction, locks: Collection[str], limit: int
) -> list[Agenda]:
    """The fronts of these locks' lines."""
    locked = await transaction.fetch(
        f"""SELECT waiting.* FROM unnest($1::text[]) AS name, LATERAL (
            {_SELECT} WHERE wait_lock = name AND wait_cause = 'LOCK'
            ORDER BY {LINE_ORDER} LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED
        ) AS waiting LIMIT $2""",
        list(locks),
        limit,
    )
    return await _load_batch(transaction, locked)


async def lock_free(
    transaction: Transaction, schedule_ids: Collection[str], named: Named = None
) -> tuple[list[Agenda], set[str]]:
    """Locks those that nobody else has locked. Also returns the ids that cannot be read."""
    locked = await transaction.fetch(
        f"""SELECT free.* FROM unnest($1::text[]) AS wanted(id),
        LATERAL (SELECT {AGENDA.select} {rows.newest_agenda("wanted.id")} {_SKIPPING}) AS free""",
        list(dict.fromkeys(schedule_ids)),
    )
    agendas, unreadable = await _load(transaction, locked, named, _BATCH_BYTES)
    await set_aside(transaction, unreadable)
    return agendas, set(unreadable)


async def lock_all(transaction: Transaction, schedule_ids: Collection[str]) -> list[Agenda]:
    """Waits for each lock, and returns those that can be read."""
    locked = await transaction.fetch(
        f"{_SELECT} WHERE schedule_id = ANY($1) ORDER BY schedule_id FOR NO KEY UPDATE",
        list(schedule_ids),
    )
    agendas, unreadable = await _load(transaction, locked, None)
    await set_aside(transaction, unreadable)
    return agendas


async def existing(transaction: Transaction, schedule_ids: Collection[str]) -> set[str]:
    sql = "SELECT schedule_id FROM schedules WHERE schedule_id = ANY($1)"
    return set(await transaction.fetch_column(sql, list(schedule_ids)))


async def overdue(transaction: Transaction, since: datetime, now: datetime) -> list[str]:
    sql = f"SELECT schedule_id {_OVERDUE} LIMIT 20"
    return await transaction.fetch_column(sql, since, now)


async def queue_for_one(transaction: Transaction, schedule_ids: Collection[str]) -> None:
    """Waits a little for a lock. A loop that only skips locks never gets one that users keep busy.

    It draws which one, so that a lock that is held for good keeps it from no other.
    """
    if schedule_ids:
        await transaction.execute("SELECT queue_for_agenda($1)", random.choice(list(schedule_ids)))


async def read_if_readable(transaction: Transaction, schedule_id: str) -> Agenda | None:
    found = await transaction.fetch(f"{_SELECT} WHERE schedule_id = $1", schedule_id)
    return next(iter((await _load(transaction, found, ()))[0]), None)


async def read_pending(
    transaction: Transaction, query: ForecastQuery, viewer: list[str] | None, after: str, limit: int
) -> list[Agenda]:
    """A page, by id, of the agendas that have something to decide by the query's time."""
    where = await access.visible(transaction, viewer)
    if query.failing:
        where.require("error_cause IS NOT NULL")
    where.add("(wake_time <= {} OR wait_cause IS NOT NULL)", query.time)
    where.add("schedule_id > {}", after)
    add_selector(where, query.selector)
    sql = f"{_SELECT} JOIN schedules USING (schedule_id) {where.page('schedule_id', limit)}"
    found = await transaction.fetch(sql, *where.values)
    return (await _load(transaction, found, None))[0]


async def survey(transaction: Transaction, since: datetime, now: datetime, most: int) -> Survey:
    """It counts up to `most` of those that woke in the span, and probes once for each queue.

    It probes from the back, since the dead rows of runs that have had their turn are at the front.
    """
    ((overdue, earliest, following, names, causes),) = await transaction.fetch(
        f"""WITH RECURSIVE queue AS (
            (SELECT wait_behavior_id, wait_cause FROM agendas
             WHERE wait_cause IS NOT NULL ORDER BY 1 DESC, 2 DESC LIMIT 1)
            UNION ALL
            SELECT following.* FROM queue, LATERAL (
                SELECT wait_behavior_id, wait_cause FROM agendas
                WHERE wait_cause IS NOT NULL
                AND (wait_behavior_id, wait_cause) < (queue.wait_behavior_id, queue.wait_cause)
                ORDER BY 1 DESC, 2 DESC LIMIT 1
            ) AS following
        ) SELECT count(*), min(wake_time),
            (SELECT wake_time FROM agendas WHERE wake_time > $2 ORDER BY 1 LIMIT 1),
            ARRAY(SELECT wait_behavior_id FROM queue), ARRAY(SELECT wait_cause FROM queue)
        FROM (SELECT wake_time {_OVERDUE} LIMIT $3) AS overdue""",
        since,
        now,
        most,
    )
    queues = list(zip(names, map(WaitCause, causes), strict=True))[::-1]
    return Survey(overdue, earliest or LAST_TIME, following or LAST_TIME, queues)


async def earliest_wake_time(transaction: Transaction) -> tuple[datetime, float]:
    """Also the seconds that it took the database to find."""
    ((earliest, took),) = await transaction.fetch(
        """SELECT (SELECT wake_time FROM agendas WHERE wake_time IS NOT NULL ORDER BY 1 LIMIT 1),
        clock_timestamp() - statement_timestamp()"""
    )
    return earliest or LAST_TIME, took.total_seconds()


async def waiting_entities(
    transaction: Transaction, limits: Mapping[str, int]
) -> dict[str, list[str]]:
    """For each behavior, up to so many entities that have a waiting agenda, at one probe apiece."""
    return await transaction.fetch_dict(
        """SELECT behavior_id, ARRAY(
            WITH RECURSIVE entity(id) AS (
                SELECT '' COLLATE "C" UNION ALL SELECT following.* FROM entity, LATERAL (
                    SELECT wait_entity_id FROM agendas WHERE wait_behavior_id = behavior_id
                    AND wait_cause IS NOT NULL AND wait_entity_id <> '' AND wait_entity_id > id
                    ORDER BY 1 LIMIT 1
                ) AS following
            ) SELECT id FROM entity OFFSET 1 LIMIT most
        ) FROM unnest($1::text[], $2::bigint[]) AS wanted(behavior_id, most)""",
        list(limits),
        list(limits.values()),
    )


async def open_rows(
    transaction: Transaction, schedule_ids: list[str], named: Named
) -> dict[str, list[Any]]:
    """The most urgent first. Pass what is read from them through `with_enough_open`."""
    by_schedule = defaultdict(list)
    for row in await transaction.fetch(
        f"""SELECT urgent.* FROM unnest($1::text[]) AS wanted(id), LATERAL (
            {_SELECT_OPEN} WHERE schedule_id = wanted.id
            ORDER BY {_URGENCY} LIMIT $2
        ) AS urgent""",
        schedule_ids,
        None if named is None else _MOST_LOADED + 1,
    ):
        by_schedule[row["schedule_id"]].append(row)
    return by_schedule


async def with_enough_open(transaction: Transaction, agenda: Agenda, named: Named) -> Agenda:
    """Runs that may overlap are decided one by one, so a decision needs only some of them."""
    if named is None or len(agenda.open) <= _MOST_LOADED:
        return agenda
    others = [execution for execution in agenda.open if execution.execution_id not in named]
    if not others or agenda.spec.rules.overlap is not Overlap.ALLOW:
        return await with_every_open(transaction, agenda)
    sql = f"{_SELECT_OPEN} WHERE execution_id = ANY($1) AND schedule_id = $2"
    wanted = OPEN.read_all(await transaction.fetch(sql, list(named), agenda.schedule_id))
    return replace(agenda, open=(*others[:-1], *wanted), first_unloaded=others[-1])


async def with_every_open(transaction: Transaction, agenda: Agenda) -> Agenda:
    found = (await open_rows(transaction, [agenda.schedule_id], None))[agenda.schedule_id]
    return replace(agenda, open=tuple(OPEN.read_all(found)), first_unloaded=None)


async def set_aside(transaction: Transaction, faults: dict[str, Exception]) -> None:
    """Reports locked agendas that cannot be read or decided, and lets the others go ahead."""
    causes = {name: cut_error(f"the schedule cannot be run: {e}") for name, e in faults.items()}
    for schedule_id, cause in causes.items():
        log.error("unreadable schedule", schedule_id=schedule_id, cause=cause)
    if not faults:
        return
    active = await transaction.fetch(
        """SELECT schedule_id, revision FROM agendas JOIN schedules USING (schedule_id)
        WHERE schedule_id = ANY($1) AND state = 'ACTIVE'""",
        list(faults),
    )
    was, state = ScheduleState.ACTIVE, ScheduleState.RETRY
    told = [ScheduleEvent(name, state, SYSTEM, "", was, number, number) for name, number in active]
    await events.append(transaction, [], told, await transaction.now())
    await transaction.write(
        f"""UPDATE agendas SET wake_time = clock_timestamp() + '30 seconds', last_error = cause,
            error_cause = 'UNREADABLE',
            state = CASE state WHEN 'ACTIVE' THEN 'RETRY' ELSE state END,
            wait_cause = NULL, wait_since = NULL, wait_behavior_id = NULL, wait_entity_id = NULL,
            wait_lock = NULL
        FROM {Columns(id="text", cause="text").given} WHERE schedule_id = given.id""",
        list(causes.items()),
    )


async def _load_batch(transaction: Transaction, locked: list[Any]) -> list[Agenda]:
    agendas, unreadable = await _load(transaction, locked, (), _BATCH_BYTES)
    await set_aside(transaction, unreadable)
    return agendas


async def _load(
    transaction: Transaction, found: list[Any], named: Named, most_bytes: int = 2**62
) -> tuple[list[Agenda], dict[str, Exception]]:
    """Separate statements, since one that waited for a row lock sees other tables as they were."""
    if not found:
        return [], {}
    by_id = {row["schedule_id"]: row for row in found}
    specs: list[Any] = await transaction.fetch(
        f"""SELECT id AS schedule_id, {rows.SPEC}, {_OPEN_OF_WANTED} AS open FROM (
            SELECT *, sum(octet_length(arguments)) OVER (ROWS UNBOUNDED PRECEDING) AS bytes_so_far
            FROM {_WANTED.given}, LATERAL (
                SELECT {rows.SPEC} FROM schedules WHERE schedule_id = given.id LIMIT 1
            ) AS spec
        ) AS wanted WHERE bytes_so_far <= $3""",
        *given((name, row["most_open"]) for name, row in by_id.items()),
        most_bytes,
    )
    opened: dict[str, list[Any]] = {
        row["schedule_id"]: list(map(OPEN.by_name, row["open"][::-1]))
        for row in specs
        if row["open"]
    }
    if uncounted := [row["schedule_id"] for row in specs if row["open"] is None]:
        opened |= await open_rows(transaction, uncounted, named)
    agendas = []
    unreadable: dict[str, Exception] = {}
    for row, spec in zip(specs, await calendars.specs_from(transaction, specs), strict=True):
        name = row["schedule_id"]
        try:
            agenda = rows.agenda_from(by_id[name], spec, opened.get(name, ()))
            if len(agenda.open) > _MOST_LOADED:
                agenda = await with_enough_open(transaction, agenda, named)
            agendas.append(agenda)
        except (ValueError, msgspec.DecodeError) as error:
            unreadable[name] = error
    return agendas, unreadable
