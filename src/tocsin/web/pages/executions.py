"""The list of executions, and the page of one."""

from contextlib import aclosing, suppress

from aiohttp import web

from tocsin.domain.errors import NotFound
from tocsin.v1 import execution_pb2
from tocsin.v1.execution_pb2 import Execution, ExecutionState, StreamLogRequest, StreamLogResponse
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.pages.lookups import find_behavior, get_schedule
from tocsin.web.request_context import RequestContext
from tocsin.wording.enums import words
from tocsin.wording.logs import PlainLog, format_progress

_PAGE = 50
_LOG_CHARACTERS = 20_000

# Futures are due last of all, so they would fill the first pages.
BEGUN = [state for word, state in words(ExecutionState).items() if word != "created"]


async def show_all(context: RequestContext) -> web.Response:
    state = words(ExecutionState).get(context.query("state"))
    request = execution_pb2.ListExecutionsRequest(
        schedule_id=context.query("schedule"),
        behavior_id=context.query("behavior"),
        entity_id=context.query("entity"),
        states=[state] if state else BEGUN,
        page_size=_PAGE,
        page_token=context.query("page"),
    )
    page = await context.call(request, execution_pb2.ListExecutionsResponse)
    return await context.page("executions.html", page=page)


async def show_one(context: RequestContext) -> web.Response:
    request = execution_pb2.GetExecutionRequest(execution_id=context.query("id"))
    execution = (await context.call(request, execution_pb2.GetExecutionResponse)).execution
    schedule: Schedule | None = None
    if execution.schedule_id:
        with suppress(NotFound):
            schedule = await get_schedule(context, execution.schedule_id)
    return await context.page(
        "execution.html",
        execution=execution,
        schedule=schedule,
        progress=format_progress(execution),
        log=await _end_of_log(context, execution) if execution.attempts else "",
        may_invoke=bool(schedule and await find_behavior(context, schedule.behavior_id)),
    )


async def _end_of_log(context: RequestContext, execution: Execution) -> str:
    request = StreamLogRequest(execution_id=execution.execution_id, attempt=len(execution.attempts))
    stream = context.gateway.stream(request, StreamLogResponse, context.credentials)
    async with aclosing(stream) as messages:
        text = "".join([message.text async for message in messages])
    if len(text) > _LOG_CHARACTERS:
        text = (
            f"[… for the rest: tocsin execution logs {request.execution_id}]\n"
            + (text[-_LOG_CHARACTERS:])
        )
    plain = PlainLog()
    return plain.add(text) + plain.finish()
