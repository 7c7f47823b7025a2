"""Grants as they are stored. `access.py` says what follows from them."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.access import BEHAVIOR_LEVELS, AccessLevel, Grant
from tocsin.domain.audit import ResourceKind
from tocsin.store import access, audit, namespaces
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Columns, Filter, Transaction

_ALL = f"""(
    SELECT 'behavior' AS kind, behavior_id AS resource_id, principal, level, entity_id,
        {namespaces.id_of("behavior_id")} AS namespace_id
    FROM behavior_grants
    UNION ALL SELECT 'namespace', namespace_id, principal, level, '', namespace_id
    FROM namespace_grants
    UNION ALL SELECT 'schedule', schedule_id, principal, level, '',
        {namespaces.id_of("schedule_id")}
    FROM schedule_grants JOIN agendas USING (schedule_id) WHERE state <> 'UNLISTED'
) AS grants"""
_ORDER = "kind, resource_id, principal, level, entity_id"


class GrantQuery(Struct, frozen=True):
    principal: str
    schedule_id: str
    behavior_id: str
    namespace_id: str


@merged("schedule_ids", writes=True)
async def give_full_control(
    transaction: Transaction, principal: str, schedule_ids: list[str]
) -> None:
    await transaction.write(
        f"""{Columns(principal="text", schedule_id="text", level="text").insert("schedule_grants")}
        ON CONFLICT (principal, schedule_id) DO UPDATE SET level = excluded.level""",
        [(principal, name, AccessLevel.FULL_CONTROL) for name in schedule_ids],
    )


@merged("schedule_ids", writes=True)
async def give_to_creator(
    transaction: Transaction, principal: str, schedule_ids: list[str], now: datetime
) -> None:
    """FULL_CONTROL, on record. A deleted schedule with the same id may have left it a level."""
    if not schedule_ids:
        return
    found = await transaction.fetch(
        """SELECT schedule_id, level FROM schedule_grants
        WHERE principal = $1 AND schedule_id = ANY($2)""",
        principal,
        schedule_ids,
    )
    had = {name: Grant(principal, name, AccessLevel(level)) for name, level in found}
    await give_full_control(transaction, principal, schedule_ids)
    for name in schedule_ids:
        if (old := had.get(name)) != (new := Grant(principal, name, AccessLevel.FULL_CONTROL)):
            audit.record(transaction, ResourceKind.GRANT, name, principal, now, old, new)


@merged("schedule_ids", writes=True)
async def note_creator(transaction: Transaction, principal: str, schedule_ids: list[str]) -> None:
    await transaction.write(
        Columns(schedule_id="text", principal="text").upsert("schedule_creators"),
        [(name, principal) for name in schedule_ids],
    )


async def read(transaction: Transaction, grant: Grant) -> Grant | None:
    """The one whose place it would take."""
    where = _same_place(grant)
    sql = f"SELECT level FROM {grant.kind}_grants {where.where()}"
    level = await transaction.fetchval(sql, *where.values)
    return replace(grant, level=AccessLevel(level)) if level else None


async def on_namespace(transaction: Transaction, namespace_id: str) -> list[Grant]:
    sql = "SELECT principal, level FROM namespace_grants WHERE namespace_id = $1"
    return [
        Grant(principal, namespace_id, AccessLevel(level), on_namespace=True)
        for principal, level in await transaction.fetch(sql, namespace_id)
    ]


async def put(transaction: Transaction, grant: Grant) -> None:
    await delete(transaction, grant)
    row = {
        "principal": grant.principal,
        f"{grant.kind}_id": grant.resource_id,
        "level": grant.level,
    }
    if grant.on_behavior:
        row["entity_id"] = grant.entity_id
    insert = Columns(**dict.fromkeys(row, "text")).insert(f"{grant.kind}_grants")
    await transaction.write(f"{insert} ON CONFLICT DO NOTHING", [list(row.values())])


async def delete(transaction: Transaction, grant: Grant) -> Grant | None:
    """Deletes the one whose place it would take, and returns that."""
    where = _same_place(grant)
    sql = f"DELETE FROM {grant.kind}_grants {where.where()} RETURNING level"
    level = await transaction.fetchval(sql, *where.values)
    return replace(grant, level=AccessLevel(level)) if level else None


def _same_place(grant: Grant) -> Filter:
    additive = grant.level in BEHAVIOR_LEVELS
    where = Filter(f"level = '{grant.level}'" if additive else access.IS_SCHEDULE_LEVEL)
    where.require(f"principal = {where.parameter(grant.principal)}")
    where.require(f"{grant.kind}_id = {where.parameter(grant.resource_id)}")
    if grant.on_behavior:
        where.require(f"entity_id = {where.parameter(grant.entity_id)}")
    return where


def place_of(grant: Grant) -> str:
    """Where a page that ends with this grant leaves off."""
    return "\n".join([grant.kind, grant.resource_id, grant.principal, grant.level, grant.entity_id])


async def page(
    transaction: Transaction, query: GrantQuery, viewer: list[str] | None, after: str, limit: int
) -> list[Grant]:
    """A viewer sees the grants on the schedules and in the namespaces that it was given to own."""
    where = Filter()
    where.add("principal = {}", query.principal)
    where.add("kind = 'schedule' AND resource_id = {}", query.schedule_id)
    where.add("kind = 'behavior' AND resource_id = {}", query.behavior_id)
    where.add("namespace_id = {}", query.namespace_id)
    place = ", ".join(f"({{}}::text[])[{number}]" for number in range(1, 6))
    where.add(f"({_ORDER}) > ({place})", after and after.split("\n"))
    where.add(
        """(namespace_id IN (
            SELECT namespace_id FROM namespace_grants
            WHERE principal = ANY({}) AND level = 'FULL_CONTROL'
        ) OR kind = 'schedule' AND resource_id IN (
            SELECT schedule_id FROM schedule_grants
            WHERE principal = ANY({}) AND level = 'FULL_CONTROL'
        ))""",
        viewer,
    )
    sql = f"SELECT principal, resource_id, level, entity_id, kind FROM {_ALL}"
    found = await transaction.fetch(f"{sql} {where.page(_ORDER, limit)}", *where.values)
    return [
        Grant(principal, name, AccessLevel(level), entity_id, kind == "namespace")
        for principal, name, level, entity_id, kind in found
    ]
