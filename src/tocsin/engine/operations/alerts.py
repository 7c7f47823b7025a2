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
    changed_fields,
    check_alert,
    check_notifier,
)
from tocsin.domain.alert_wording import sample
from tocsin.domain.audit import ResourceKind
from tocsin.domain.errors import AlreadyExists, Invalid, NotFound, WrongState
from tocsin.domain.execution import Execution
from tocsin.domain.limits import LAST_TIME, no_such
from tocsin.domain.schedule import Schedule
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.views import Change
from tocsin.store import access, alerts, audit, findings, followers, schedules
from tocsin.store.schedules import StoredSchedule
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
        # Comes before any lock, or a caller who is refused could keep every alert waiting.
        old, position = await _replaceable(transaction, guard, alert, lock=False), 0
        if not dry_run:
            position = await followers.start(transaction, alerts.FOLLOWER)
            old = await _replaceable(transaction, guard, alert, lock=True)
        now = await transaction.now()
        fields = changed_fields(old.alert, alert) if old else []
        if old is None:
            agenda_id = notifying.new_agenda_id(alert.alert_id)
            stored = StoredAlert(alert, caller, agenda_id, position, now, now)
        elif fields:
            stored = replace(old, alert=alert, owner=caller, update_time=now)
        else:
            # Its owner may be in other groups by now.
            stored = replace(old, owner=caller) if caller.principal == old.owner.principal else old
        if stored != old and not dry_run:
            await _save(transaction, old, stored, now)
            name, before, told = alert.alert_id, old and old.alert, fields or ["owner"] * bool(old)
            by = caller.principal
            audit.record(transaction, ResourceKind.ALERT, name, by, now, before, alert, told)
        (view,) = await _views(transaction, caller, [stored])
        return view, Change(alert.alert_id, created=old is None, fields=fields)


async def get(context: Context, permit: Permit, alert_id: str) -> AlertView:
    async with context.database.transaction(read_only=True) as transaction:
        stored = await _own(transaction, permit.caller, alert_id)
        return (await _views(transaction, permit.caller, [stored]))[0]


async def page(context: Context, permit: Permit, after: str, limit: int) -> list[AlertView]:
    async with context.database.transaction(read_only=True) as transaction:
        found = await alerts.page(transaction, permit.caller, after, limit)
        return await _views(transaction, permit.caller, found)


async def delete(context: Context, permit: Permit, alert_id: str) -> None:
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        await _own(transaction, permit.caller, alert_id)
        await followers.start(transaction, alerts.FOLLOWER)
        old = await _own(transaction, permit.caller, alert_id)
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
        stored = await _own(transaction, permit.caller, alert_id)
        await _require_invoke(Guard(transaction, permit), stored.alert.behavior_id)
        queue = await _lock_queue(transaction, stored)
        # It may have been deleted during the wait for the lock.
        await _own(transaction, permit.caller, alert_id)
        now = await transaction.now()
        notification = sample(alert_id, by, context.settings.public_url, now)
        decision = notifying.notify(queue.agenda, notification, now)
        await committing.save(transaction, [decision], now, by)
        return decision.changes[0]


async def _own(transaction: Transaction, caller: Caller, alert_id: str) -> StoredAlert:
    if not alert_id:
        raise Invalid("alert_id is required", field="alert_id")
    stored = await alerts.read(transaction, alert_id)
    if stored and stored.belongs_to(caller):
        return stored
    known = [one.alert.alert_id for one in await alerts.page(transaction, caller, "", MOST_ALERTS)]
    raise no_such("alert", alert_id, known)


async def _replaceable(
    transaction: Transaction, guard: Guard, alert: Alert, *, lock: bool
) -> StoredAlert | None:
    """Refuses what the caller may not put, and returns the alert that it would replace."""
    caller, name = guard.permit.caller, alert.behavior_id
    check_notifier((await guard.behavior(name, "FOR KEY SHARE" if lock else "")).behavior)
    await _require_invoke(guard, name)
    if old := await alerts.read(transaction, alert.alert_id):
        if old.belongs_to(caller):
            return old
        message = f"alert_id {alert.alert_id!r} is taken: choose another"
        raise AlreadyExists(message, field="alert_id")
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
    transaction: Transaction, old: StoredAlert | None, stored: StoredAlert, now: datetime
) -> None:
    by, job = stored.owner.principal, notifying.job_of(stored.alert)
    # Retention leaves the agenda alone until the alert is deleted.
    holder = Schedule(stored.agenda_id, job, delete_time=LAST_TIME).saved(by, now, now)
    if old is None:
        await schedules.put_unlisted(transaction, holder)
    else:
        queue = await _lock_queue(transaction, old)
        await schedules.put(transaction, [holder])
        await committing.save(transaction, [notifying.redirect(queue.agenda, job, now)], now, by)
        await access.delete_grant(transaction, _history_grant(old))
    if not stored.owner.admin:
        await access.put_grants(transaction, [_history_grant(stored)])
    await alerts.put(transaction, stored)


def _history_grant(stored: StoredAlert) -> Grant:
    """With it the owner can read the alert's notifications, and cancel them."""
    return Grant(stored.owner.principal, stored.agenda_id, AccessLevel.READ_WRITE)


async def _lock_queue(transaction: Transaction, stored: StoredAlert) -> StoredSchedule:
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
