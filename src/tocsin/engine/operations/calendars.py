"""Putting, reading and deleting calendars."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from tocsin.domain import limits
from tocsin.domain.access import Permit
from tocsin.domain.audit import ResourceKind
from tocsin.domain.calendar import Calendar, StoredCalendar, changed_fields, check_calendar
from tocsin.domain.errors import ErrorReason, Invalid, NotFound, WrongState
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.limits import no_such
from tocsin.domain.public_holidays import public_holidays
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.namespaces import require_room
from tocsin.engine.operations.views import Change
from tocsin.offloading import aside
from tocsin.store import audit, calendars
from tocsin.store.transaction import RowLock


async def put(
    context: Context, permit: Permit, calendar: Calendar, *, dry_run: bool
) -> tuple[StoredCalendar, Change]:
    check_calendar(calendar)
    name, place = calendar.calendar_id, calendar.holidays
    holidays, known_until = await aside(partial(public_holidays, place)) if place else ((), None)
    async with context.database.transaction(read_only=dry_run) as transaction:
        guard = Guard(transaction, permit)
        if dry_run and not await guard.owns(name) and name in await _visible_ids(guard):
            seen = await _existing(guard, name)
            if seen.calendar == calendar:
                return seen, Change(name)
        namespace = await guard.require_owner("calendar", name, lock=not dry_run)
        if not dry_run:
            await calendars.exclude_writers(transaction)
        old, now = await calendars.read(transaction, name), await transaction.now()
        if not old:
            await require_room(transaction, namespace, "calendar")
        if known_until and known_until < now.date():
            raise Invalid(
                f"holidays: those of {place} are known only until {known_until}: "
                "upgrade the holidays package, or list them in dates",
                field="holidays",
            )
        if not old and len(await calendars.ids(transaction, None)) >= limits.CALENDARS:
            raise WrongState(f"there are {limits.CALENDARS:,} calendars, which is the limit")
        etag, create_time = secrets.token_hex(8), old.create_time if old else now
        stored = StoredCalendar(calendar, holidays, known_until, etag, create_time, now)
        fields = changed_fields(old, stored) if old else []
        if old and not fields:
            return old, Change(name)
        if not dry_run:
            await calendars.put(transaction, stored)
            by, before = permit.caller.principal, old and old.calendar
            audit.record(
                transaction, ResourceKind.CALENDAR, name, by, now, before, calendar, fields
            )
        return stored, Change(name, created=old is None, fields=fields)


async def get(context: Context, permit: Permit, calendar_id: str) -> StoredCalendar:
    async with context.database.transaction(read_only=True) as transaction:
        return await _existing(Guard(transaction, permit), calendar_id)


async def page(context: Context, permit: Permit, after: str, limit: int) -> list[StoredCalendar]:
    async with context.database.transaction(read_only=True) as transaction:
        return await calendars.page(transaction, permit.caller.viewer, after, limit)


async def delete(context: Context, permit: Permit, calendar_id: str) -> None:
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        await guard.require_owner("calendar", calendar_id)
        await calendars.exclude_writers(transaction)
        # Whoever is writing a schedule that names it has locked it too.
        old = await _existing(guard, calendar_id, "FOR UPDATE")
        if schedule_id := await calendars.named_by(transaction, calendar_id):
            raise WrongState(
                f"calendar {calendar_id!r} is in use: first take it out of its schedules, "
                f"such as {schedule_id!r}",
                reason=ErrorReason.CALENDAR_IN_USE,
            )
        await calendars.delete(transaction, calendar_id)
        by, now = permit.caller.principal, await transaction.now()
        audit.record(transaction, ResourceKind.CALENDAR, calendar_id, by, now, old.calendar, None)


async def dates_of(
    context: Context, permit: Permit, schedule_id: str, calendar_ids: Collection[str]
) -> tuple[ExcludedDates, ...]:
    """For a preview. Whoever may read a schedule can already see which dates it leaves out."""
    if not calendar_ids:
        return ()
    async with context.database.transaction(read_only=True) as transaction:
        guard = Guard(transaction, permit)
        known = await _visible_ids(guard)
        if not {*known} >= {*calendar_ids}:
            with suppress(NotFound, Invalid):
                known += (await guard.schedule(schedule_id, named=())).agenda.spec.rules.calendars
        dates = await calendars.dates_of(transaction, {*calendar_ids} & {*known})
        await require_calendars(guard, calendar_ids, dates)
    return tuple(dates[name] for name in calendar_ids)


async def require_calendars(guard: Guard, named: Collection[str], found: Collection[str]) -> None:
    """Refuses a schedule that names a calendar that was not found."""
    for name in named:
        if name not in found:
            raise no_such("calendar", name, await _visible_ids(guard), field="calendars")


async def _existing(guard: Guard, calendar_id: str, lock: RowLock = "") -> StoredCalendar:
    limits.check_id("calendar_id", calendar_id)
    known = await _visible_ids(guard)
    if calendar_id in known and (
        stored := await calendars.read(guard.transaction, calendar_id, lock)
    ):
        return stored
    raise no_such("calendar", calendar_id, known)


async def _visible_ids(guard: Guard) -> list[str]:
    return await calendars.ids(guard.transaction, guard.permit.caller.viewer)
