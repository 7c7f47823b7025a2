"""The list of schedules, and the page of one."""

from collections import defaultdict
from collections.abc import Sequence

from aiohttp import web

from tocsin.domain.errors import Invalid, NotFound
from tocsin.domain.zones import load_zone
from tocsin.http_api.errors import http_status
from tocsin.v1 import schedule_pb2
from tocsin.v1.schedule_pb2 import ListSchedulesRequest, ListSchedulesResponse, Schedule
from tocsin.web import schedule_form
from tocsin.web.pages.lookups import (
    get_schedule,
    latest_executions,
    list_executions,
    may_edit,
    suggested_behaviors,
)
from tocsin.web.request_context import RequestContext, redirect
from tocsin.wording.enums import words
from tocsin.wording.times import zone_of
from tocsin.wording.typed_times import Lean, parse_moment

_FILTERS = ("search", "state", "behavior", "label")

_PAGE = 50
_STRIP = 12
_HISTORY = 20
_CHAIN = 101
_STRIP_IN_CHAIN = 6


def typed_filters(context: RequestContext) -> dict[str, str]:
    return {name: text for name in _FILTERS if (text := context.query(name))}


def filtered_by(context: RequestContext) -> ListSchedulesRequest:
    state = words(schedule_pb2.ScheduleState).get(context.query("state"))
    return ListSchedulesRequest(
        search=context.query("search"),
        states=[state] if state else [],
        needs_attention=context.query("state") == "failing",
        behavior_id=context.query("behavior"),
        labels=schedule_form.read_pairs([context.query("label")], {}),
    )


async def show_all(context: RequestContext) -> web.Response:
    behaviors = await suggested_behaviors(context)
    page, error = ListSchedulesResponse(), None
    try:
        request = filtered_by(context)
        request.recent_executions, request.page_size = _STRIP, _PAGE
        request.page_token = context.query("page")
        page = await context.call(request, ListSchedulesResponse)
    except Invalid as refusal:
        error = refusal
    return await context.page(
        "schedules.html",
        http_status(error),
        page=page,
        filters=typed_filters(context),
        behaviors=behaviors,
        error=error,
    )


async def show_one(context: RequestContext) -> web.Response:
    schedule_id = context.query("id")
    try:
        schedule = await get_schedule(context, schedule_id)
    except NotFound:
        if (await list_executions(context, schedule_id=schedule_id, page_size=1)).executions:
            return redirect("/executions", schedule=schedule_id, notice="gone")
        raise
    history = await latest_executions(context, _HISTORY, schedule_id=schedule_id)
    # A run that waits for its turn has not begun, and neither has the future.
    waiting = await list_executions(
        context,
        schedule_id=schedule_id,
        states=["EXECUTION_STATE_CREATED"],
        page_size=_HISTORY // 2,
    )
    shown = {schedule.future.execution_id, *(each.execution_id for each in history)}
    request = ListSchedulesRequest(
        chain_of=schedule_id, recent_executions=_STRIP_IN_CHAIN, page_size=_CHAIN
    )
    chain = await context.call(request, ListSchedulesResponse)
    return await context.page(
        "schedule.html",
        schedule=schedule,
        past=[each for each in waiting.executions if each.execution_id not in shown] + history,
        chain=chain,
        followers=_followers(chain.schedules),
        may_edit=await may_edit(context, schedule),
        answer=await _explain(context, schedule) if "why" in context.request.query else None,
    )


def _followers(chain: Sequence[Schedule]) -> dict[str, list[Schedule]]:
    """By the id of their parent, or by an empty one if that is not among them."""
    ids, by_parent = {schedule.schedule_id for schedule in chain}, defaultdict(list)
    for schedule in chain:
        parent_id = schedule.after.schedule_id
        by_parent[parent_id if parent_id in ids else ""].append(schedule)
    return by_parent


async def _explain(
    context: RequestContext, schedule: Schedule
) -> schedule_pb2.ExplainScheduleResponse:
    """The address names the zone of its time, so that it asks the same in every browser."""
    request = schedule_pb2.ExplainScheduleRequest(schedule_id=schedule.schedule_id)
    try:
        if time := context.query("why"):
            zone = load_zone(context.query("zone")) if context.query("zone") else zone_of(schedule)
            request.time.FromDatetime(parse_moment(time, zone, Lean.PAST))
        return await context.call(request, schedule_pb2.ExplainScheduleResponse)
    except Invalid as error:
        return schedule_pb2.ExplainScheduleResponse(explanation=str(error))
