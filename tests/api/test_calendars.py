"""Calendars, windows and fair turns on a server. Their rules are tested in tests/domain."""

import asyncio
from datetime import date

import asyncpg
import pytest

from tests.api.vocabulary import (
    DAY,
    HOUR,
    SECOND,
    around_today,
    invalid,
    now,
    refused,
    state,
    states,
    when,
)
from tests.support import eventually, sql
from tocsin.store import agendas
from tocsin.store.transaction import Transaction

pytestmark = pytest.mark.usefixtures("side_by_side")


def put(tocsin, **fields):
    return tocsin.call("PutCalendar", calendar={"calendar_id": tocsin.id, **fields})


def days(first, last):
    return [{"first_date": str(first.date()), "last_date": str(last.date())}]


def test_a_calendar_is_kept_with_its_holidays(tocsin):
    first = put(tocsin, holidays="DE-BY")
    assert first.change.created
    assert any(day.endswith("-01-06") for day in first.calendar.upcoming_holidays)
    assert date.fromisoformat(first.calendar.holidays_known_until).year >= 2100
    assert tocsin.call("GetCalendar", calendar_id=tocsin.id).calendar == first.calendar
    assert not put(tocsin, holidays="DE-BY").change.fields
    assert put(tocsin, holidays="DE", weekends=True).change.fields == ["holidays", "weekends"]
    listed = [c for page in tocsin.pages("ListCalendars", page_size=1) for c in page.calendars]
    assert [c.holidays for c in listed if c.calendar_id == tocsin.id] == ["DE"]


def test_what_is_unknown_is_refused_and_nothing_is_stored(tocsin):
    with invalid("'DE-XX'", "the regions of DE are"):
        put(tocsin, holidays="DE-XX")
    with invalid("dates: last_date"):
        put(tocsin, dates=days(now(), now() - DAY))
    with invalid("the limit is 1,000"):
        put(tocsin, dates=around_today() * 1001)
    with refused("NOT_FOUND", "calendars: there is no calendar"):
        tocsin.create(calendars=[tocsin.id])
    with refused("NOT_FOUND", "calendars: there is no calendar"):
        tocsin.call("PreviewSchedule", schedule=tocsin.definition(calendars=[tocsin.id]))
    with refused("NOT_FOUND"):
        tocsin.get()


def test_a_calendar_in_use_cannot_be_deleted(tocsin):
    put(tocsin)
    tocsin.create(calendars=[tocsin.id])
    tocsin.deactivate()
    with refused("FAILED_PRECONDITION", f"such as {tocsin.id!r}"):
        tocsin.call("DeleteCalendar", calendar_id=tocsin.id)
    tocsin.delete()
    tocsin.call("DeleteCalendar", calendar_id=tocsin.id)
    assert "deleted" in tocsin.why(now() + SECOND).explanation


def test_an_edit_takes_effect_at_once(tocsin):
    put(tocsin, dates=around_today())
    tocsin.create(every=SECOND, calendars=[tocsin.id])
    # A due time that a busy machine gets to a second late is superseded instead.
    eventually(lambda: "SKIPPED/EXCLUDED" in states(tocsin.history()))
    assert not tocsin.calls()
    put(tocsin)
    tocsin.calls(1)
    tocsin.delete()


def test_an_edit_takes_effect_for_a_run_that_has_moved(tocsin):
    put(tocsin, dates=days(now() - DAY, now() + 3 * DAY))
    rules = {"every": 30 * DAY, "calendars": [tocsin.id], "on_excluded": "ON_EXCLUDED_NEXT_DAY"}
    due = when(tocsin.start(**rules).future.due_time)
    tocsin.until(lambda schedule: "it moves" in schedule.future.detail)
    for excluded in (5, 0):
        put(tocsin, dates=days(due, due + excluded * DAY))
        schedule, moved = tocsin.get(), due + (excluded + 1) * DAY
        assert (
            when(schedule.next_execution_time) == when(schedule.future.next_attempt_time) == moved
        )
        assert f"It moves to {moved:%F %T}" in tocsin.why(due).explanation
    assert not tocsin.calls()


def test_a_calendar_that_cannot_be_read_stops_only_its_schedules(tocsin):
    put(tocsin)
    damage = f"UPDATE calendars SET definition = '7', etag = '' WHERE calendar_id = '{tocsin.id}'"
    sql(tocsin.server.database_url, damage)
    tocsin.start(calendars=[tocsin.id])
    assert "put it again" in tocsin.reaches("RETRY").last_error
    assert put(tocsin).change.fields == ["holidays"]


def test_a_window_closes_on_a_run_that_waits(tocsin):
    tocsin.call("RegisterBehavior", behavior={"behavior_id": tocsin.id, "worker": {}})
    schedule = tocsin.start(start_within=SECOND / 2)
    assert schedule.effective_max_delay.ToTimedelta() == SECOND / 2
    assert state(tocsin.wait(schedule.future)) == "SKIPPED/WINDOW_CLOSED"


def ran_in_reverse_order(tocsin, count, **timing):
    names = [f"{tocsin.id}-{n}" for n in range(count)]
    tocsin.call(
        "ApplySchedules", schedules=[tocsin.definition(schedule_id=n, **timing) for n in names]
    )
    for name in reversed(names[:-1]):
        tocsin.wait(tocsin.call("TriggerSchedule", schedule_id=name).execution)
    return names[::-1]


def test_the_schedule_that_ran_longest_ago_goes_first(tocsin):
    tocsin.register(max_concurrency=1)
    fair_order = ran_in_reverse_order(tocsin, 6, every=DAY)
    due = now() + SECOND
    while True:
        timed = [tocsin.definition(schedule_id=n, start_time=due) for n in sorted(fair_order)]
        applied = tocsin.call("ApplySchedules", schedules=timed).schedules
        if when(applied[0].future.due_time) == due:
            break
        due = now() + 4 * SECOND
    assert [call.request.schedule_id for call in tocsin.calls(11)[5:]] == fair_order


def test_a_burst_is_taken_fairly_from_both_ends(tocsin):
    due = now() + 1000 * DAY
    fair_order = ran_in_reverse_order(tocsin, 5, at=due)
    tocsin.create(at=due + HOUR)

    async def newest(limit):
        connection = await asyncpg.connect(tocsin.server.database_url)
        try:
            transaction = Transaction(connection, clock=None)
            found = await agendas.lock_due(
                transaction, due - HOUR, due + HOUR, limit, newest_first=True
            )
            return [agenda.schedule_id for agenda in found]
        finally:
            await connection.close()

    assert asyncio.run(newest(4)) == [tocsin.id, *fair_order[:3]]
