"""Renewing leases, and finding those that have lapsed. No statement waits for a lock."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from tocsin.domain.outcome import AttemptKey
from tocsin.store.rows import attempt_arrays
from tocsin.store.transaction import Transaction

_FREE = "FOR UPDATE SKIP LOCKED"
_IS_FREE = "execution_id = ANY(ARRAY(TABLE free))"


def _named(tail: str = "") -> str:
    """The running attempts among those in `$1` and `$2`, at one probe each.

    While the statistics say that the table is empty, a join would compare every pair. The state is
    hidden from the planner, which would read the whole index of running attempts.
    """
    return f"""unnest($1::uuid[], $2::integer[]) AS named(id, number), LATERAL (
        SELECT execution_id, attempt, schedule_id, lease_end FROM open_executions
        WHERE execution_id = id AND attempt = number AND state || '' = 'RUNNING' {tail} LIMIT 1
    ) AS running"""


async def renew(
    transaction: Transaction, attempts: Mapping[AttemptKey, bool], now: datetime, lease: timedelta
) -> dict[AttemptKey, datetime]:
    """The latest end of each lease that is still open. A locked or fresh one is left as it is.

    `attempts` says of each whether it is still running, as against ended and not yet on record.
    """
    due = "lease_end < $4::timestamptz + $3::interval * 0.9"
    running = await transaction.fetch(
        f"""WITH free AS (SELECT execution_id FROM {_named(f"AND {due} {_FREE}")}), renewed AS (
            UPDATE open_executions SET lease_end = $4 + $3,
                alive_time = CASE WHEN execution_id = ANY($5) THEN alive_time ELSE $4 END
            WHERE {_IS_FREE} RETURNING execution_id, attempt, lease_end
        ) SELECT execution_id::text, attempt, lease_end FROM {_named()}
        UNION ALL SELECT execution_id::text, attempt, lease_end FROM renewed ORDER BY lease_end""",
        *attempt_arrays(attempts),
        lease,
        now,
        [attempt.execution_id for attempt, alive in attempts.items() if not alive],
    )
    return {AttemptKey(execution_id, number): end for execution_id, number, end in running}


async def renew_by_heartbeat(
    transaction: Transaction, attempts: Collection[AttemptKey], now: datetime, lease: timedelta
) -> set[AttemptKey]:
    """Renews leases, never past their deadlines, and returns the attempts that may go on.

    A lease that is locked or fresh is left as it is, so frequent heartbeats write little. One that
    was made longer for an executor's absence is cut back, but not by a heartbeat that the
    executor sent just before it left.
    """
    due = """(lease_end < $4::timestamptz + $3::interval * 0.9 OR lease_end > deadline
        OR (lease_end > $4 + $3 * 1.1 AND alive_time < $4 - interval '1 second'))"""
    in_time = await transaction.fetch(
        f"""WITH free AS (SELECT execution_id FROM {_named(f"AND {due} {_FREE}")}), renewed AS (
            UPDATE open_executions SET lease_end = least($4 + $3, deadline), alive_time = $4
            WHERE {_IS_FREE}
        ) SELECT execution_id::text, attempt FROM {_named("AND $4 < deadline")}""",
        *attempt_arrays(attempts),
        lease,
        now,
    )
    return {AttemptKey(execution_id, number) for execution_id, number in in_time}


async def still_running(
    transaction: Transaction, attempts: Collection[AttemptKey]
) -> dict[AttemptKey, str]:
    """Those that are still running, each with the id of its schedule."""
    found = await transaction.fetch(
        f"SELECT execution_id::text, attempt, schedule_id FROM {_named()}",
        *attempt_arrays(attempts),
    )
    return {AttemptKey(id, number): schedule_id for id, number, schedule_id in found}


async def cut_to_deadline(transaction: Transaction, attempts: Collection[AttemptKey]) -> None:
    await transaction.execute(
        f"""WITH free AS (SELECT execution_id FROM {_named(_FREE)})
        UPDATE open_executions SET lease_end = least(lease_end, deadline) WHERE {_IS_FREE}""",
        *attempt_arrays(attempts),
    )


async def schedules_with_lapses(
    transaction: Transaction, since: datetime, now: datetime, limit: int
) -> dict[str, datetime]:
    """Each with the time of its earliest lapse in the span."""
    return await transaction.fetch_dict(
        """SELECT schedule_id, min(lease_end) FROM (
            SELECT schedule_id, lease_end FROM open_executions
            WHERE state = 'RUNNING' AND lease_end >= $1 AND lease_end < $2
            ORDER BY lease_end LIMIT $3
        ) AS lapsed GROUP BY schedule_id""",
        since,
        now,
        limit,
    )


async def lock_lapsed(
    transaction: Transaction, schedule_ids: list[str], now: datetime
) -> dict[str, datetime]:
    """When each lapsed, by execution. The lock makes a renewal come either before or too late."""
    # IS TRUE keeps the planner from reading all the past in the index of leases.
    return await transaction.fetch_dict(
        """SELECT execution_id::text, lease_end FROM open_executions
        WHERE schedule_id = ANY($1) AND state = 'RUNNING' AND (lease_end < $2) IS TRUE
        FOR UPDATE SKIP LOCKED""",
        schedule_ids,
        now,
    )
