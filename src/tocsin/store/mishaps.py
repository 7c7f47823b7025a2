"""Counting the runs that failed or were missed."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.execution import Execution
from tocsin.store import access
from tocsin.store.rows import BRIEF, ENDED
from tocsin.store.transaction import Transaction

_MOST_COUNTED = 1_000_000
_IS_MISHAP = "state IN ('FAILED', 'SKIPPED') AND reason <> 'EXCLUDED'"
_OWNER = "CASE WHEN origin = 'INVOCATION' THEN '' ELSE schedule_id END"


class MishapGroup(Struct, frozen=True):
    latest: Execution
    count: int


class Mishaps(Struct, frozen=True):
    groups: list[MishapGroup] = []
    failed: int = 0
    skipped: int = 0
    group_count: int = 0
    truncated: bool = False


async def since(
    transaction: Transaction, viewer: list[str] | None, start: datetime, most_groups: int
) -> Mishaps:
    """By end time: the record of a long outage is due before the day in which it ended."""
    where = await access.visible(transaction, viewer, _IS_MISHAP)
    where.add("end_time >= {}", start)
    found: list[Any] = await transaction.fetch(
        f"""WITH groups AS (
            SELECT owner, behavior_id AS behavior, state AS outcome, reason AS cause,
                sum(due_count)::bigint AS runs, count(*) AS records, max(end_time) AS last_end
            FROM (
                SELECT {_OWNER} AS owner, behavior_id, state, reason, due_count, end_time
                FROM ended_executions {where.where()} ORDER BY end_time DESC LIMIT {_MOST_COUNTED}
            ) AS counted GROUP BY 1, 2, 3, 4
        ), totals AS (
            SELECT coalesce(sum(runs) FILTER (WHERE outcome = 'FAILED'), 0)::bigint AS failed,
                coalesce(sum(runs) FILTER (WHERE outcome = 'SKIPPED'), 0)::bigint AS skipped,
                count(*) AS group_count, sum(records) = {_MOST_COUNTED} AS truncated FROM groups
        ) SELECT totals.*, runs, latest.* FROM totals, (
            TABLE groups ORDER BY runs, last_end DESC, owner LIMIT {where.parameter(most_groups)}
        ) AS shown, LATERAL (
            SELECT {BRIEF} FROM ended_executions {where.where()} AND end_time = last_end
            AND ({_OWNER}, behavior_id, state, reason) = (owner, behavior, outcome, cause)
            ORDER BY due_time DESC LIMIT 1
        ) AS latest ORDER BY runs, last_end DESC, owner""",
        *where.values,
    )
    groups = [MishapGroup(ENDED.read(row), row["runs"]) for row in found]
    return replace(msgspec.convert(dict(found[0]) if found else {}, Mishaps), groups=groups)
