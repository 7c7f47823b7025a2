"""Recording jumps of the database's clock, and moving the stored times that a step displaces."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import msgspec

from tocsin.domain.clock_jumps import Jump, moved
from tocsin.domain.gate import RecentStarts
from tocsin.store import behaviors, holds, replans, workers
from tocsin.store.clock import CLOCK_LOCK
from tocsin.store.rows import OPEN
from tocsin.store.transaction import Transaction

_BATCH = 2000


async def take_turn(transaction: Transaction) -> bool:
    """False while another replica is at it."""
    return bool(await transaction.fetchval("SELECT true FROM clock FOR UPDATE SKIP LOCKED"))


async def latest_time(transaction: Transaction) -> datetime:
    time: datetime = await transaction.fetchval("SELECT latest_time FROM clock")
    return time


async def latest_written(transaction: Transaction, now: datetime) -> datetime:
    """The latest time by which a replica has written since the last step, or else `now`.

    A replica that starts during a step goes on from `latest_time`, and so lags behind its peers.
    """
    time: datetime = await transaction.fetchval(
        f"""SELECT greatest($1, max(time)) FROM (
            SELECT time FROM event_batches WHERE position > (
                SELECT coalesce(max(event_position), 0) FROM clock_jumps WHERE observed
            ) ORDER BY position DESC LIMIT {_BATCH}
        ) AS recent WHERE time < $1::timestamptz + '1 minute'""",
        now,
    )
    return time


async def note_time(transaction: Transaction, now: datetime) -> None:
    await transaction.execute("UPDATE clock SET latest_time = $1", now)


async def latest_first(transaction: Transaction) -> list[Jump]:
    sql = "SELECT time, size, observed FROM clock_jumps ORDER BY number DESC"
    return await transaction.fetch_as(Jump, sql)


async def steps_after(transaction: Transaction, number: int) -> dict[int, Jump]:
    found = await transaction.fetch(
        "SELECT number, time, size FROM clock_jumps WHERE observed AND number > $1 ORDER BY number",
        number,
    )
    return {number: Jump(time, size, observed=True) for number, time, size in found}


async def add(transaction: Transaction, jump: Jump) -> None:
    await transaction.execute(
        """INSERT INTO clock_jumps (time, size, observed, event_position)
        SELECT $1, $2, $3, position FROM event_positions""",
        jump.time,
        jump.size,
        jump.observed,
    )


async def exclude_writers(transaction: Transaction) -> None:
    """Afterwards no transaction is under way that could still write by the time before the step.

    It waits long enough for a busy machine's to end, and less long than those behind it will wait.
    """
    await transaction.execute(
        f"SET LOCAL lock_timeout = '1500ms'; SELECT pg_advisory_xact_lock({CLOCK_LOCK})"
    )


async def add_step(transaction: Transaction, step: Jump) -> None:
    """Call `exclude_writers` first."""
    await add(transaction, step)
    await transaction.execute(
        "UPDATE clock SET latest_time = $1, stepped = stepped + $2", step.time, step.size
    )
    await _move_open_executions(transaction, step.size)
    await _move_recent_starts(transaction, step.size)
    await workers.move_times(transaction, step.size)
    await holds.move_times(transaction, step.size)
    await transaction.execute(
        """UPDATE agendas SET wake_time = $1, wait_since = wait_since + $2
        WHERE wake_time IS DISTINCT FROM future_planned_time OR wait_cause IS NOT NULL""",
        step.time,
        step.size,
    )
    if step.size < timedelta(0):
        # Or a schedule could not become stale until the clock had reached these times again.
        await transaction.execute(
            """UPDATE agendas SET active_time = least(active_time, $1), last_success_time =
                CASE WHEN last_success_time > $1 THEN $1 ELSE last_success_time END
            WHERE greatest(active_time, last_success_time) > $1""",
            step.time,
        )
        await transaction.execute(
            """UPDATE agendas SET overdue_until = greatest(overdue_until, $1)
            WHERE future_due_time <= $1""",
            step.time - step.size,
        )
    await replans.add(transaction, step)


async def _move_open_executions(transaction: Transaction, step: timedelta) -> None:
    after = "00000000-0000-0000-0000-000000000000"
    while found := await transaction.fetch(
        f"""SELECT {OPEN.select} FROM open_executions WHERE execution_id > $1
        ORDER BY open_executions.execution_id LIMIT {_BATCH}""",
        after,
    ):
        executions = []
        for row in found:
            # Dispatch reports a row that cannot be read. It must not hold up the others here.
            with suppress(ValueError, msgspec.DecodeError):
                executions.append(moved(OPEN.read(dict(row)), step))
        await transaction.write(OPEN.upsert("open_executions"), OPEN.rows(executions))
        after = found[-1]["execution_id"]


async def _move_recent_starts(transaction: Transaction, step: timedelta) -> None:
    found: list[Any] = await transaction.fetch(
        "SELECT behavior_id, recent_starts FROM behaviors WHERE recent_starts::text <> '[]'"
    )
    decode = msgspec.json.Decoder(RecentStarts).decode
    await behaviors.put_recent_starts(
        transaction,
        {name: tuple((time + step, n) for time, n in decode(starts)) for name, starts in found},
    )
