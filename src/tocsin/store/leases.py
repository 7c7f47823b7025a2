"""Renewing leases, and finding those that have lapsed. Every statement names its attempt."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any

from tocsin.domain.outcome import AttemptKey
from tocsin.store.transaction import Transaction

# The state is hidden from the planner, which would read the whole index of running attempts.
NAMED = """open_executions JOIN unnest($1::uuid[], $2::integer[]) AS named(execution_id, attempt)
    USING (execution_id, attempt) WHERE state || '' = 'RUNNING'"""


async def renew(
    transaction: Transaction, attempts: Mapping[AttemptKey, bool], now: datetime, lease: timedelta
) -> dict[AttemptKey, datetime]:
    """The latest end of each lease that is still open. A locked or fresh one is left as it is.

    `attempts` says of each whether it is still running, as against ended and not yet on record.
    """
    running = await transaction.fetch(
        f"""WITH free AS (
            SELECT execution_id FROM {NAMED}
            AND lease_end < $4::timestamptz + $3::interval * 0.9
            FOR UPDATE OF open_executions SKIP LOCKED
        ), renewed AS (
            UPDATE open_executions SET lease_end = $4 + $3,
                alive_time = CASE WHEN free.execution_id = ANY($5) THEN alive_time ELSE $4 END
            FROM free WHERE open_executions.execution_id = free.execution_id
            RETURNING free.execution_id, attempt, lease_end
        ) SELECT execution_id::text, attempt, lease_end FROM {NAMED}
        UNION ALL SELECT execution_id::text, attempt, lease_end FROM renewed ORDER BY lease_end""",
        [attempt.execution_id for attempt in attempts],
        [attempt.number for attempt in attempts],
        lease,
        now,
        [attempt.execution_id for attempt, alive in attempts.items() if not alive],
    )
    return {AttemptKey(execution_id, number): end for execution_id, number, end in running}


async def cut_to_deadline(transaction: Transaction, attempts: Collection[AttemptKey]) -> None:
    await transaction.execute(
        f"""WITH free AS (
            SELECT execution_id FROM {NAMED} FOR UPDATE OF open_executions SKIP LOCKED
        ) UPDATE open_executions SET lease_end = least(lease_end, deadline)
        FROM free WHERE open_executions.execution_id = free.execution_id""",
        [attempt.execution_id for attempt in attempts],
        [attempt.number for attempt in attempts],
    )


async def schedules_with_lapses(transaction: Transaction, now: datetime, limit: int) -> set[str]:
    found = await transaction.fetch(
        """SELECT schedule_id FROM open_executions
        WHERE state = 'RUNNING' AND lease_end < $1 LIMIT $2""",
        now,
        limit,
    )
    return {row[0] for row in found}


async def lock_lapsed(
    transaction: Transaction, schedule_ids: list[str], now: datetime
) -> dict[str, datetime]:
    """When each lapsed, by execution. The lock makes a renewal come either before or too late."""
    found: list[Any] = await transaction.fetch(
        """SELECT execution_id::text, lease_end FROM open_executions
        WHERE schedule_id = ANY($1) AND state = 'RUNNING' AND lease_end < $2
        FOR UPDATE SKIP LOCKED""",
        schedule_ids,
        now,
    )
    return dict(found)
