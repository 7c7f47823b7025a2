"""The statements behind executors' heartbeats. None of them waits for a lock."""

from collections.abc import Collection
from datetime import datetime, timedelta

from tocsin.domain.outcome import AttemptKey
from tocsin.store.leases import NAMED
from tocsin.store.transaction import Transaction


async def renew(
    transaction: Transaction, attempts: Collection[AttemptKey], now: datetime, lease: timedelta
) -> set[AttemptKey]:
    """Renews leases, never past their deadlines, and returns the attempts that may go on.

    A lease that is locked or fresh is left as it is, so frequent heartbeats write little. One that
    was made longer for an executor's absence is cut back, but not by a heartbeat that the
    executor sent just before it left.
    """
    in_time = await transaction.fetch(
        f"""WITH free AS (
            SELECT execution_id FROM {NAMED}
            AND (lease_end < $4::timestamptz + $3::interval * 0.9 OR lease_end > deadline
                OR (lease_end > $4 + $3 * 1.1 AND alive_time < $4 - interval '1 second'))
            FOR UPDATE OF open_executions SKIP LOCKED
        ), renewed AS (
            UPDATE open_executions SET lease_end = least($4 + $3, deadline), alive_time = $4
            FROM free WHERE open_executions.execution_id = free.execution_id
        ) SELECT execution_id::text, attempt FROM {NAMED} AND $4 < deadline""",
        [attempt.execution_id for attempt in attempts],
        [attempt.number for attempt in attempts],
        lease,
        now,
    )
    return {AttemptKey(execution_id, number) for execution_id, number in in_time}


async def running(
    transaction: Transaction, attempts: Collection[AttemptKey]
) -> dict[AttemptKey, str]:
    """Those that are still running, each with the id of its schedule."""
    found = await transaction.fetch(
        f"SELECT execution_id::text, attempt, schedule_id FROM {NAMED}",
        [attempt.execution_id for attempt in attempts],
        [attempt.number for attempt in attempts],
    )
    return {AttemptKey(row[0], row[1]): row[2] for row in found}
