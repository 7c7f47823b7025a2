"""Namespaces, and counts of what is in them."""

from collections.abc import Collection, Iterable

from msgspec.structs import astuple

from tocsin.domain.namespace import Namespace, namespace_id_of
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Filter, Transaction

_COLUMNS = ", ".join(Namespace.__struct_fields__)
_SELECT = f"SELECT {_COLUMNS} FROM namespaces"


def id_of(column: str) -> str:
    """`namespace_id_of` in SQL."""
    return f"left({column}, greatest(strpos({column}, '/') - 1, 0))"


def within(column: str, namespace_id: str) -> str:
    """A range, which an index serves in order. `0` is the character after the slash."""
    return f"({column} >= {namespace_id} || '/' AND {column} < {namespace_id} || '0')"


@merged("namespace_ids")
async def read(
    transaction: Transaction, namespace_ids: Collection[str], *, lock: bool = False
) -> dict[str, Namespace]:
    """The lock keeps every namespace from being made, changed or deleted until the commit."""
    if not namespace_ids:
        return {}
    sql = f"{_SELECT} WHERE namespace_id = ANY($1) {'FOR KEY SHARE' if lock else ''}"
    found = await transaction.fetch_as(Namespace, sql, list(namespace_ids))
    return {namespace.namespace_id: namespace for namespace in found}


async def around(
    transaction: Transaction, resource_ids: Iterable[str], *, lock: bool = False
) -> dict[str, Namespace]:
    """The namespace of each of these ids that is in one."""
    named = {name: namespace_id for name in resource_ids if (namespace_id := namespace_id_of(name))}
    found = await read(transaction, set(named.values()), lock=lock)
    return {name: found[it] for name, it in named.items() if it in found}


async def page(
    transaction: Transaction, among: Collection[str] | None, after: str, limit: int
) -> list[Namespace]:
    where = Filter()
    if among is not None:
        where.require(f"namespace_id = ANY({where.parameter(list(among))})")
    where.add("namespace_id > {}", after)
    sql = f"{_SELECT} {where.page('namespace_id', limit)}"
    return await transaction.fetch_as(Namespace, sql, *where.values)


async def total(transaction: Transaction) -> int:
    return int(await transaction.fetchval("SELECT count(*) FROM namespaces"))


async def exclude_writers(transaction: Transaction) -> None:
    """Waits also for whoever has locked a namespace that is yet to be made, and found none."""
    await transaction.execute("LOCK namespaces IN EXCLUSIVE MODE")


async def take_turn(transaction: Transaction, namespace_id: str) -> None:
    """Those who add to a namespace count one at a time."""
    sql = "SELECT FROM namespaces WHERE namespace_id = $1 FOR NO KEY UPDATE"
    await transaction.execute(sql, namespace_id)


async def put(transaction: Transaction, namespace: Namespace) -> None:
    await transaction.execute(
        f"""INSERT INTO namespaces ({_COLUMNS}) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (namespace_id) DO UPDATE
        SET allowed_hosts = $2, max_schedules = $3, update_time = $5""",
        *astuple(namespace),
    )
    transaction.hint.wake_by(namespace.update_time)


async def delete(transaction: Transaction, namespace_id: str) -> None:
    await transaction.execute("DELETE FROM namespaces WHERE namespace_id = $1", namespace_id)


async def contents(transaction: Transaction, namespace_id: str, kind: str) -> tuple[int, str]:
    """How many schedules, behaviors, calendars or alerts are in it, and the first one's id."""
    live = "AND delete_time IS NULL" if kind == "schedule" else ""
    ((count, first),) = await transaction.fetch(
        f"""SELECT count(*), min({kind}_id) FROM {kind}s
        WHERE {within(f"{kind}_id", "$1::text")} {live}""",
        namespace_id,
    )
    return count, first


async def schedule_count(transaction: Transaction, namespace_id: str, *, own: bool = True) -> int:
    """Of its own schedules, or else of those in no namespace that run its behaviors."""
    counted = within("schedule_id" if own else "behavior_id", "$1::text")
    if not own:
        counted += f" AND {id_of('schedule_id')} NOT IN (SELECT namespace_id FROM namespaces)"
    sql = f"SELECT count(*) FROM schedules WHERE delete_time IS NULL AND {counted}"
    count: int = await transaction.fetchval(sql, namespace_id)
    return count
