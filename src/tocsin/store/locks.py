"""Who holds the locks that users name, and who is first in the line for each."""

from collections.abc import Collection
from zlib import crc32

from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.locks import Locks
from tocsin.store import namespaces
from tocsin.store.transaction import Transaction

# PostgreSQL has room for only a few thousand advisory locks, so the names share these.
_BUCKETS = 64
_BUCKET_CLASS = 0x6C6F636B

LINE_ORDER = "wait_lock, wait_since, last_execution_time NULLS FIRST, schedule_id"
# It matches the condition of `a_lock_has_one_holder`, and of no other index.
_HELD = "FROM open_executions WHERE state || '' = 'RUNNING' AND lock <> ''"
_FIRST = f"""SELECT wait_lock, wait_since, last_execution_time, schedule_id, wait_cause
    FROM agendas WHERE wait_lock {{}} ORDER BY {LINE_ORDER} LIMIT 1"""

NEXT_IN_LINE = f"""WITH RECURSIVE line AS (
        ({_FIRST.format("IS NOT NULL")}) UNION ALL
        SELECT following.* FROM line, LATERAL ({_FIRST.format("> line.wait_lock")}) AS following
    ) SELECT schedule_id FROM line
    WHERE wait_cause = 'LOCK' AND (SELECT true {_HELD} AND lock = line.wait_lock) IS NULL"""
"""The schedules that wait only for a lock that is free, at two index probes for each line."""


async def reserve(transaction: Transaction, names: Collection[str]) -> Locks:
    """No other round starts an attempt with one of these locks, or joins its line, until commit.

    Every round takes its buckets in the same order, and after all else that it waits for.
    """
    await transaction.execute(
        "SELECT pg_advisory_xact_lock($1, bucket) FROM unnest($2::integer[]) AS bucket",
        _BUCKET_CLASS,
        sorted({crc32(name.encode()) % _BUCKETS for name in names}),
    )
    return await read(transaction, names)


async def read(transaction: Transaction, names: Collection[str]) -> Locks:
    locks = Locks()
    for name, holder, since, last_run, schedule_id in await transaction.fetch(
        f"""SELECT name, holder.id, wait_since, last_execution_time, schedule_id
        FROM unnest($1::text[]) AS name
        LEFT JOIN LATERAL (
            SELECT execution_id::text AS id {_HELD} AND lock = name LIMIT 1
        ) AS holder ON true
        LEFT JOIN LATERAL ({_FIRST.format("= name")}) AS first ON true
        WHERE holder.id IS NOT NULL OR schedule_id IS NOT NULL""",
        list(names),
    ):
        if holder:
            locks.holders[name] = holder
        if schedule_id:
            locks.first[name] = since, last_run or FIRST_TIME, schedule_id
    return locks


async def out_of_reach(transaction: Transaction, names: list[str], viewer: list[str]) -> set[str]:
    """Those locks of no namespace that schedules have, and none that the viewer may edit."""
    using = """SELECT FROM schedules WHERE rules ->> 'lock' = name AND delete_time IS NULL
        AND rules ->> 'lock_prefix' IS NULL"""
    found = await transaction.fetch_column(
        f"""SELECT name FROM unnest($1::text[]) AS name WHERE EXISTS ({using}) AND NOT EXISTS (
            {using} AND EXISTS (
                SELECT FROM schedule_grants WHERE schedule_id = schedules.schedule_id
                AND principal = ANY($2) AND level <> 'READ'
            )
        )""",
        names,
        viewer,
    )
    return set(found)


async def make_local(transaction: Transaction, namespace_id: str) -> None:
    """Moves the locks of what a new namespace takes in, with their holders and their lines."""
    inside = namespaces.within("schedule_id", "$1::text")
    moved = "NOT starts_with({0}, $1 || '/') AND {0} <> ''"
    for sql in (
        f"SELECT FROM agendas WHERE {inside} ORDER BY schedule_id FOR NO KEY UPDATE",
        f"""UPDATE schedules
        SET rules = rules::jsonb || jsonb_build_object('lock_prefix', $1 || '/')
        WHERE {inside} AND rules ->> 'lock' IS NOT NULL""",
        f"""UPDATE agendas SET wait_lock = $1 || '/' || wait_lock
        WHERE {inside} AND {moved.format("wait_lock")}""",
        f"""UPDATE open_executions AS own SET lock = $1 || '/' || lock
        WHERE {inside} AND {moved.format("lock")}
        AND NOT EXISTS (SELECT {_HELD} AND lock = $1 || '/' || own.lock)""",
    ):
        await transaction.execute(sql, namespace_id)
