"""The list of executions, and the page of one."""

from contextlib import aclosing, suppress
from datetime import datetime, timedelta
from typing import Any

from aiohttp import web

from tocsin.domain.errors import Invalid, NotFound
from tocsin.http_api.errors import http_status
from tocsin.v1 import execution_pb2
from tocsin.v1.execution_pb2 import ExecutionState, StreamLogRequest, StreamLogResponse
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.pages.lookups import UNDER_WAY, get_schedule, list_executions, may_edit
from tocsin.web.request_context import RequestContext
from tocsin.wording.enums import words
from tocsin.wording.logs import format_progress, plain
from tocsin.wording.times import utc
from tocsin.wording.typed_times import Lean, parse_moment
from tocsin.wording.values import about, parse_count

_PAGE = 50
_UNDER_WAY_SHOWN = 10
_LOG_CHARACTERS = 20_000
_PERIODS = {"Today": (0, 24), "Last night": (-6, 8), "Yesterday": (-24, 0)}
"""In hours from the last midnight."""


async def show_all(context: RequestContext) -> web.Response:
    now = utc((await context.status()).time)
    page, under_way, error = execution_pb2.ListExecutionsResponse(), None, None
    try:
        filters = _filters(context, now)
        if "order" in filters and not (filters["states"] or context.query("page")):
            asked = filters | {"order": None, "states": UNDER_WAY}
            under_way = await list_executions(context, page_size=_UNDER_WAY_SHOWN, **asked)
        token = context.query("page")
        page = await list_executions(context, page_size=_PAGE, page_token=token, **filters)
    except Invalid as refusal:
        error = refusal
    midnight = now.astimezone(context.zone).replace(hour=0, minute=0)
    periods = {
        name: [f"{midnight + timedelta(hours=hour):%Y-%m-%dT%H:%M}" for hour in hours]
        for name, hours in _PERIODS.items()
    }
    return await context.page(
        "executions.html",
        http_status(error),
        page=page,
        under_way=under_way,
        periods=periods,
        error=error,
    )


def _filters(context: RequestContext, now: datetime) -> dict[str, Any]:
    """What has ended goes by its end, unless a period is asked for. Futures must be asked for."""
    waiting = context.query("state") == "waiting"
    state = words(ExecutionState).get("created" if waiting else context.query("state"))
    filters = {
        "search": context.query("search"),
        "schedule_id": context.query("schedule"),
        "behavior_id": context.query("behavior"),
        "entity_id": context.query("entity"),
        "states": [state] if state else [],
    }
    period = {}
    for name, field in (("from", "start_time"), ("until", "end_time")):
        if text := context.query(name):
            with about(name):
                period[field] = parse_moment(text, context.zone, Lean.PAST)
    if not waiting and state in (*UNDER_WAY, execution_pb2.EXECUTION_STATE_CREATED):
        return filters | period
    if waiting or period:
        return filters | period | {"end_time": min(now, period.get("end_time", now))}
    return filters | {"order": execution_pb2.EXECUTION_ORDER_END_TIME}


async def show_one(context: RequestContext) -> web.Response:
    request = execution_pb2.GetExecutionRequest(execution_id=context.query("id"))
    execution = (await context.call(request, execution_pb2.GetExecutionResponse)).execution
    schedule: Schedule | None = None
    if execution.schedule_id:
        with suppress(NotFound):
            schedule = await get_schedule(context, execution.schedule_id)
    attempt, log = await _log(context) if execution.attempts else (0, "")
    return await context.page(
        "execution.html",
        execution=execution,
        schedule=schedule,
        progress=format_progress(execution),
        logged_attempt=attempt,
        log=plain(log[-_LOG_CHARACTERS:]),
        log_is_cut=len(log) > _LOG_CHARACTERS,
        may_edit=schedule and await may_edit(context, schedule),
    )


async def show_log(context: RequestContext) -> web.Response:
    return web.Response(text=plain((await _log(context))[1]))


async def _log(context: RequestContext) -> tuple[int, str]:
    """The number of the attempt that is asked for, or else of the latest, and all that it kept."""
    request = StreamLogRequest(
        execution_id=context.query("id"), attempt=parse_count(context.query("attempt") or "0")
    )
    stream = context.gateway.stream(request, StreamLogResponse, context.credentials)
    async with aclosing(stream) as messages:
        pieces = [message async for message in messages]
    return pieces[0].attempt, "".join(piece.text for piece in pieces)
