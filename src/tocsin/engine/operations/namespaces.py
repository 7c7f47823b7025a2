"""Putting, reading and deleting namespaces."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.access import ADMIN, AccessLevel, Permit, require_admin
from tocsin.domain.alert import MOST_ALERTS
from tocsin.domain.audit import ResourceKind
from tocsin.domain.errors import ErrorReason, WrongState
from tocsin.domain.namespace import (
    MOST_IN_ONE,
    MOST_NAMESPACES,
    Namespace,
    changed_fields,
    check_namespace,
)
from tocsin.engine.context import Context
from tocsin.engine.operations.access import record_change
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.views import Change
from tocsin.store import alerts, audit, grants, holds, locks, namespaces
from tocsin.store.transaction import Transaction


class NamespaceView(Struct, frozen=True):
    namespace: Namespace
    schedule_count: int
    access_level: AccessLevel


async def put(
    context: Context, permit: Permit, wanted: Namespace, *, dry_run: bool
) -> tuple[NamespaceView, Change]:
    check_namespace(wanted)
    name, caller = wanted.namespace_id, permit.caller
    async with context.database.transaction(read_only=dry_run) as transaction:
        levels = await Guard(transaction, permit).namespace_levels()
        if caller.admin and not dry_run:
            await namespaces.exclude_writers(transaction)
        old, now = (await namespaces.read(transaction, [name])).get(name), await transaction.now()
        fields = changed_fields(old, wanted) if old else []
        if old and not fields and (caller.admin or (dry_run and name in (levels or ()))):
            return await _view(transaction, old, levels), Change(name)
        require_admin(caller, "make or change a namespace")
        if old is None:
            await _check_can_be_made(transaction, wanted)
        new = replace(wanted, create_time=old.create_time if old else now, update_time=now)
        if not dry_run:
            await namespaces.put(transaction, new)
            if old is None:
                await locks.make_local(transaction, name)
            by = caller.principal
            audit.record(transaction, ResourceKind.NAMESPACE, name, by, now, old, new, fields)
        return await _view(transaction, new, levels), Change(name, old is None, fields)


async def get(context: Context, permit: Permit, namespace_id: str) -> NamespaceView:
    async with context.database.transaction(read_only=True) as transaction:
        guard = Guard(transaction, permit)
        levels = await guard.namespace_levels()
        return await _view(transaction, await guard.namespace(namespace_id), levels)


async def page(context: Context, permit: Permit, after: str, limit: int) -> list[NamespaceView]:
    async with context.database.transaction(read_only=True) as transaction:
        levels = await Guard(transaction, permit).namespace_levels()
        found = await namespaces.page(transaction, levels, after, limit)
        return [await _view(transaction, namespace, levels) for namespace in found]


async def delete(context: Context, permit: Permit, namespace_id: str) -> None:
    """Whatever it still held would lose its owners, and a behavior its allowed hosts."""
    async with context.database.transaction() as transaction:
        await namespaces.exclude_writers(transaction)
        guard = Guard(transaction, permit)
        old, now = await guard.namespace(namespace_id), await transaction.now()
        left = {
            kind: (await namespaces.contents(transaction, namespace_id, kind))[1]
            for kind in ("schedule", "alert", "behavior", "calendar")
        }
        for hold in await holds.read(transaction):
            if hold.namespace_id == namespace_id and not hold.ended(now):
                left["hold"] = hold.hold_id
        for kind, first in left.items():
            if first:
                raise WrongState(
                    f"namespace {namespace_id!r} is not empty: first remove its {kind}s, "
                    f"such as {first!r}",
                    reason=ErrorReason.NAMESPACE_NOT_EMPTY,
                )
        for grant in await grants.on_namespace(transaction, namespace_id):
            await record_change(guard, grant, None)
        await namespaces.delete(transaction, namespace_id)
        by = permit.caller.principal
        audit.record(transaction, ResourceKind.NAMESPACE, namespace_id, by, now, old, None)


async def require_room(transaction: Transaction, namespace: Namespace | None, kind: str) -> None:
    """For one more behavior, calendar or alert."""
    if namespace:
        count, _ = await namespaces.contents(transaction, namespace.namespace_id, kind)
        namespace.check_room(kind, count + 1, MOST_IN_ONE[kind])


async def _check_can_be_made(transaction: Transaction, namespace: Namespace) -> None:
    """It takes in the ids that exist, so none of them may act outside it."""
    if await namespaces.total(transaction) >= MOST_NAMESPACES:
        raise WrongState(f"there are {MOST_NAMESPACES:,} namespaces, which is the limit")
    now, every = await transaction.now(), await alerts.page(transaction, ADMIN, "", MOST_ALERTS)
    selectors = [("alert", it.alert.alert_id, it.alert.selector) for it in every] + [
        ("hold", it.hold_id, it.selector)
        for it in await holds.read(transaction)
        if not it.ended(now)
    ]
    for kind, name, selector in selectors:
        if name.startswith(namespace.prefix) and not selector.stays_within(namespace.prefix):
            raise WrongState(
                f"{kind} {name!r} would be in the namespace, and covers schedules outside it: "
                f"give it another id, or the id_prefix {namespace.prefix!r}"
            )


async def _view(
    transaction: Transaction, namespace: Namespace, levels: Mapping[str, AccessLevel] | None
) -> NamespaceView:
    name = namespace.namespace_id
    level = AccessLevel.FULL_CONTROL if levels is None else levels.get(name, AccessLevel.READ)
    return NamespaceView(namespace, await namespaces.schedule_count(transaction, name), level)
