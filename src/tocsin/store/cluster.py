"""What all replicas share: their identity, and counts of how things stand."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from tocsin.domain.agenda import ScheduleState
from tocsin.domain.gate import WaitCause
from tocsin.store.transaction import Filter, Transaction


class Identity(Struct, frozen=True):
    cluster_id: str
    signing_key: bytes


class Backlog(Struct, frozen=True):
    """What needs attention. It is read from small indexes, so it is cheap at any size."""

    waiting: dict[WaitCause, int]
    oldest_waiting_time: datetime | None
    oldest_unheld_time: datetime | None
    failing: int
    unreachable: list[tuple[str, str, int]]
    """Behavior, detail, and how many schedules wait for it."""


async def identity(transaction: Transaction) -> Identity:
    ((cluster_id, key),) = await transaction.fetch("SELECT cluster_id, signing_key FROM cluster")
    return Identity(cluster_id, key)


async def count_schedules(
    transaction: Transaction, viewer: list[str] | None
) -> dict[ScheduleState, int]:
    where = _visible(viewer)
    sql = f"SELECT state, count(*) FROM agendas {where.where()} GROUP BY state"
    return {ScheduleState(state): n for state, n in await transaction.fetch(sql, *where.values)}


async def count_running(transaction: Transaction, viewer: list[str] | None) -> int:
    where = _visible(viewer, "state = 'RUNNING'")
    sql = f"SELECT count(*) FROM open_executions {where.where()}"
    count: int = await transaction.fetchval(sql, *where.values)
    return count


async def backlog(transaction: Transaction, viewer: list[str] | None) -> Backlog:
    where = _visible(viewer)

    async def select(columns: str, condition: str, tail: str = "") -> list[Any]:
        sql = f"SELECT {columns} FROM agendas {where.where([condition])} {tail}"
        return await transaction.fetch(sql, *where.values)

    waiting = await select(
        "wait_cause, count(*), min(least(wait_since, future_planned_time))",
        "wait_cause IS NOT NULL",
        "GROUP BY 1",
    )
    ((undecided,),) = await select("min(wake_time)", "wake_time <= now()")
    ((failing,),) = await select("count(*)", "error_cause IS NOT NULL AND state <> 'DELETED'")
    unreachable = await select(
        "wait_behavior_id, max(last_error), count(*)",
        "wait_cause = 'UNREACHABLE' AND error_cause = 'UNREACHABLE'",
        "GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 100",
    )
    unheld = (since for cause, _, since in waiting if cause != WaitCause.HOLD)
    return Backlog(
        {WaitCause(cause): count for cause, count, _ in waiting},
        min(filter(None, [undecided, *(since for _, _, since in waiting)]), default=None),
        min(filter(None, [undecided, *unheld]), default=None),
        failing,
        [tuple(row) for row in unreachable],
    )


def _visible(viewer: list[str] | None, *conditions: str) -> Filter:
    where = Filter(*conditions)
    where.add_viewer(viewer)
    return where
