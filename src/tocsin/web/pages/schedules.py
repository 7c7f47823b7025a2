"""The list of schedules, and the page of one."""

from aiohttp import web

from tocsin.domain.errors import Invalid, NotFound
from tocsin.v1 import execution_pb2, schedule_pb2
from tocsin.web import fields, wording
from tocsin.web.pages.lookups import find_behavior, get_schedule, suggested_behaviors
from tocsin.web.visit import Visit, http_status, redirect

_PAGE = 50
_STRIP = 12
_HISTORY = 20


async def show_all(visit: Visit) -> web.Response:
    behaviors = await suggested_behaviors(visit)
    page, error = schedule_pb2.ListSchedulesResponse(), None
    state, label = wording.SCHEDULE_STATES.get(visit.query("state")), visit.query("label")
    try:
        request = schedule_pb2.ListSchedulesRequest(
            search=visit.query("search"),
            states=[state] if state else [],
            failing=visit.query("state") == "failing",
            behavior_id=visit.query("behavior"),
            labels=fields.read_labels([label], {}),
            recent_executions=_STRIP,
            page_size=_PAGE,
            page_token=visit.query("page"),
        )
        page = await visit.call(request, schedule_pb2.ListSchedulesResponse)
    except Invalid as refusal:
        error = refusal
    code = http_status(error) if error else 200
    return await visit.page("schedules.html", code, page=page, behaviors=behaviors, error=error)


async def show_one(visit: Visit) -> web.Response:
    schedule_id = visit.query("id")
    history = execution_pb2.ListExecutionsRequest(schedule_id=schedule_id, page_size=_HISTORY)
    try:
        schedule = await get_schedule(visit, schedule_id)
    except NotFound:
        if (await visit.call(history, execution_pb2.ListExecutionsResponse)).executions:
            return redirect("/executions", schedule=schedule_id, notice="gone")
        raise
    return await visit.page(
        "schedule.html",
        schedule=schedule,
        history=await visit.call(history, execution_pb2.ListExecutionsResponse),
        may_invoke=bool(await find_behavior(visit, schedule.behavior_id)),
        answer=await _explain(visit, schedule_id) if "why" in visit.request.query else None,
    )


async def _explain(visit: Visit, schedule_id: str) -> schedule_pb2.ExplainScheduleResponse:
    request = schedule_pb2.ExplainScheduleRequest(schedule_id=schedule_id)
    try:
        if time := visit.query("why"):
            request.time.FromDatetime(fields.read_time(time, visit.zone))
        return await visit.call(request, schedule_pb2.ExplainScheduleResponse)
    except Invalid as error:
        return schedule_pb2.ExplainScheduleResponse(explanation=str(error))
