"""Tokens and grants."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from tocsin.domain.access import SCHEDULE_LEVELS, AccessLevel, Grant, Token
from tocsin.store.transaction import Columns, Filter, Transaction

_TOKEN = "token_id, principal, create_time, expire_time"
_GRANTS = """(
    SELECT 'behavior' AS kind, behavior_id AS resource_id, principal, level, entity_id
    FROM behavior_grants
    UNION ALL SELECT 'schedule', schedule_id, principal, level, '' FROM schedule_grants
    JOIN agendas USING (schedule_id) WHERE state <> 'UNLISTED'
) AS grants"""
_ORDER = "kind, resource_id, principal, level, entity_id"


class GrantQuery(Struct, frozen=True):
    principal: str
    schedule_id: str
    behavior_id: str


async def add_token(transaction: Transaction, token: Token, token_hash: bytes) -> None:
    await transaction.execute(
        "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5)",
        token.token_id,
        token.principal,
        token.create_time,
        token.expire_time,
        token_hash,
    )


async def tokens_by_hash(transaction: Transaction, hashes: list[bytes]) -> dict[bytes, Token]:
    sql = f"SELECT token_hash, {_TOKEN} FROM tokens WHERE token_hash = ANY($1)"
    return {row[0]: Token(*row[1:]) for row in await transaction.fetch(sql, hashes)}


async def token_page(transaction: Transaction, after: str, limit: int) -> list[Token]:
    sql = f"SELECT {_TOKEN} FROM tokens WHERE token_id > $1 ORDER BY token_id LIMIT $2"
    return [Token(*row) for row in await transaction.fetch(sql, after, limit)]


async def delete_token(transaction: Transaction, token_id: str) -> Token | None:
    sql = f"DELETE FROM tokens WHERE token_id = $1 RETURNING {_TOKEN}"
    row = await transaction.fetchrow(sql, token_id)
    return Token(*row) if row else None


async def levels(
    transaction: Transaction, principals: list[str], schedule_ids: Collection[str]
) -> dict[str, AccessLevel]:
    """The highest level that any of the principals has on each schedule."""
    found = await transaction.fetch(
        """SELECT schedule_id, level FROM schedule_grants
        WHERE principal = ANY($1) AND schedule_id = ANY($2)
        ORDER BY array_position($3::text[], level)""",
        principals,
        list(schedule_ids),
        SCHEDULE_LEVELS,
    )
    return {schedule_id: AccessLevel(level) for schedule_id, level in found}


async def behavior_grants(
    transaction: Transaction, principals: Collection[str], behavior_ids: Collection[str]
) -> list[Grant]:
    found = await transaction.fetch(
        """SELECT principal, behavior_id, level, entity_id FROM behavior_grants
        WHERE principal = ANY($1) AND behavior_id = ANY($2)""",
        list(principals),
        list(behavior_ids),
    )
    return _grants(found)


async def readable_by(
    transaction: Transaction, schedule_ids: Collection[str]
) -> dict[str, set[str]]:
    """For each principal with a grant on any of the schedules, which of them."""
    schedules = defaultdict(set)
    sql = "SELECT principal, schedule_id FROM schedule_grants WHERE schedule_id = ANY($1)"
    for principal, schedule_id in await transaction.fetch(sql, list(schedule_ids)):
        schedules[principal].add(schedule_id)
    return schedules


async def put_grants(transaction: Transaction, grants: list[Grant]) -> None:
    await transaction.write(
        f"""{Columns(principal="text", schedule_id="text", level="text").insert("schedule_grants")}
        ON CONFLICT (principal, schedule_id) DO UPDATE SET level = excluded.level""",
        [(g.principal, g.resource_id, g.level) for g in grants if not g.on_behavior],
    )
    columns = Columns(principal="text", behavior_id="text", level="text", entity_id="text")
    await transaction.write(
        f"{columns.insert('behavior_grants')} ON CONFLICT DO NOTHING",
        [astuple(grant) for grant in grants if grant.on_behavior],
    )


async def delete_grant(transaction: Transaction, grant: Grant) -> Grant | None:
    """On a schedule, whatever its level. Returns the grant as it was."""
    if grant.on_behavior:
        sql = """DELETE FROM behavior_grants
            WHERE (principal, behavior_id, level, entity_id) = ($1, $2, $3, $4) RETURNING true"""
        return grant if await transaction.fetchval(sql, *astuple(grant)) else None
    sql = "DELETE FROM schedule_grants WHERE principal = $1 AND schedule_id = $2 RETURNING level"
    level = await transaction.fetchval(sql, grant.principal, grant.resource_id)
    return replace(grant, level=AccessLevel(level)) if level else None


def grant_place(grant: Grant) -> str:
    """Where a page that ends with this grant leaves off."""
    kind = "behavior" if grant.on_behavior else "schedule"
    return "\n".join([kind, grant.resource_id, grant.principal, grant.level, grant.entity_id])


async def grant_page(
    transaction: Transaction, query: GrantQuery, viewer: list[str] | None, after: str, limit: int
) -> list[Grant]:
    """A viewer sees the grants on the schedules that it has FULL_CONTROL of."""
    where = Filter()
    where.add("principal = {}", query.principal)
    where.add("kind = 'schedule' AND resource_id = {}", query.schedule_id)
    where.add("kind = 'behavior' AND resource_id = {}", query.behavior_id)
    place = ", ".join(f"({{}}::text[])[{number}]" for number in range(1, 6))
    where.add(f"({_ORDER}) > ({place})", after and after.split("\n"))
    where.add(
        """kind = 'schedule' AND resource_id IN (SELECT schedule_id FROM schedule_grants
        WHERE principal = ANY({}) AND level = 'FULL_CONTROL')""",
        viewer,
    )
    sql = f"SELECT principal, resource_id, level, entity_id FROM {_GRANTS}"
    return _grants(await transaction.fetch(f"{sql} {where.page(_ORDER, limit)}", *where.values))


def _grants(found: list[Any]) -> list[Grant]:
    return [Grant(who, what, AccessLevel(level), entity) for who, what, level, entity in found]


async def ids_near(
    transaction: Transaction,
    kind: Literal["schedule", "behavior"],
    mistyped: str,
    viewer: list[str] | None,
) -> list[str]:
    """The visible ids that sort nearest, as candidates for a suggestion."""
    where = Filter(*(["delete_time IS NULL"] if kind == "schedule" else []))
    where.add_viewer(viewer, kind)
    near = where.parameter(mistyped)
    sides = (
        f"(SELECT {kind}_id FROM {kind}s {where.where([f'{kind}_id {side} {near}'])} "
        f"ORDER BY 1 {order} LIMIT 100)"
        for side, order in (("<", "DESC"), (">", "ASC"))
    )
    return [row[0] for row in await transaction.fetch(" UNION ALL ".join(sides), *where.values)]
