"""Putting, reading, testing and deleting alerts."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain import notifying
from tocsin.domain.access import AccessLevel, Caller, Grant, Permit
from tocsin.domain.alert import (
    MOST_ALERTS,
    MOST_ALERTS_PER_MEMBER,
    Alert,
    StoredAlert,
    check_alert,
    check_notifier,
)
from tocsin.domain.alert_wording import sample
from tocsin.domain.audit import ResourceKind, differing
from tocsin.domain.errors import AlreadyExists, NotFound, WrongState
from tocsin.domain.execution import Execution
from tocsin.domain.limits import LAST_TIME, check_given, no_such
from tocsin.domain.namespace import Namespace
from tocsin.domain.schedule import Schedule
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.namespaces import require_room
from tocsin.engine.operations.views import Change
from tocsin.store import alerts, audit, findings, followers, grants, namespaces, schedules
from tocsin.store.schedules import ScheduleWithAgenda
from tocsin.store.transaction import Transaction


class AlertView(Struct, frozen=True):
    stored: StoredAlert
    unresolved: int
    delivery_error: str


async def put(
    context: Context, permit: Permit, alert: Alert, *, dry_run: bool
) -> tuple[AlertView, Change]:
    check_alert(alert)
    caller = permit.caller
    async with context.database.transaction(read_only=dry_run) as transaction:
        guard = Guard(transaction, permit)
        name = alert.alert_id
        namespace = (await namespaces.around(transaction, [name], lock=not dry_run)).get(name)
        if namespace:
            alert = replace(alert, selector=alert.selector.confined_to(namespace.prefix))
        seen = await alerts.read(transaction, name, caller)
        lapsed = seen is not None and await alerts.has_lapsed(transaction, seen)
        if dry_run and seen and seen.alert == alert and not lapsed:
            return (await _views(transaction, caller, [seen]))[0], Change(name)
        # Comes before any lock, or a caller who is refused could keep every alert waiting.
        old, position = await _replaceable(guard, alert, namespace, lock=False), 0
        if not dry_run:
            position = await followers.start(transaction, alerts.FOLLOWER)
            old = await _replaceable(guard, alert, namespace, lock=True)
        now = await transaction.now()
        fields = differing(old.alert, alert) + ["owner"] * lapsed if old else []
        if old is None:
            agenda_id = notifying.new_agenda_id(alert.alert_id)
            stored = StoredAlert(alert, caller, agenda_id, position, now, now)
        elif fields:
            stored = replace(old, alert=alert, owner=caller, update_time=now)
        else:
            # Its owner may be in other groups by now.
            stored = replace(old, owner=caller) if caller.principal == old.owner.principal else old
        if stored != old and not dry_run:
            await _save(transaction, old, stored, namespace, now)
            before, told = old and old.alert, fields or ["owner"] * bool(old)
            by = caller.principal
            audit.record(transaction, ResourceKind.ALERT, name, by, now, before, alert, told)
        (view,) = await _views(transaction, caller, [stored])
        return view, Change(alert.alert_id, created=old is None, fields=fields)


async def get(context: Context, permit: Permit, alert_id: str) -> AlertView:
    async with context.database.transaction(read_only=True) as transaction:
        stored = await _visible(transaction, permit.caller, alert_id)
        return (await _views(transaction, permit.caller, [stored]))[0]


async def page(context: Context, permit: Permit, after: str, limit: int) -> list[AlertView]:
    async with context.database.transaction(read_only=True) as transaction:
        found = await alerts.page(transaction, permit.caller, after, limit)
        return await _views(transaction, permit.caller, found)


async def delete(context: Context, permit: Permit, alert_id: str) -> None:
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        await _require_own(Guard(transaction, permit), alert_id)
        await followers.start(transaction, alerts.FOLLOWER)
        old = await _visible(transaction, permit.caller, alert_id)
        queue = await _lock_queue(transaction, old)
        now = await transaction.now()
        await committing.save(transaction, [notifying.cancel_all(queue.agenda, by, now)], now, by)
        await schedules.put(transaction, [replace(queue.schedule, delete_time=now)])
        await alerts.delete(transaction, alert_id)
        audit.record(transaction, ResourceKind.ALERT, alert_id, by, now, old.alert, None)
        if not await alerts.count(transaction):
            await followers.stop(transaction, alerts.FOLLOWER)


async def send_sample(context: Context, permit: Permit, alert_id: str) -> Execution:
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        stored = await _require_own(Guard(transaction, permit), alert_id)
        await _require_invoke(Guard(transaction, permit), stored.alert.behavior_id)
        queue = await _lock_queue(transaction, stored)
        # It may have been deleted during the wait for the lock.
        await _visible(transaction, permit.caller, alert_id)
        now = await transaction.now()
        notification = sample(alert_id, by, context.settings.public_url, now)
        decision = notifying.notify(queue.agenda, notification, now)
        await committing.save(transaction, [decision], now, by)
        return decision.changes[0]


async def _visible(transaction: Transaction, caller: Caller, alert_id: str) -> StoredAlert:
    check_given("alert_id", alert_id)
    if stored := await alerts.read(transaction, alert_id, caller):
        return stored
    known = [one.alert.alert_id for one in await alerts.page(transaction, caller, "", MOST_ALERTS)]
    raise no_such("alert", alert_id, known)


async def _require_own(guard: Guard, alert_id: str) -> StoredAlert:
    stored = await _visible(guard.transaction, guard.permit.caller, alert_id)
    for namespace in (await namespaces.around(guard.transaction, [alert_id])).values():
        await guard.require_owner_of(namespace, "alert")
    return stored


async def _replaceable(
    guard: Guard, alert: Alert, namespace: Namespace | None, *, lock: bool
) -> StoredAlert | None:
    """Refuses what the caller may not put, and returns the alert that it would replace."""
    transaction, caller, name = guard.transaction, guard.permit.caller, alert.behavior_id
    if namespace:
        await guard.require_owner_of(namespace, "alert")
    check_notifier((await guard.behavior(name, "FOR KEY SHARE" if lock else "")).behavior)
    await _require_invoke(guard, name)
    if old := await alerts.read(transaction, alert.alert_id, caller):
        return old
    if await alerts.read(transaction, alert.alert_id):
        message = f"alert_id {alert.alert_id!r} is taken: choose another"
        raise AlreadyExists(message, field="alert_id")
    await require_room(transaction, namespace, "alert")
    if await alerts.count(transaction) >= MOST_ALERTS:
        raise WrongState(f"there are {MOST_ALERTS:,} alerts, which is the limit: delete one")
    if (
        caller.viewer
        and await alerts.count(transaction, caller.principal) >= MOST_ALERTS_PER_MEMBER
    ):
        raise WrongState(
            f"you have {MOST_ALERTS_PER_MEMBER} alerts, which is the limit: delete one"
        )
    return None


async def _require_invoke(guard: Guard, behavior_id: str) -> None:
    (await guard.rights(behavior_ids=[behavior_id])).require(AccessLevel.INVOKE, behavior_id, "")


async def _save(
    transaction: Transaction,
    old: StoredAlert | None,
    stored: StoredAlert,
    namespace: Namespace | None,
    now: datetime,
) -> None:
    by, spec = stored.owner.principal, notifying.spec_of(stored.alert)
    # Retention leaves the agenda alone until the alert is deleted.
    holder = Schedule(stored.agenda_id, spec, delete_time=LAST_TIME).saved(by, now, now)
    if old is None:
        await schedules.put_unlisted(transaction, [holder])
    else:
        queue = await _lock_queue(transaction, old)
        await schedules.put(transaction, [holder])
        await committing.save(transaction, [notifying.redirect(queue.agenda, spec, now)], now, by)
        await grants.delete(transaction, _history_grant(old))
    if not (stored.owner.admin or namespace):
        await grants.put(transaction, _history_grant(stored))
    await alerts.put(transaction, stored)


def _history_grant(stored: StoredAlert) -> Grant:
    """With it the owner can read the alert's notifications, and cancel them."""
    return Grant(stored.owner.principal, stored.agenda_id, AccessLevel.READ_WRITE)


async def _lock_queue(transaction: Transaction, stored: StoredAlert) -> ScheduleWithAgenda:
    queue = await schedules.read_one(transaction, stored.agenda_id, lock=True)
    if queue is None:
        raise NotFound(f"alert {stored.alert.alert_id!r} has just been deleted", field="alert_id")
    return queue


async def _views(
    transaction: Transaction, caller: Caller, found: Sequence[StoredAlert]
) -> list[AlertView]:
    alert_ids = [stored.alert.alert_id for stored in found]
    unresolved = await findings.unresolved(transaction, alert_ids)
    undelivered = await alerts.undelivered(transaction, caller, alert_ids)
    errors = {one.alert_id: one.detail for one in undelivered}
    return [
        AlertView(stored, unresolved.get(name, 0), errors.get(name, ""))
        for name, stored in zip(alert_ids, found, strict=True)
    ]
