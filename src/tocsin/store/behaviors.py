"""Behaviors, and the counts that their limits are held against."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

import msgspec
import structlog

from tocsin.domain.behavior import Behavior, StoredBehavior
from tocsin.domain.gate import RecentStarts
from tocsin.store import access, namespaces, rows
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Columns, RowLock, Transaction

log = structlog.get_logger()


# Each round reads every behavior that has runs waiting, so a smaller cache would never hit.
MOST_CACHED = 16_384

_SELECT = f"""SELECT behavior_id, definition, sealed_secrets, create_time, update_time,
    CASE WHEN confined THEN coalesce((
        SELECT allowed_hosts FROM namespaces WHERE namespace_id = {namespaces.id_of("behavior_id")}
    ), '{{}}') END FROM behaviors"""


@merged("behavior_ids")
async def read(
    transaction: Transaction, behavior_ids: Collection[str], lock: RowLock = ""
) -> dict[str, StoredBehavior]:
    """FOR KEY SHARE keeps them from being replaced or deleted, and does not hold up dispatch."""
    if not behavior_ids:
        return {}
    found = await transaction.fetch(
        f"{_SELECT} WHERE behavior_id = ANY($1) ORDER BY behavior_id {lock}", list(behavior_ids)
    )
    return {stored.behavior.behavior_id: stored for stored in _readable(found)}


async def page(
    transaction: Transaction, viewer: list[str] | None, after: str, limit: int
) -> list[StoredBehavior]:
    where = await access.visible(transaction, viewer, kind="behavior")
    where.add("behavior_id > {}", after)
    sql = f"{_SELECT} {where.page('behavior_id', limit)}"
    return _readable(await transaction.fetch(sql, *where.values))


async def with_a_query(transaction: Transaction) -> list[StoredBehavior]:
    """Locks the webhooks whose URL has one."""
    return _readable(
        await transaction.fetch(
            f"""{_SELECT} WHERE definition::text ~ '"url": ?"[^"]*[?]'
            ORDER BY behavior_id FOR NO KEY UPDATE"""
        )
    )


async def put(transaction: Transaction, stored: StoredBehavior) -> None:
    await transaction.execute(
        """INSERT INTO behaviors
        (behavior_id, definition, sealed_secrets, create_time, update_time, confined)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (behavior_id) DO UPDATE
        SET definition = $2, sealed_secrets = $3, update_time = $5, confined = $6""",
        stored.behavior.behavior_id,
        rows.to_json(stored.behavior),
        stored.sealed_secrets,
        stored.create_time,
        stored.update_time,
        stored.allowed_hosts is not None,
    )
    transaction.hint.wake_by(stored.update_time)


async def delete(transaction: Transaction, behavior_id: str) -> None:
    await transaction.execute("DELETE FROM behaviors WHERE behavior_id = $1", behavior_id)


async def scheduled_by(
    transaction: Transaction, behavior_id: str, *, without_entity: bool = False
) -> str | None:
    """The id of a schedule that uses the behavior, if any does."""
    schedule_id: str | None = await transaction.fetchval(
        """SELECT schedule_id FROM schedules
        WHERE behavior_id = $1 AND delete_time IS NULL AND (NOT $2 OR entity_id = '') LIMIT 1""",
        behavior_id,
        without_entity,
    )
    return schedule_id


async def users(transaction: Transaction, behavior_id: str, most: int) -> tuple[list[str], int]:
    """The first schedules that use the behavior, and how many there are."""
    found = await transaction.fetch_dict(
        """SELECT schedule_id, count(*) OVER () FROM schedules
        WHERE behavior_id = $1 AND delete_time IS NULL ORDER BY schedule_id LIMIT $2""",
        behavior_id,
        most,
    )
    return list(found), max(found.values(), default=0)


async def open_execution_of(transaction: Transaction, behavior_id: str) -> str | None:
    execution_id: str | None = await transaction.fetchval(
        "SELECT execution_id::text FROM open_executions WHERE behavior_id = $1 LIMIT 1", behavior_id
    )
    return execution_id


async def lock_recent_starts(
    transaction: Transaction, behavior_ids: list[str]
) -> dict[str, RecentStarts]:
    """No other replica starts any of their attempts until commit."""
    found = await transaction.fetch(
        """SELECT behavior_id, recent_starts FROM behaviors WHERE behavior_id = ANY($1)
        ORDER BY behavior_id FOR NO KEY UPDATE""",
        behavior_ids,
    )
    return {id: msgspec.json.decode(starts, type=RecentStarts) for id, starts in found}


async def count_running(transaction: Transaction, behavior_ids: list[str]) -> dict[str, int]:
    """The attempts of those that have any."""
    return await transaction.fetch_dict(
        """SELECT behavior_id, count(*) FROM open_executions
        WHERE state = 'RUNNING' AND behavior_id = ANY($1) GROUP BY behavior_id""",
        behavior_ids,
    )


async def put_recent_starts(transaction: Transaction, starts: dict[str, RecentStarts]) -> None:
    await transaction.write(
        Columns(behavior_id="text", recent_starts="json").update("behaviors"),
        [(behavior_id, rows.to_json(recent)) for behavior_id, recent in starts.items()],
    )


def _readable(found: list[Any]) -> list[StoredBehavior]:
    """One that cannot be read is as good as missing, until it is registered again."""
    return [
        StoredBehavior(behavior, sealed, created, updated, None if hosts is None else tuple(hosts))
        for behavior_id, definition, sealed, created, updated, hosts in found
        if (behavior := _behavior_from(behavior_id, definition))
    ]


@lru_cache(maxsize=MOST_CACHED)
def _behavior_from(behavior_id: str, definition: str) -> Behavior | None:
    try:
        return msgspec.json.decode(definition, type=Behavior)
    except msgspec.DecodeError as error:
        log.error("unreadable behavior", behavior_id=behavior_id, cause=str(error))
        return None
