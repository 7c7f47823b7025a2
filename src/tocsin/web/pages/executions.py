"""The list of executions, and the page of one."""

from contextlib import suppress

from aiohttp import web

from tocsin.domain.errors import NotFound
from tocsin.v1 import execution_pb2
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web import wording
from tocsin.web.pages.lookups import find_behavior, get_schedule
from tocsin.web.visit import Visit

_PAGE = 50

# Futures are due last of all, so they would fill the first pages.
BEGUN = [state for word, state in wording.EXECUTION_STATES.items() if word != "created"]


async def show_all(visit: Visit) -> web.Response:
    state = wording.EXECUTION_STATES.get(visit.query("state"))
    request = execution_pb2.ListExecutionsRequest(
        schedule_id=visit.query("schedule"),
        behavior_id=visit.query("behavior"),
        entity_id=visit.query("entity"),
        states=[state] if state else BEGUN,
        page_size=_PAGE,
        page_token=visit.query("page"),
    )
    page = await visit.call(request, execution_pb2.ListExecutionsResponse)
    return await visit.page("executions.html", page=page)


async def show_one(visit: Visit) -> web.Response:
    request = execution_pb2.GetExecutionRequest(execution_id=visit.query("id"))
    execution = (await visit.call(request, execution_pb2.GetExecutionResponse)).execution
    schedule: Schedule | None = None
    if execution.schedule_id:
        with suppress(NotFound):
            schedule = await get_schedule(visit, execution.schedule_id)
    return await visit.page(
        "execution.html",
        execution=execution,
        schedule=schedule,
        may_invoke=bool(schedule and await find_behavior(visit, schedule.behavior_id)),
    )
