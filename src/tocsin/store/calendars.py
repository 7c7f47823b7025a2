"""Calendars. Nothing of one is copied into its schedules, so an edit writes one row."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date

import msgspec
from msgspec.structs import replace

from tocsin.domain.calendar import Calendar, StoredCalendar
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.limits import CALENDARS
from tocsin.domain.schedule import RunSpec
from tocsin.offloading import in_turn
from tocsin.store import access, rows
from tocsin.store.shared_transactions import merged
from tocsin.store.table import Row, Table
from tocsin.store.transaction import Filter, RowLock, Transaction

_CALENDAR = Table(
    StoredCalendar,
    calendar_id=("text", lambda stored: stored.calendar.calendar_id),
    definition=("json", lambda stored: stored.calendar),
    holiday_dates="text",
    holidays_known_until="date",
    etag="text",
    create_time="timestamptz",
    update_time="timestamptz",
)
_SELECT = f"SELECT {_CALENDAR.select} FROM calendars"

_dates_by_etag: dict[str, ExcludedDates] = {}


async def read(
    transaction: Transaction, calendar_id: str, lock: RowLock = ""
) -> StoredCalendar | None:
    row = await transaction.fetchrow(f"{_SELECT} WHERE calendar_id = $1 {lock}", calendar_id)
    return None if row is None else _stored(dict(row))


async def page(
    transaction: Transaction, viewer: list[str] | None, after: str, limit: int
) -> list[StoredCalendar]:
    where = _visible(viewer)
    where.add("calendar_id > {}", after)
    found = await transaction.fetch(f"{_SELECT} {where.page('calendar_id', limit)}", *where.values)
    return [_stored(dict(row)) async for _, row in in_turn(found)]


async def ids(transaction: Transaction, viewer: list[str] | None) -> list[str]:
    where = _visible(viewer)
    sql = f"SELECT calendar_id FROM calendars {where.where()}"
    return await transaction.fetch_column(sql, *where.values)


def _visible(viewer: list[str] | None) -> Filter:
    where = Filter()
    where.add(access.by_namespace("calendar_id", outside="true"), viewer)
    return where


async def exclude_writers(transaction: Transaction) -> None:
    """Those who only read calendars, or name them in a schedule, go on."""
    await transaction.execute("LOCK calendars IN SHARE ROW EXCLUSIVE MODE")


async def put(transaction: Transaction, stored: StoredCalendar) -> None:
    await transaction.write(_CALENDAR.upsert("calendars"), _CALENDAR.rows([stored]))


async def delete(transaction: Transaction, calendar_id: str) -> None:
    await transaction.execute("DELETE FROM calendars WHERE calendar_id = $1", calendar_id)


async def named_by(transaction: Transaction, calendar_id: str) -> str | None:
    """Some schedule that names the calendar."""
    schedule_id: str | None = await transaction.fetchval(
        """SELECT schedule_id FROM schedules
        WHERE delete_time IS NULL AND (rules -> 'calendars')::jsonb ? $1 LIMIT 1""",
        calendar_id,
    )
    return schedule_id


@merged("calendar_ids")
async def dates_of(
    transaction: Transaction, calendar_ids: Collection[str], lock: RowLock = ""
) -> dict[str, ExcludedDates]:
    """Of those that exist. A calendar's dates are read only once after each edit."""
    if not calendar_ids:
        return {}
    sql = f"SELECT calendar_id, etag FROM calendars WHERE calendar_id = ANY($1) {lock}"
    etags = await transaction.fetch(sql, list(calendar_ids))
    dates = {name: _dates_by_etag[etag] for name, etag in etags if etag in _dates_by_etag}
    if edited := [name for name, _ in etags if name not in dates]:
        if len(_dates_by_etag) > 2 * CALENDARS:
            _dates_by_etag.clear()
        for row in await transaction.fetch(f"{_SELECT} WHERE calendar_id = ANY($1)", edited):
            stored = _stored(dict(row))
            dates[row["calendar_id"]] = _dates_by_etag[stored.etag] = stored.excluded_dates()
    return dates


def named_in(specs: Iterable[RunSpec]) -> set[str]:
    return {name for spec in specs for name in spec.rules.calendars}


def with_dates(spec: RunSpec, dates: Mapping[str, ExcludedDates]) -> RunSpec:
    """Only a deleted schedule can name a calendar that is gone."""
    found = tuple(dates[name] for name in spec.rules.calendars if name in dates)
    return replace(spec, calendar_dates=found)


async def specs_from(transaction: Transaction, found: Iterable[Row]) -> list[RunSpec]:
    """The specs with their calendars' dates. If none names a calendar, it makes no query."""
    specs = list(map(rows.spec_from, found))
    dates = await dates_of(transaction, named_in(specs))
    return [with_dates(spec, dates) for spec in specs] if dates else specs


def _stored(row: Row) -> StoredCalendar:
    try:
        return _CALENDAR.read(row, calendar=msgspec.json.decode(row["definition"], type=Calendar))
    except msgspec.DecodeError:
        # It then knows no date, so its own schedules fail until it is put again, and no others.
        unknown = {**row, "holiday_dates": "[]", "holidays_known_until": date.min}
        return _CALENDAR.read(unknown, calendar=Calendar(row["calendar_id"]))
