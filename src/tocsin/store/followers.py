"""Where each follower of the event log stands."""

from datetime import datetime
from typing import NamedTuple

from tocsin.store.transaction import Transaction


class FollowerCursor(NamedTuple):
    position: int
    wake_time: datetime
    head: int
    """The latest position in the log."""


async def start(transaction: Transaction, name: str) -> int:
    """Starts it at the head of the log, or wakes it. It waits for this transaction to end.

    Returns the head.
    """
    transaction.hint.followers = True
    await transaction.execute(
        """INSERT INTO followers (name, position, wake_time)
        SELECT $1, position, 'epoch' FROM event_positions
        ON CONFLICT (name) DO UPDATE SET wake_time = excluded.wake_time""",
        name,
    )
    head: int = await transaction.fetchval("SELECT position FROM event_positions")
    return head


async def stop(transaction: Transaction, name: str) -> None:
    await transaction.execute("DELETE FROM followers WHERE name = $1", name)


async def is_started(transaction: Transaction, name: str) -> bool:
    return bool(await transaction.fetchval("SELECT true FROM followers WHERE name = $1", name))


async def lock(transaction: Transaction, name: str) -> FollowerCursor | None:
    """None if it is stopped, or another transaction has it."""
    row = await transaction.fetchrow(
        """SELECT position, wake_time, (SELECT position FROM event_positions) AS head
        FROM followers WHERE name = $1 FOR UPDATE SKIP LOCKED""",
        name,
    )
    return None if row is None else FollowerCursor(**row)


async def advance(transaction: Transaction, name: str, position: int, wake_time: datetime) -> None:
    sql = "UPDATE followers SET position = $2, wake_time = $3 WHERE name = $1"
    await transaction.execute(sql, name, position, wake_time)
