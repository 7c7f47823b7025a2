"""Reading executions, wherever they are: futures, open ones and history."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from msgspec import Struct

from tocsin.domain.execution import (
    OPEN_STATES,
    Execution,
    ExecutionState,
    Reason,
    Trigger,
    lowest_execution_id,
)
from tocsin.domain.notifying import agenda_prefix
from tocsin.domain.selector import Selector
from tocsin.store import access
from tocsin.store.rows import BRIEF, CALLED_OFF, CANCELLED_AHEAD, ENDED, OPEN
from tocsin.store.selectors import add_selector, has_text
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Filter, Transaction

_HOUR = timedelta(hours=1)
_MOST_COUNTED = 10_000
_LARGEST_COUNT = 2**31 - 1
# A span from the first release does not say how many due times it has.
_FIGURES = f"""sum(due_count)::bigint, max(lateness),
    count(*) = {_MOST_COUNTED} OR bool_or(covers_until IS NOT NULL AND due_count = 1)"""

# Futures, in the shape of open executions.
_FUTURES = """SELECT future_id AS execution_id, schedule_id, behavior_id, entity_id,
    future_due_time AS due_time, future_planned_time AS planned_time, future_detail AS detail,
    future_wait_cause AS wait_cause, 'CREATED' AS state, 'SCHEDULED' AS trigger, '[]' AS attempts
    FROM agendas"""
_FUTURE = OPEN.only(
    *("execution_id", "schedule_id", "behavior_id", "entity_id", "due_time", "planned_time"),
    *("detail", "wait_cause", "attempts"),
)
# A deleted schedule has none, but only a query that says so can use the index by behavior.
_SELECT_FUTURES = f"""SELECT {_FUTURE.select} FROM (
    {_FUTURES} JOIN schedules USING (schedule_id)
    WHERE future_id IS NOT NULL AND delete_time IS NULL
) AS found"""
_SELECT_OPEN = f"SELECT {OPEN.select} FROM open_executions AS found"
_SELECT_ENDED = f"SELECT {ENDED.select} FROM ended_executions AS found"
# While the statistics say that there are no schedules, a join would read them all for each id.
_LOOK_UP = f"""SELECT
    (SELECT ROW({_FUTURE.select}) FROM (
        {_FUTURES}, LATERAL (
            SELECT behavior_id, entity_id FROM schedules
            WHERE schedule_id = agendas.schedule_id LIMIT 1
        ) AS spec WHERE future_id = wanted LIMIT 1
    ) AS found),
    (SELECT ROW({OPEN.select}) FROM open_executions WHERE execution_id = wanted),
    (SELECT ROW({ENDED.select}) FROM ended_executions WHERE execution_id = wanted)
    FROM unnest($1::text[]::uuid[]) AS wanted"""


class ExecutionOrder(StrEnum):
    DUE_TIME = "DUE_TIME"
    END_TIME = "END_TIME"


class ExecutionQuery(Struct, frozen=True):
    schedule_id: str = ""
    behavior_id: str = ""
    entity_id: str = ""
    alert_id: str = ""
    search: str = ""
    states: list[ExecutionState] = []
    reasons: list[Reason] = []
    trigger: Trigger | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    order: ExecutionOrder = ExecutionOrder.DUE_TIME

    def place_of(self, execution: Execution) -> str:
        """Where a page that ends with this execution leaves off."""
        if self.order is ExecutionOrder.END_TIME:
            return f"{execution.end_time}/{execution.execution_id}"
        return execution.execution_id


class HourSummary(Struct):
    start_time: datetime
    counts: dict[ExecutionState, int] = {}
    max_lateness: timedelta = timedelta(0)
    truncated_states: set[ExecutionState] = set()

    @property
    def truncated(self) -> bool:
        return bool(self.truncated_states)

    def add(
        self, state: ExecutionState, count: int, lateness: timedelta | None, truncated: bool
    ) -> None:
        count += self.counts.get(state, 0)
        self.counts[state] = min(count, _LARGEST_COUNT)
        self.max_lateness = max(self.max_lateness, lateness or timedelta(0))
        if truncated or count > _LARGEST_COUNT:
            self.truncated_states.add(state)


@merged("execution_ids")
async def read(transaction: Transaction, execution_ids: Collection[str]) -> dict[str, Execution]:
    """It looks everywhere in one statement, so that an execution is found even as it moves."""
    found = await transaction.fetch(_LOOK_UP, list(execution_ids))
    return {
        values[0]: table.read(table.by_name(values))
        for row in found
        for table, values in zip((_FUTURE, OPEN, ENDED), row, strict=True)
        if values
    }


async def results(
    transaction: Transaction, execution_ids: list[str], most_bytes: int
) -> dict[str, str | None]:
    """Of those that have one. Past about `most_bytes`, in the order given, each is None."""
    return await transaction.fetch_dict(
        """SELECT id, CASE WHEN sum(bytes) OVER (ORDER BY place) - bytes < $2 THEN result END
        FROM unnest($1::text[]) WITH ORDINALITY AS wanted(id, place)
        JOIN ended_executions ON execution_id = id::uuid, octet_length(result) AS bytes
        WHERE result IS NOT NULL""",
        execution_ids,
        most_bytes,
    )


async def page(
    transaction: Transaction,
    query: ExecutionQuery,
    viewer: list[str] | None,
    before: str,
    limit: int,
) -> list[Execution]:
    """The latest first. Each source is read in index order, and they are merged here."""
    where = await access.visible(transaction, viewer)
    _add_query(where, query)
    if query.order is ExecutionOrder.END_TIME:
        return await _by_end_time(transaction, query, where, before, limit)
    where.add("execution_id < {}", before)
    tail = f"ORDER BY found.execution_id DESC LIMIT {where.parameter(limit)}"
    found: list[Execution] = []
    for select, condition in _sources(query):
        sql = f"{select} {where.where([condition])} {tail}"
        found += ENDED.read_all(await transaction.fetch(sql, *where.values))
    return heapq.nlargest(limit, found, key=lambda execution: execution.execution_id)


async def _by_end_time(
    transaction: Transaction, query: ExecutionQuery, where: Filter, before: str, limit: int
) -> list[Execution]:
    where.add("reason = ANY({})", query.reasons)
    if before:
        end_time, execution_id = before.split("/")
        time = where.parameter(datetime.fromisoformat(end_time))
        where.add(f"(end_time, execution_id) < ({time}, {{}})", execution_id)
    sql = f"""{_SELECT_ENDED} {where.where([f"NOT {CANCELLED_AHEAD}"])}
        ORDER BY end_time DESC, found.execution_id DESC LIMIT {where.parameter(limit)}"""
    return list(ENDED.read_all(await transaction.fetch(sql, *where.values)))


def _sources(query: ExecutionQuery) -> list[tuple[str, str]]:
    """One for each state or reason that is asked for, since an index serves one at a time."""
    if query.reasons:
        return [(_SELECT_ENDED, f"reason = '{reason}'") for reason in set(query.reasons)]
    states = set(query.states)
    sources = [(_SELECT_ENDED, f"state = '{state}'") for state in states - OPEN_STATES]
    if not states:
        sources.append((_SELECT_ENDED, "true"))
    if not states or states & OPEN_STATES:
        sources.append((_SELECT_OPEN, "true"))
    if not states or ExecutionState.CREATED in states:
        sources.append((_SELECT_FUTURES, "true"))
    return sources


def _add_query(where: Filter, query: ExecutionQuery) -> None:
    add_selector(where, Selector(query.schedule_id, query.behavior_id, query.entity_id))
    where.add(
        """schedule_id = ANY(ARRAY(
            SELECT schedule_id FROM agendas WHERE starts_with(schedule_id, {})))""",
        query.alert_id and agenda_prefix(query.alert_id),
    )
    where.add(
        f"schedule_id IN (SELECT schedule_id FROM schedules WHERE {has_text(query.search)})",
        query.search.casefold(),
    )
    where.add("state = ANY({})", query.states)
    where.add("trigger = {}", query.trigger)
    if query.start_time:
        where.add("execution_id >= {}", lowest_execution_id(query.start_time))
        where.add("due_time >= {}", query.start_time)
    if query.end_time:
        where.add("execution_id < {}", lowest_execution_id(query.end_time, milliseconds_later=1))
        where.add("due_time < {}", query.end_time)


async def first_ended_from(
    transaction: Transaction, schedule_id: str, time: datetime
) -> datetime | None:
    """The first due time from `time` on that has come, and whose execution has ended."""
    due_time: datetime | None = await transaction.fetchval(
        """SELECT due_time FROM ended_executions
        WHERE schedule_id = $1 AND execution_id >= $2
        AND trigger = 'SCHEDULED' AND due_time <= end_time ORDER BY execution_id LIMIT 1""",
        schedule_id,
        lowest_execution_id(time),
    )
    return due_time


async def recent(
    transaction: Transaction, schedule_ids: list[str], now: datetime, count: int
) -> dict[str, list[Execution]]:
    """Each schedule's latest ended executions whose time had come, without attempts or result."""
    found: list[Any] = await transaction.fetch(
        f"""SELECT recent.* FROM unnest($1::text[]) AS wanted(id), LATERAL (
            SELECT {BRIEF.replace("detail", "left(detail, 200) AS detail")}
            FROM ended_executions AS found
            WHERE schedule_id = wanted.id AND execution_id < $2
            AND NOT {CALLED_OFF}
            ORDER BY found.execution_id DESC LIMIT $3
        ) AS recent""",
        schedule_ids,
        lowest_execution_id(now, milliseconds_later=1),
        count,
    )
    by_schedule = defaultdict(list)
    for execution in ENDED.read_all(found):
        by_schedule[execution.schedule_id].append(execution)
    return by_schedule


async def summarize(
    transaction: Transaction, viewer: list[str] | None, hours: list[datetime]
) -> list[HourSummary]:
    """By due time. The first hour also has what was due before it, and skipped since."""
    summaries = [HourSummary(hour) for hour in hours]
    where = await access.visible(transaction, viewer)
    lows = where.parameter([lowest_execution_id(hour) for hour in hours])
    highs = where.parameter([lowest_execution_id(hour + _HOUR) for hour in hours])
    for state in (ExecutionState.SUCCEEDED, ExecutionState.FAILED, ExecutionState.SKIPPED):
        in_hour = ["execution_id >= hour.low AND execution_id < hour.high", f"state = '{state}'"]
        for place, *figures in await transaction.fetch(
            f"""SELECT place, {_FIGURES}
            FROM unnest({lows}::uuid[], {highs}::uuid[]) WITH ORDINALITY AS hour(low, high, place),
            LATERAL ({_latest_ended(where.where(in_hour))}) AS counted GROUP BY place""",
            *where.values,
        ):
            summaries[place - 1].add(state, *figures)

    where = await access.visible(transaction, viewer, "state = 'SKIPPED'")
    where.add("execution_id < {}", lowest_execution_id(hours[0]))
    for row in await transaction.fetch(
        f"""SELECT {_FIGURES} FROM ({_latest_ended(where.where())}) AS counted
        WHERE end_time >= {where.parameter(hours[0])} HAVING count(*) > 0""",
        *where.values,
    ):
        summaries[0].add(ExecutionState.SKIPPED, *row)
    return summaries


def _latest_ended(where: str) -> str:
    return f"""SELECT due_count, covers_until, lateness, end_time FROM ended_executions {where}
        ORDER BY execution_id DESC LIMIT {_MOST_COUNTED}"""
