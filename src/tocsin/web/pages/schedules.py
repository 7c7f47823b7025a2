"""The list of schedules, and the page of one."""

from aiohttp import web

from tocsin.domain.errors import Denied, Invalid, NotFound
from tocsin.v1 import behavior_pb2, execution_pb2, schedule_pb2
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web import fields, wording
from tocsin.web.visit import Visit, http_status, redirect

_PAGE = 50
_STRIP = 12
_HISTORY = 20


async def show_all(visit: Visit) -> web.Response:
    behaviors = await invocable_behaviors(visit)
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
        may_invoke=await may_invoke(visit, schedule.behavior_id),
        answer=await _explain(visit, schedule_id) if "why" in visit.request.query else None,
    )


async def get_schedule(visit: Visit, schedule_id: str) -> Schedule:
    request = schedule_pb2.GetScheduleRequest(schedule_id=schedule_id)
    return (await visit.call(request, schedule_pb2.GetScheduleResponse)).schedule


async def may_invoke(visit: Visit, behavior_id: str) -> bool:
    """A caller sees a behavior exactly when they may invoke it."""
    request = behavior_pb2.GetBehaviorRequest(behavior_id=behavior_id)
    try:
        await visit.call(request, behavior_pb2.GetBehaviorResponse)
    except (NotFound, Denied):
        return False
    return True


async def invocable_behaviors(visit: Visit) -> list[behavior_pb2.Behavior]:
    """The first page of them, to suggest. Any other can be typed."""
    reply = await visit.call(
        behavior_pb2.ListBehaviorsRequest(page_size=200), behavior_pb2.ListBehaviorsResponse
    )
    return [behavior for behavior in reply.behaviors if not behavior.manual_only]


async def _explain(visit: Visit, schedule_id: str) -> schedule_pb2.ExplainScheduleResponse:
    request = schedule_pb2.ExplainScheduleRequest(schedule_id=schedule_id)
    try:
        if time := visit.query("why"):
            request.time.FromDatetime(fields.read_time(time, visit.zone))
        return await visit.call(request, schedule_pb2.ExplainScheduleResponse)
    except Invalid as error:
        return schedule_pb2.ExplainScheduleResponse(explanation=str(error))
