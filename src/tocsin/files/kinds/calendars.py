"""Calendars. They have no labels, so they are never pruned."""

from collections.abc import AsyncIterator, Sequence
from copy import deepcopy
from dataclasses import replace

from tocsin.client.connection import Connection, listed
from tocsin.domain.limits import CALENDARS_OF_A_SCHEDULE
from tocsin.files.kinds.kind import EntryKind, FileEntry, Plan
from tocsin.v1.calendar_pb2 import Calendar, ListCalendarsRequest, PutCalendarRequest
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import Schedule


class Calendars(EntryKind[Calendar]):
    def stored(self, connection: Connection) -> AsyncIterator[Calendar]:
        return listed(connection.calendars.ListCalendars, ListCalendarsRequest())

    async def put_one(
        self, connection: Connection, resource: Calendar, validate_only: bool
    ) -> Change:
        request = PutCalendarRequest(calendar=resource, validate_only=validate_only)
        return (await connection.calendars.PutCalendar(request)).change


CALENDARS = Calendars(Calendar)


def without_new_calendars(
    schedules: Sequence[FileEntry[Schedule]], earlier: Plan
) -> dict[str, FileEntry[Schedule]]:
    """Those that name a calendar which is still to be stored, as the server can check them now."""
    new = {calendar.id for calendar, change in earlier.edits[CALENDARS] if change.created}
    probes = {}
    for one in schedules:
        named = one.message.calendars
        # One that is past the limit goes as it is, to be refused.
        if new.intersection(named) and len(named) <= CALENDARS_OF_A_SCHEDULE:
            probe = deepcopy(one.message)
            probe.calendars[:] = [name for name in named if name not in new]
            probes[one.id] = replace(one, message=probe)
    return probes
