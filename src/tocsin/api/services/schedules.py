from collections.abc import AsyncGenerator
from functools import partial
from uuid import uuid4

from tocsin.api import watching
from tocsin.api.convert import masks
from tocsin.api.convert.audit import revision_message
from tocsin.api.convert.reading import from_message, read_field, read_time
from tocsin.api.convert.schedules import read_schedule, schedule_message
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import PAGE_BYTES, list_reply, place_in, token_for
from tocsin.api.preview import preview
from tocsin.api.services.executions import shown
from tocsin.api.services.service import Service
from tocsin.domain import limits
from tocsin.domain.bulk import BulkAction, BulkChange
from tocsin.domain.schedule import Schedule, check_labels
from tocsin.domain.selector import Selector
from tocsin.engine.operations import (
    auditing,
    behaviors,
    bulk,
    calendars,
    defining,
    history,
    holding,
    runs,
    schedules,
)
from tocsin.engine.operations.views import ScheduleForCaller
from tocsin.offloading import aside_if_large, in_turn
from tocsin.store.schedules import ScheduleQuery
from tocsin.v1 import schedule_pb2 as pb


class ScheduleService(Service):
    async def CreateSchedule(self, request: pb.CreateScheduleRequest) -> pb.CreateScheduleResponse:
        view = await defining.create(
            self.context,
            self.permit,
            await _read(request.schedule, default_id=str(uuid4())),
            (request.request_id, request.schedule.schedule_id),
            dry_run=request.validate_only,
        )
        return pb.CreateScheduleResponse(schedule=await _shown(view))

    async def GetSchedule(self, request: pb.GetScheduleRequest) -> pb.GetScheduleResponse:
        view = await schedules.get(self.context, self.permit, request.schedule_id)
        return pb.GetScheduleResponse(schedule=await _shown(view))

    async def ListSchedules(self, request: pb.ListSchedulesRequest) -> pb.ListSchedulesResponse:
        query = from_message(ScheduleQuery, request, selector=from_message(Selector, request))
        check_labels(query.selector.labels)
        return await list_reply(
            self.context,
            request,
            pb.ListSchedulesResponse,
            read=partial(
                schedules.page, self.context, self.permit, query, request.recent_executions
            ),
            place_of=lambda view: query.place_of(view.agenda),
            show=partial(_shown, in_list=True),
            order="soonest" if query.soonest_first else "",
        )

    async def UpdateSchedule(self, request: pb.UpdateScheduleRequest) -> pb.UpdateScheduleResponse:
        view = await defining.update(
            self.context,
            self.permit,
            request.schedule.schedule_id,
            await aside_if_large(request.ByteSize(), partial(masks.read_edit, request)),
            dry_run=request.validate_only,
        )
        return pb.UpdateScheduleResponse(schedule=await _shown(view))

    async def DeleteSchedule(self, request: pb.DeleteScheduleRequest) -> pb.DeleteScheduleResponse:
        await self._switch(request.schedule_id, BulkAction.DELETE, request.etag)
        return pb.DeleteScheduleResponse()

    async def DeactivateSchedule(
        self, request: pb.DeactivateScheduleRequest
    ) -> pb.DeactivateScheduleResponse:
        view = await self._switch(request.schedule_id, BulkAction.DEACTIVATE)
        # The owner of its behavior may be allowed to stop it, but not to read it.
        bare = pb.Schedule(schedule_id=request.schedule_id, state=pb.SCHEDULE_STATE_DEACTIVATED)
        return pb.DeactivateScheduleResponse(schedule=await _shown(view) if view.level else bare)

    async def ReactivateSchedule(
        self, request: pb.ReactivateScheduleRequest
    ) -> pb.ReactivateScheduleResponse:
        view = await self._switch(request.schedule_id, BulkAction.REACTIVATE)
        return pb.ReactivateScheduleResponse(schedule=await _shown(view))

    async def TriggerSchedule(
        self, request: pb.TriggerScheduleRequest
    ) -> pb.TriggerScheduleResponse:
        due_time = read_time(request, "due_time")
        arguments = None
        if request.HasField("arguments"):
            read = partial(read_field, request, "arguments", str)
            arguments = await aside_if_large(request.ByteSize(), read)
        execution = await runs.trigger(
            self.context, self.permit, request.schedule_id, due_time, arguments, request.request_id
        )
        return pb.TriggerScheduleResponse(execution=await shown(execution))

    async def ApplySchedules(self, request: pb.ApplySchedulesRequest) -> pb.ApplySchedulesResponse:
        limits.check_entries("schedules", request.schedules, limits.APPLIED_SCHEDULES)
        readers = [partial(_read, message) for message in request.schedules]
        views, changes = await defining.apply(
            self.context, self.permit, readers, dry_run=request.validate_only
        )
        response = to_message(pb.ApplySchedulesResponse, changes=changes)
        size = response.ByteSize()
        async for _, view in in_turn(() if request.changes_only else views):
            message = await _shown(view, in_list=True)
            if (size := size + message.ByteSize() + 8) > PAGE_BYTES:
                break
            response.schedules.append(message)
        return response

    async def BulkChangeSchedules(
        self, request: pb.BulkChangeSchedulesRequest
    ) -> pb.BulkChangeSchedulesResponse:
        listing = f"{type(request).__name__}/{request.action}/{request.validate_only}/"
        after = place_in(self.context, request.page_token, listing)
        page = await bulk.change(
            self.context, self.permit, from_message(BulkChange, request), after
        )
        token = page.last_id and token_for(self.context, page.last_id, listing)
        return to_message(pb.BulkChangeSchedulesResponse, page, next_page_token=token)

    async def PreviewSchedule(
        self, request: pb.PreviewScheduleRequest
    ) -> pb.PreviewScheduleResponse:
        context, asked = self.context, request.schedule
        policy = await behaviors.retry_policy(context, self.permit, asked.behavior_id)
        limits.check_entries("calendars", asked.calendars, limits.CALENDARS_OF_A_SCHEDULE)
        dates = await calendars.dates_of(context, self.permit, asked.schedule_id, asked.calendars)
        subject = asked.schedule_id, asked.behavior_id, asked.entity_id, asked.labels
        holds = await holding.with_an_end(context, self.permit, *subject)
        now, max_delay = context.database.clock.now(), context.settings.default_max_delay
        return await preview(request, now, max_delay, policy, dates, holds)

    async def ExplainSchedule(
        self, request: pb.ExplainScheduleRequest
    ) -> pb.ExplainScheduleResponse:
        time = read_time(request, "time")
        answer = await history.why(self.context, self.permit, request.schedule_id, time)
        return to_message(
            pb.ExplainScheduleResponse,
            explanation=answer.text,
            time=answer.time,
            revision=answer.revision,
            execution=await shown(answer.execution) if answer.execution else None,
            previous=await shown(answer.previous) if answer.previous else None,
        )

    async def ListRevisions(self, request: pb.ListRevisionsRequest) -> pb.ListRevisionsResponse:
        asked = request.schedule_id, request.max_number
        return await list_reply(
            self.context,
            request,
            pb.ListRevisionsResponse,
            read=partial(auditing.revision_page, self.context, self.permit, *asked),
            place_of=lambda revision: str(revision.number),
            show=lambda revision: aside_if_large(
                len(revision.schedule.spec.arguments), partial(revision_message, revision)
            ),
        )

    async def RollbackSchedule(
        self, request: pb.RollbackScheduleRequest
    ) -> pb.RollbackScheduleResponse:
        asked = request.schedule_id, request.number, request.etag
        view = await auditing.roll_back(
            self.context, self.permit, *asked, dry_run=request.validate_only
        )
        return pb.RollbackScheduleResponse(schedule=await _shown(view))

    def WatchSchedules(
        self, request: pb.WatchSchedulesRequest
    ) -> AsyncGenerator[pb.WatchSchedulesResponse, None]:
        return watching.watch_schedules(self.context, self.feed, self.permit.caller, request)

    async def _switch(
        self, schedule_id: str, action: BulkAction, etag: str = ""
    ) -> ScheduleForCaller:
        return await schedules.switch(self.context, self.permit, schedule_id, action, etag)


async def _read(message: pb.Schedule, default_id: str = "") -> Schedule:
    return await aside_if_large(message.ByteSize(), partial(read_schedule, message, default_id))


async def _shown(view: ScheduleForCaller, *, in_list: bool = False) -> pb.Schedule:
    spec = view.agenda.spec
    size = len(spec.arguments) + spec.search_size
    return await aside_if_large(size, partial(schedule_message, view, in_list=in_list))
