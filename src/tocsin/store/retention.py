"""Removing what is older than a cutoff. Each step does one small batch and says if more is left."""

from datetime import datetime

from tocsin.domain.execution import lowest_execution_id
from tocsin.store.rows import CALLED_OFF, CANCELLED_AHEAD
from tocsin.store.transaction import Transaction

_KEPT_PER_SCHEDULE = 10
_KEPT_JUMPS = 1000
_BATCH = 1000
_LOCK = int.from_bytes(b"tocsinR")


async def take_turn(transaction: Transaction) -> bool:
    """False while another replica is at it."""
    return bool(await transaction.fetchval("SELECT pg_try_advisory_xact_lock($1)", _LOCK))


async def expire_executions(transaction: Transaction, cutoff: datetime) -> bool:
    """Visits each schedule as one of its executions passes the cutoff.

    So the old executions that are kept are not looked at again and again. Futures that were
    cancelled ahead of their time are never among those, unless a user skipped that very run.
    """
    # A follower that has yet to read of an execution's end will need its result.
    unread = await transaction.fetchval(
        """SELECT min(time) FROM (
            SELECT time FROM event_batches WHERE position > (SELECT min(position) FROM followers)
            ORDER BY position LIMIT $1
        ) AS front""",
        _BATCH,
    )
    cutoff = min(cutoff, unread or cutoff)
    oldest = "ORDER BY end_time FETCH FIRST ($2::integer) ROWS WITH TIES"
    from_each_index = " UNION ALL ".join(
        f"""(SELECT execution_id, schedule_id, end_time, {CALLED_OFF} AS called_off
        FROM ended_executions WHERE {part}
        AND end_time > (SELECT retention_time FROM cluster) AND end_time < $1 {oldest})"""
        for part in (CANCELLED_AHEAD, f"NOT {CANCELLED_AHEAD}")
    )
    ((schedule_ids, reached, count),) = await transaction.fetch(
        f"""WITH passed AS (
            {from_each_index} {oldest}
        ), removed AS (
            DELETE FROM ended_executions
            WHERE execution_id = ANY(ARRAY(SELECT execution_id FROM passed WHERE called_off))
        ) SELECT array_agg(DISTINCT schedule_id), max(end_time), count(*) FROM passed""",
        cutoff,
        _BATCH,
    )
    if not count:
        return False
    await transaction.execute(
        """DELETE FROM ended_executions WHERE execution_id = ANY(ARRAY(
            SELECT expired.execution_id FROM unnest($1::text[]) AS visited(id),
            LATERAL (
                SELECT execution_id FROM ended_executions
                WHERE schedule_id = visited.id AND due_time <= greatest(end_time, $3)
                ORDER BY execution_id DESC OFFSET $2 - 1 LIMIT 1
            ) AS oldest_kept,
            LATERAL (
                SELECT execution_id FROM ended_executions
                WHERE schedule_id = visited.id AND end_time <= $3
                AND execution_id < least(oldest_kept.execution_id, $4) OFFSET 0
            ) AS expired
        ))""",
        schedule_ids,
        _KEPT_PER_SCHEDULE,
        reached,
        lowest_execution_id(reached, milliseconds_later=1),
    )
    await transaction.execute("UPDATE cluster SET retention_time = $1", reached)
    return bool(count >= _BATCH)


async def expire_transitions(transaction: Transaction, cutoff: datetime) -> bool:
    """As one passes the cutoff, those before it go. So a schedule's state since then is known."""
    ((reached, count),) = await transaction.fetch(
        """WITH passed AS (
            SELECT schedule_id, time FROM transitions
            WHERE time > (SELECT transition_retention_time FROM cluster) AND time < $1
            ORDER BY time FETCH FIRST ($2::integer) ROWS WITH TIES
        ), removed AS (
            DELETE FROM transitions
            USING (SELECT schedule_id, max(time) AS time FROM passed GROUP BY 1) AS kept
            WHERE transitions.schedule_id = kept.schedule_id AND transitions.time < kept.time
        ) SELECT max(time), count(*) FROM passed""",
        cutoff,
        _BATCH,
    )
    if count:
        await transaction.execute("UPDATE cluster SET transition_retention_time = $1", reached)
    return bool(count >= _BATCH)


async def expire_audit_records(transaction: Transaction, cutoff: datetime) -> bool:
    """A record holds the definition that the events before it need, so it outlasts those."""
    removed = await transaction.fetch(
        """DELETE FROM audit_records WHERE record_id = ANY(ARRAY(
            SELECT record_id FROM audit_records WHERE time < $1 ORDER BY time LIMIT $2
        )) RETURNING true""",
        await _before_events(transaction, cutoff),
        _BATCH,
    )
    return bool(removed)


async def _before_events(transaction: Transaction, cutoff: datetime) -> datetime:
    oldest = await transaction.fetchval("SELECT time FROM event_batches ORDER BY position LIMIT 1")
    return min(cutoff, oldest or cutoff)


async def expire_deleted_schedules(transaction: Transaction, cutoff: datetime) -> bool:
    """Their last executions go too, and with them the id's grants."""
    # Their events and revisions go first, or whoever takes the id next could read them.
    cutoff = await _before_events(transaction, cutoff)
    schedule_ids = await transaction.fetch_column(
        """SELECT schedule_id FROM schedules JOIN agendas USING (schedule_id)
        WHERE delete_time < $1 AND state IN ('DELETED', 'UNLISTED')
        AND NOT EXISTS (SELECT FROM open_executions WHERE schedule_id = schedules.schedule_id)
        AND NOT EXISTS (
            SELECT FROM audit_records WHERE resource_id = schedules.schedule_id AND revision > 0
        )
        ORDER BY delete_time LIMIT $2 FOR UPDATE OF agendas, schedules SKIP LOCKED""",
        cutoff,
        _BATCH // _KEPT_PER_SCHEDULE,
    )
    if not schedule_ids:
        return False
    removed = await transaction.fetch(
        """DELETE FROM ended_executions WHERE execution_id = ANY(ARRAY(
            SELECT execution_id FROM ended_executions
            WHERE schedule_id = ANY($1) AND end_time < $2 LIMIT $3
        )) RETURNING true""",
        schedule_ids,
        cutoff,
        _BATCH,
    )
    removed += await transaction.fetch(
        """DELETE FROM agendas WHERE schedule_id = ANY($1)
        AND NOT EXISTS (SELECT FROM ended_executions WHERE schedule_id = agendas.schedule_id)
        RETURNING true""",
        schedule_ids,
    )
    return bool(removed)


async def expire_events(transaction: Transaction, cutoff: datetime) -> bool:
    """Only from the front, so that what is left has no gap, and only what every follower has read.

    Those from before a jump of the clock are older than the jump, whatever time they bear.
    """
    removed = await transaction.fetch(
        """DELETE FROM event_batches WHERE position = ANY(ARRAY(
            SELECT position FROM (
                SELECT position, max(time) OVER (ORDER BY position) AS latest_so_far
                FROM event_batches WHERE position <= ALL(SELECT position FROM followers)
                ORDER BY position LIMIT 100
            ) AS front WHERE latest_so_far < $1
            OR position <= (SELECT max(event_position) FROM clock_jumps WHERE time < $1)
        )) RETURNING true""",
        cutoff,
    )
    return bool(removed)


async def expire_requests(transaction: Transaction, cutoff: datetime) -> bool:
    removed = await transaction.fetch(
        """DELETE FROM requests WHERE request_key = ANY(ARRAY(
            SELECT request_key FROM requests WHERE time < $1 LIMIT $2
        )) RETURNING true""",
        cutoff,
        _BATCH,
    )
    return bool(removed)


async def expire_clock_jumps(transaction: Transaction, cutoff: datetime) -> bool:
    """The latest stay, since a correction may undo a jump however old it is."""
    await transaction.execute(
        """DELETE FROM clock_jumps
        WHERE number < (SELECT max(number) FROM clock_jumps WHERE time < $1) - $2""",
        cutoff,
        _KEPT_JUMPS,
    )
    return False


async def start_over(transaction: Transaction, now: datetime) -> None:
    """After a correction of the clock, new records would lie behind what has been looked at."""
    for column in ("retention_time", "transition_retention_time"):
        await transaction.execute(f"UPDATE cluster SET {column} = 'epoch' WHERE {column} > $1", now)


STEPS = (
    expire_executions,
    expire_transitions,
    expire_events,
    expire_audit_records,
    expire_deleted_schedules,
    expire_requests,
    expire_clock_jumps,
)
