"""What all replicas share: their identity, and counts of how things stand."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from tocsin.domain.agenda import ScheduleState
from tocsin.domain.gate import WaitCause
from tocsin.store import access
from tocsin.store.schedules import LISTED, NEEDS_ATTENTION
from tocsin.store.transaction import Transaction


class Identity(Struct, frozen=True):
    cluster_id: str
    signing_key: bytes


class Unreached(Struct, frozen=True):
    """An executor that schedules could not reach when they last tried."""

    behavior_id: str
    detail: str
    waiting_schedules: int
    failing_schedules: int


class Backlog(Struct, frozen=True):
    """What needs attention. It is read from small indexes, so it is cheap at any size."""

    waiting: dict[WaitCause, int]
    oldest_waiting_time: datetime | None
    oldest_unheld_time: datetime | None
    failing: int


class BehaviorHealth(Struct, frozen=True):
    schedules: int
    failing_schedules: int
    waiting_schedules: int
    last_success_time: datetime | None
    running_executions: int
    present_workers: int
    gone_workers: int
    reachable: bool | None = None
    detail: str = ""


async def identity(transaction: Transaction) -> Identity:
    return (await transaction.fetch_as(Identity, "SELECT cluster_id, signing_key FROM cluster"))[0]


async def count_schedules(
    transaction: Transaction, viewer: list[str] | None
) -> dict[ScheduleState, int]:
    """From the two indexes that let it pass over deleted schedules, which may be most."""
    where = await access.visible(transaction, viewer)
    others = "state IN ('RETRY', 'DEACTIVATED', 'FINISHED')"
    found = await transaction.fetch(
        f"""SELECT 'ACTIVE', count(*) FROM schedules {where.where([LISTED])}
        UNION ALL SELECT state, count(*) FROM agendas {where.where([others])} GROUP BY state""",
        *where.values,
    )
    counts = {ScheduleState(state): count for state, count in found}
    listed = counts.pop(ScheduleState.ACTIVE)
    return {ScheduleState.ACTIVE: listed - sum(counts.values()), **counts}


async def count_running(transaction: Transaction, viewer: list[str] | None) -> int:
    where = await access.visible(transaction, viewer, "state = 'RUNNING'")
    sql = f"SELECT count(*) FROM open_executions {where.where()}"
    return int(await transaction.fetchval(sql, *where.values))


async def backlog(transaction: Transaction, viewer: list[str] | None) -> Backlog:
    where = await access.visible(transaction, viewer)

    async def select(columns: str, condition: str, tail: str = "") -> list[Any]:
        sql = f"SELECT {columns} FROM agendas {where.where([condition])} {tail}"
        return await transaction.fetch(sql, *where.values)

    waiting = await select(
        "wait_cause, count(*), min(least(wait_since, future_planned_time))",
        "wait_cause IS NOT NULL",
        "GROUP BY 1",
    )
    ((undecided,),) = await select("min(wake_time)", "wake_time <= now()")
    ((failing,),) = await select("count(*)", NEEDS_ATTENTION)
    unheld = (since for cause, _, since in waiting if cause != WaitCause.HOLD)
    return Backlog(
        {WaitCause(cause): count for cause, count, _ in waiting},
        min(filter(None, [undecided, *(since for _, _, since in waiting)]), default=None),
        min(filter(None, [undecided, *unheld]), default=None),
        failing,
    )


async def unreached(
    transaction: Transaction, viewer: list[str] | None, workers_since: datetime
) -> list[Unreached]:
    """Those with the most waiting first. Workers that were seen since that time are back.

    A schedule that has finished counts for a day, since it will never try again.
    """
    where = await access.visible(transaction, viewer, "error_cause = 'UNREACHABLE'")
    return await transaction.fetch_as(
        Unreached,
        f"""SELECT behavior_id, max(last_error) AS detail,
            count(*) FILTER (WHERE wait_cause = 'UNREACHABLE') AS waiting_schedules,
            count(*) AS failing_schedules
        FROM agendas JOIN schedules AS wanting USING (schedule_id) {where.where()}
        AND (wait_cause = 'UNREACHABLE' OR (state = 'RETRY' OR state = 'FINISHED' AND EXISTS (
            SELECT FROM ended_executions
            WHERE schedule_id = wanting.schedule_id AND end_time > now() - interval '1 day'
        )) AND NOT EXISTS (
            SELECT FROM workers WHERE behavior_id = wanting.behavior_id
            AND entity_id IN ('', wanting.entity_id)
            AND seen_time > {where.parameter(workers_since)}
        )) GROUP BY 1 ORDER BY 3 DESC, 4 DESC, 1 LIMIT 100""",
        *where.values,
    )


async def behavior_counts(
    transaction: Transaction, behavior_ids: list[str], viewer: list[str] | None, since: datetime
) -> dict[str, BehaviorHealth]:
    """Workers that were not seen since that time are gone."""
    where = await access.visible(transaction, viewer, "behavior_id = wanted.id")
    seen = where.parameter(since)
    found = await transaction.fetch(
        f"""SELECT * FROM unnest({where.parameter(behavior_ids)}::text[]) AS wanted(id), LATERAL (
            SELECT count(*) AS schedules, count(wait_cause) AS waiting_schedules,
                count(*) FILTER (WHERE {NEEDS_ATTENTION}) AS failing_schedules,
                max(last_success_time) AS last_success_time
            FROM agendas JOIN schedules USING (schedule_id) {where.where([LISTED])}
        ) AS of_schedules, LATERAL (
            SELECT count(*) AS running_executions
            FROM open_executions {where.where(["state = 'RUNNING'"])}
        ) AS of_executions, LATERAL (
            SELECT count(*) FILTER (WHERE time > {seen}) AS present_workers,
                count(*) FILTER (WHERE time <= {seen}) AS gone_workers
            FROM (
                SELECT max(seen_time) AS time FROM workers WHERE behavior_id = wanted.id
                GROUP BY worker_id, principal
            ) AS each_worker
        ) AS of_workers""",
        *where.values,
    )
    return {row["id"]: msgspec.convert(dict(row), BehaviorHealth) for row in found}
