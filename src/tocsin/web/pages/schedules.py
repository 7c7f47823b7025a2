"""The list of schedules, and the page of one."""

from aiohttp import web

from tocsin.domain.errors import Invalid, NotFound
from tocsin.v1 import execution_pb2, schedule_pb2
from tocsin.web import schedule_form
from tocsin.web.pages.lookups import find_behavior, get_schedule, suggested_behaviors
from tocsin.web.request_context import RequestContext, http_status, redirect
from tocsin.wording.enums import words
from tocsin.wording.typed_times import Lean, parse_moment

_PAGE = 50
_STRIP = 12
_HISTORY = 20


async def show_all(context: RequestContext) -> web.Response:
    behaviors = await suggested_behaviors(context)
    page, error = schedule_pb2.ListSchedulesResponse(), None
    state = words(schedule_pb2.ScheduleState).get(context.query("state"))
    try:
        request = schedule_pb2.ListSchedulesRequest(
            search=context.query("search"),
            states=[state] if state else [],
            failing=context.query("state") == "failing",
            behavior_id=context.query("behavior"),
            labels=schedule_form.read_pairs([context.query("label")], {}),
            recent_executions=_STRIP,
            page_size=_PAGE,
            page_token=context.query("page"),
        )
        page = await context.call(request, schedule_pb2.ListSchedulesResponse)
    except Invalid as refusal:
        error = refusal
    code = http_status(error) if error else 200
    return await context.page("schedules.html", code, page=page, behaviors=behaviors, error=error)


async def show_one(context: RequestContext) -> web.Response:
    schedule_id = context.query("id")
    history = execution_pb2.ListExecutionsRequest(schedule_id=schedule_id, page_size=_HISTORY)
    try:
        schedule = await get_schedule(context, schedule_id)
    except NotFound:
        if (await context.call(history, execution_pb2.ListExecutionsResponse)).executions:
            return redirect("/executions", schedule=schedule_id, notice="gone")
        raise
    return await context.page(
        "schedule.html",
        schedule=schedule,
        history=await context.call(history, execution_pb2.ListExecutionsResponse),
        may_invoke=bool(await find_behavior(context, schedule.behavior_id)),
        answer=await _explain(context, schedule_id) if "why" in context.request.query else None,
    )


async def _explain(
    context: RequestContext, schedule_id: str
) -> schedule_pb2.ExplainScheduleResponse:
    request = schedule_pb2.ExplainScheduleRequest(schedule_id=schedule_id)
    try:
        if time := context.query("why"):
            request.time.FromDatetime(parse_moment(time, context.zone, Lean.PAST))
        return await context.call(request, schedule_pb2.ExplainScheduleResponse)
    except Invalid as error:
        return schedule_pb2.ExplainScheduleResponse(explanation=str(error))
