"""Tokens, and what principals may do by their grants on things and on namespaces."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, Literal

import msgspec
from msgspec.structs import astuple

from tocsin.domain.access import SCHEDULE_LEVELS, AccessLevel, Grant, Token
from tocsin.store import namespaces
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Filter, Transaction

IS_SCHEDULE_LEVEL = "level NOT IN ('INVOKE', 'EXECUTE')"

_TOKEN = ", ".join(Token.__struct_fields__)
_MOST_NAMED = 500


async def add_token(transaction: Transaction, token: Token, token_hash: bytes) -> None:
    await transaction.execute(
        f"INSERT INTO tokens ({_TOKEN}, token_hash) VALUES ($1, $2, $3, $4, $5)",
        *astuple(token),
        token_hash,
    )


async def tokens_by_hash(transaction: Transaction, hashes: list[bytes]) -> dict[bytes, Token]:
    sql = f"SELECT token_hash, {_TOKEN} FROM tokens WHERE token_hash = ANY($1)"
    found = await transaction.fetch(sql, hashes)
    return {row["token_hash"]: msgspec.convert(dict(row), Token) for row in found}


async def token_page(transaction: Transaction, after: str, limit: int) -> list[Token]:
    sql = f"SELECT {_TOKEN} FROM tokens WHERE token_id > $1 ORDER BY token_id LIMIT $2"
    return await transaction.fetch_as(Token, sql, after, limit)


async def delete_token(transaction: Transaction, token_id: str) -> Token | None:
    sql = f"DELETE FROM tokens WHERE token_id = $1 RETURNING {_TOKEN}"
    return next(iter(await transaction.fetch_as(Token, sql, token_id)), None)


def on_schedule(column: str) -> str:
    """A table of each principal and level that counts on the schedule whose id is in `column`."""
    return f"""(
        SELECT principal, level FROM schedule_grants AS own WHERE own.schedule_id = {column}
        UNION ALL SELECT principal, level FROM namespace_grants
        WHERE namespace_id = {namespaces.id_of(column)} AND {IS_SCHEDULE_LEVEL}
    ) AS granted"""


def on_behavior(column: str) -> str:
    """The same for a behavior, with the entity. READ on its namespace only lets one see it."""
    return f"""(
        SELECT principal, level, entity_id FROM behavior_grants AS own
        WHERE own.behavior_id = {column}
        UNION ALL SELECT principal, implied, '' FROM namespace_grants, unnest(CASE level
            WHEN 'READ_WRITE' THEN ARRAY['INVOKE']
            WHEN 'FULL_CONTROL' THEN ARRAY['INVOKE', 'EXECUTE'] ELSE ARRAY[level]
        END) AS implied WHERE namespace_id = {namespaces.id_of(column)}
    ) AS granted"""


def by_namespace(column: str, outside: str) -> str:
    """For `Filter.add` with a viewer. What is in a namespace is seen by those who may read that."""
    return f"""CASE WHEN {namespaces.id_of(column)} IN (SELECT namespace_id FROM namespaces)
        THEN {namespaces.id_of(column)} IN (
            SELECT namespace_id FROM namespace_grants
            WHERE principal = ANY({{}}) AND {IS_SCHEDULE_LEVEL}
        ) ELSE {outside} END"""


@merged("schedule_ids")
async def levels(
    transaction: Transaction, principals: list[str], schedule_ids: Collection[str]
) -> dict[str, AccessLevel]:
    """The highest level that any of the principals has on each schedule."""
    if not schedule_ids:
        return {}
    found = await transaction.fetch(
        f"""SELECT * FROM (
            SELECT id, level FROM unnest($2::text[]) AS id, LATERAL {on_schedule("id")}
            WHERE principal = ANY($1)
            UNION ALL SELECT schedule_id, 'FULL_CONTROL' FROM schedule_creators
            WHERE schedule_id = ANY($2) AND principal = ANY($1)
            AND {namespaces.id_of("schedule_id")} IN (
                SELECT namespace_id FROM namespace_grants
                WHERE principal = ANY($1) AND level = 'READ_WRITE'
            )
        ) AS held ORDER BY array_position($3::text[], level)""",
        principals,
        list(schedule_ids),
        SCHEDULE_LEVELS,
    )
    return {schedule_id: AccessLevel(level) for schedule_id, level in found}


@merged()
async def namespace_levels(
    transaction: Transaction, principals: list[str]
) -> dict[str, AccessLevel]:
    """The highest level that any of the principals has on each namespace that they may read."""
    found = await transaction.fetch(
        f"""SELECT namespace_id, level FROM namespace_grants
        WHERE principal = ANY($1) AND {IS_SCHEDULE_LEVEL}
        ORDER BY array_position($2::text[], level)""",
        principals,
        SCHEDULE_LEVELS,
    )
    return {namespace_id: AccessLevel(level) for namespace_id, level in found}


@merged()
async def behavior_grants(
    transaction: Transaction, principals: Collection[str], behavior_ids: Collection[str]
) -> list[Grant]:
    if not behavior_ids:
        return []
    found = await transaction.fetch(
        f"""SELECT principal, id, level, entity_id
        FROM unnest($2::text[]) AS id, LATERAL {on_behavior("id")} WHERE principal = ANY($1)""",
        list(principals),
        list(behavior_ids),
    )
    return [Grant(who, what, AccessLevel(level), entity) for who, what, level, entity in found]


async def readable_by(
    transaction: Transaction, schedule_ids: Collection[str]
) -> dict[str, set[str]]:
    """For each principal that may read any of the schedules, which of them."""
    found: list[Any] = await transaction.fetch(
        f"""SELECT principal, array_agg(id)
        FROM unnest($1::text[]) AS id, LATERAL {on_schedule("id")} GROUP BY principal""",
        list(schedule_ids),
    )
    return defaultdict(set, {principal: set(ids) for principal, ids in found})


async def visible(
    transaction: Transaction,
    viewer: list[str] | None,
    *conditions: str,
    kind: Literal["schedule", "behavior", "namespace"] = "schedule",
    owned: bool = False,
) -> Filter:
    """Hides the rows whose id of this kind none of the principals may see, or with `owned`, owns.

    The namespaces are read first, since PostgreSQL finds the quick way only if it knows them.
    """
    where = Filter(*conditions)
    if viewer is None:
        return where
    column, table = f"{kind}_id", f"{kind}_grants"
    showing = IS_SCHEDULE_LEVEL if kind == "schedule" else "level <> 'EXECUTE'"
    showing = "level = 'FULL_CONTROL'" if owned else showing
    held = f"WHERE principal = ANY({{}}) AND {showing}"
    ((namespace_ids, others),) = await transaction.fetch(
        f"""SELECT ids, CASE WHEN ids <> '{{}}' THEN ARRAY(
            SELECT {column} FROM {table} {held.format("$1")} LIMIT {_MOST_NAMED}
        ) END FROM (
            SELECT ARRAY(SELECT DISTINCT namespace_id FROM namespace_grants {held.format("$1")})
        ) AS found(ids)""",
        viewer,
    )
    ways = [namespaces.within(column, f"{where.parameter(it)}::text") for it in namespace_ids]
    if others is None or len(others) == _MOST_NAMED:
        granted = held.format(where.parameter(viewer))
        ways.append(f"{column} IN (SELECT {column} FROM {table} {granted})")
    elif others:
        ways.append(f"{column} = ANY({where.parameter(others)})")
    where.require(f"({' OR '.join(ways)})")
    return where


async def ids_near(
    transaction: Transaction,
    kind: Literal["schedule", "behavior"],
    mistyped: str,
    viewer: list[str] | None,
) -> list[str]:
    """The visible ids that sort nearest, as candidates for a suggestion."""
    listed = ["delete_time IS NULL"] if kind == "schedule" else []
    where = await visible(transaction, viewer, *listed, kind=kind)
    near = where.parameter(mistyped)
    sides = (
        f"(SELECT {kind}_id FROM {kind}s {where.where([f'{kind}_id {side} {near}'])} "
        f"ORDER BY 1 {order} LIMIT 100)"
        for side, order in (("<", "DESC"), (">", "ASC"))
    )
    return await transaction.fetch_column(" UNION ALL ".join(sides), *where.values)
