"""Calendars. They have no labels, so they are never pruned."""

from collections.abc import AsyncIterator, Sequence
from copy import deepcopy
from dataclasses import replace

from tocsin.client.connection import CallError, Connection, pages
from tocsin.domain.limits import CALENDARS_OF_A_SCHEDULE
from tocsin.files.kinds.kind import Definition, Plan, ResourceKind, located
from tocsin.v1.calendar_pb2 import Calendar, ListCalendarsRequest, PutCalendarRequest
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import Schedule


class Calendars(ResourceKind[Calendar]):
    async def stored(self, connection: Connection) -> AsyncIterator[Calendar]:
        async for page in pages(connection.calendars.ListCalendars, ListCalendarsRequest()):
            for calendar in page.calendars:
                yield calendar

    async def put(
        self,
        connection: Connection,
        definitions: Sequence[Definition[Calendar]],
        *,
        validate_only: bool,
    ) -> AsyncIterator[Change]:
        for one in definitions:
            request = PutCalendarRequest(calendar=one.message, validate_only=validate_only)
            try:
                yield (await connection.calendars.PutCalendar(request)).change
            except CallError as error:
                raise located(error, {"calendar": one}) from None


CALENDARS = Calendars(Calendar)


def without_new_calendars(
    schedules: Sequence[Definition[Schedule]], earlier: Plan
) -> dict[str, Definition[Schedule]]:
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
