"""Calendars. They have no labels, so they are never pruned."""

from collections.abc import AsyncIterator, Sequence

from tocsin.client.connection import CallError, Connection, pages
from tocsin.files.kinds.kind import Definition, ResourceKind, located
from tocsin.v1.calendar_pb2 import Calendar, ListCalendarsRequest, PutCalendarRequest
from tocsin.v1.change_pb2 import Change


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
