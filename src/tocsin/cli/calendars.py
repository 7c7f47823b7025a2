"""`tocsin calendar`."""

from cyclopts import App

from tocsin.cli.flags.declaring import flags_for
from tocsin.cli.flags.writing import given, write_flags
from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.terminal import facts, say
from tocsin.cli.values import DryRun
from tocsin.cli.views.changes import headline_of
from tocsin.v1.calendar_pb2 import (
    Calendar,
    DeleteCalendarRequest,
    GetCalendarRequest,
    ListCalendarsRequest,
    PutCalendarRequest,
)
from tocsin.wording.inputs import other_facts
from tocsin.wording.times import stamp
from tocsin.wording.values import counted

app = App(name="calendar")

_HEADINGS = ("calendar", "holidays", "weekends", "dates")


@flags_for(Calendar)
class CalendarFlags:
    pass


NO_CALENDAR_FLAGS = CalendarFlags()


@app.command(sort_key=1)
async def put(
    calendar_id: str,
    /,
    *,
    definition: CalendarFlags = NO_CALENDAR_FLAGS,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Create a calendar, or replace one as a whole.

    For example: `tocsin calendar put days-off --holidays DE-BY --weekends`. It takes effect at once
    for every schedule that names it with `--calendar`.
    """
    calendar = Calendar(calendar_id=calendar_id)
    write_flags(given(definition), calendar)
    request = PutCalendarRequest(calendar=calendar, validate_only=dry_run)
    async with remote.connect() as connection:
        reply = await connection.calendars.PutCalendar(request)
    headline = headline_of(reply.change, dry_run=dry_run)
    print_json(reply.calendar) if remote.json else _show(reply.calendar, headline)


@app.command(sort_key=2)
async def get(calendar_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Show one calendar, with its next holidays."""
    async with remote.connect() as connection:
        reply = await connection.calendars.GetCalendar(GetCalendarRequest(calendar_id=calendar_id))
    print_json(reply.calendar) if remote.json else _show(reply.calendar)


@app.command(sort_key=3)
async def list_(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """List calendars."""
    request = ListCalendarsRequest()
    if_empty = "There are no calendars yet. `tocsin calendar put --help` shows how to add one."
    async with remote.connect() as connection:
        method = connection.calendars.ListCalendars
        await print_list(method, request, _HEADINGS, _row, if_empty, json=remote.json)


@app.command(sort_key=4)
async def delete(calendar_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Delete a calendar that no schedule names."""
    request = DeleteCalendarRequest(calendar_id=calendar_id)
    async with remote.connect() as connection:
        reply = await connection.calendars.DeleteCalendar(request)
    print_json(reply) if remote.json else say(f"Deleted {calendar_id}.")


def _row(calendar: Calendar) -> Row:
    dates = counted(len(calendar.dates), "range") if calendar.dates else ""
    return Row([calendar.calendar_id, calendar.holidays, "yes" if calendar.weekends else "", dates])


def _show(calendar: Calendar, headline: str = "") -> None:
    say(headline, (calendar.calendar_id, "bold"))
    facts(
        [
            *other_facts(calendar, ()),
            ("Next holidays", ", ".join(calendar.upcoming_holidays)),
            ("Known until", calendar.holidays_known_until),
            ("Changed", "" if headline else stamp(calendar.update_time)),
        ]
    )
