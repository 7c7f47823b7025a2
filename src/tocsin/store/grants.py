"""Grants as they are stored. `access.py` says what follows from them."""

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.access import BEHAVIOR_LEVELS, AccessLevel, Grant
from tocsin.domain.audit import ResourceKind
from tocsin.store import access, audit, namespaces
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Columns, Filter, Transaction

_Kind = Literal["behavior", "namespace", "schedule"]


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
    place = after.split("\n") if after else [""]
    found: list[Grant] = []
    for kind in get_args(_Kind):
        other_kind = (query.schedule_id and kind != "schedule") or (
            query.behavior_id and kind != "behavior"
        )
        if len(found) < limit and kind >= place[0] and not other_kind:
            where = await access.visible(transaction, viewer, kind=kind, owned=True)
            within = place[1:] if kind == place[0] else []
            found += await _page_of(transaction, kind, query, where, within, limit - len(found))
    return found


async def _page_of(
    transaction: Transaction,
    kind: _Kind,
    query: GrantQuery,
    where: Filter,
    after: list[str],
    limit: int,
) -> list[Grant]:
    """Each kind is read apart, so that an index can serve its order and its ranges."""
    name, on_namespace = f"{kind}_id", kind == "namespace"
    columns = f"{name}, principal, level, " + ("entity_id" if kind == "behavior" else "''::text")
    where.add("principal = {}", query.principal)
    where.add(f"{name} = {{}}", query.schedule_id or query.behavior_id)
    inside = f"{namespaces.within(name, '{}::text')} AND {namespaces.id_of(name)} = {{}}"
    where.add("namespace_id = {}" if on_namespace else inside, query.namespace_id)
    place = ", ".join(f"({{}}::text[])[{number}]" for number in range(1, 5))
    where.add(f"({columns}) > ({place})", after)
    if kind == "schedule":
        where.require(
            """(SELECT state FROM agendas WHERE schedule_id = schedule_grants.schedule_id)
            <> 'UNLISTED'"""
        )
    sql = f"SELECT {columns} FROM {kind}_grants {where.page('1, 2, 3, 4', limit)}"
    found = await transaction.fetch(sql, *where.values)
    return [
        Grant(principal, resource_id, AccessLevel(level), entity_id, on_namespace)
        for resource_id, principal, level, entity_id in found
    ]
