from functools import partial

from tocsin.api.convert.calendars import calendar_message, read_calendar
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import list_reply
from tocsin.api.services.service import Service
from tocsin.domain.calendar import StoredCalendar
from tocsin.engine.operations import calendars
from tocsin.v1 import calendar_pb2 as pb


class CalendarService(Service):
    async def PutCalendar(self, request: pb.PutCalendarRequest) -> pb.PutCalendarResponse:
        stored, change = await calendars.put(
            self.context,
            self.permit,
            read_calendar(request.calendar),
            dry_run=request.validate_only,
        )
        return to_message(pb.PutCalendarResponse, calendar=self._shown(stored), change=change)

    async def GetCalendar(self, request: pb.GetCalendarRequest) -> pb.GetCalendarResponse:
        stored = await calendars.get(self.context, self.permit, request.calendar_id)
        return pb.GetCalendarResponse(calendar=self._shown(stored))

    async def ListCalendars(self, request: pb.ListCalendarsRequest) -> pb.ListCalendarsResponse:
        return await list_reply(
            self.context,
            request,
            pb.ListCalendarsResponse,
            read=partial(calendars.page, self.context, self.permit),
            place_of=lambda stored: stored.calendar.calendar_id,
            show=calendar_message,
        )

    async def DeleteCalendar(self, request: pb.DeleteCalendarRequest) -> pb.DeleteCalendarResponse:
        await calendars.delete(self.context, self.permit, request.calendar_id)
        return pb.DeleteCalendarResponse()

    def _shown(self, stored: StoredCalendar) -> pb.Calendar:
        return calendar_message(stored, self.context.database.clock.now().date())
