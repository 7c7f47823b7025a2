"""What a round that begins before its time may take, and how it learns that it is in the way."""

from datetime import datetime
from typing import Any

from tocsin.store.transaction import Transaction


async def upcoming(
    transaction: Transaction, after: datetime, until: datetime, most: int
) -> dict[datetime, int]:
    """How many agendas wake at each time in the span, and at the first time past it."""
    return await transaction.fetch_dict(
        """SELECT wake_time, count(*) FROM (
            SELECT wake_time FROM agendas WHERE wake_time > $1 AND wake_time <= $2
            ORDER BY wake_time LIMIT $3
        ) AS soon GROUP BY wake_time
        UNION ALL (SELECT wake_time, 1 FROM agendas WHERE wake_time > $2 ORDER BY 1 LIMIT 1)""",
        after,
        until,
        most,
    )


async def idle_until(
    transaction: Transaction, time: datetime, most: int, most_bytes: int
) -> list[tuple[str, str]]:
    """The schedules with nothing to do before their future's time, and their behaviors.

    Those that are to be planned again are left out, since that passes over locks and does not wait.
    """
    found: list[Any] = await transaction.fetch(
        """SELECT schedule_id, behavior_id FROM (
            SELECT schedule_id, behavior_id,
                sum(octet_length(arguments)) OVER (ROWS UNBOUNDED PRECEDING) AS bytes_so_far
            FROM (
                SELECT schedule_id FROM agendas
                WHERE wake_time = $1 AND future_planned_time = $1 AND wait_cause IS NULL
                AND most_open = 0
                AND (SELECT true FROM replans WHERE schedule_id = agendas.schedule_id) IS NULL
                ORDER BY wake_time, last_execution_time NULLS FIRST LIMIT $2
            ) AS due, LATERAL (
                SELECT behavior_id, arguments FROM schedules
                WHERE schedule_id = due.schedule_id AND rules -> 'lock' IS NULL LIMIT 1
            ) AS spec
        ) AS idle WHERE bytes_so_far <= $3""",
        time,
        most,
        most_bytes,
    )
    return found


async def keep_rules_still(transaction: Transaction) -> None:
    """Whoever changes a hold, calendar or namespace then waits for this transaction, which sees it.

    It could not see that while it waited itself, or if its replica froze, so both are cut short.
    """
    await transaction.execute(
        """SET LOCAL lock_timeout = '20ms'; SET LOCAL idle_in_transaction_session_timeout = '1s';
        LOCK holds, calendars, namespaces IN SHARE MODE"""
    )


IN_THE_WAY = """EXISTS (
    SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
)"""
"""Whether any other transaction waits for a lock that this one has."""
