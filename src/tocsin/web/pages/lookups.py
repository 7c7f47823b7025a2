"""The calls that several pages make."""

from typing import Any

from tocsin.domain.errors import Invalid, NotFound
from tocsin.domain.limits import PAGE_SIZE
from tocsin.v1 import access_pb2, behavior_pb2, schedule_pb2
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.execution_pb2 import (
    EXECUTION_ORDER_END_TIME,
    EXECUTION_STATE_RETRYING,
    EXECUTION_STATE_RUNNING,
    Execution,
    ListExecutionsRequest,
    ListExecutionsResponse,
)
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.request_context import RequestContext

UNDER_WAY = [EXECUTION_STATE_RUNNING, EXECUTION_STATE_RETRYING]


async def get_schedule(context: RequestContext, schedule_id: str) -> Schedule:
    request = schedule_pb2.GetScheduleRequest(schedule_id=schedule_id)
    return (await context.call(request, schedule_pb2.GetScheduleResponse)).schedule


async def find_behavior(context: RequestContext, behavior_id: str) -> Behavior | None:
    """None if the viewer may not invoke it, or if there is none."""
    if (await context.status()).admin:
        try:
            request = behavior_pb2.GetBehaviorRequest(behavior_id=behavior_id)
            return (await context.call(request, behavior_pb2.GetBehaviorResponse)).behavior
        except (Invalid, NotFound):
            return None
    # Asking for it by id would put a refusal in the audit log each time that a page refreshes.
    listing = behavior_pb2.ListBehaviorsRequest(page_size=PAGE_SIZE)
    while True:
        page = await context.call(listing, behavior_pb2.ListBehaviorsResponse)
        found = next((each for each in page.behaviors if each.behavior_id == behavior_id), None)
        if found or not page.next_page_token:
            return found
        listing.page_token = page.next_page_token


async def may_edit(context: RequestContext, schedule: Schedule) -> bool:
    """The same rights let the viewer trigger and reactivate it."""
    may_write = schedule.access_level >= access_pb2.ACCESS_LEVEL_READ_WRITE
    return may_write and bool(await find_behavior(context, schedule.behavior_id))


async def namespace_ids(
    context: RequestContext, level: int = access_pb2.ACCESS_LEVEL_FULL_CONTROL
) -> list[str]:
    """Those in which the viewer was granted that level or more. The admin needs none."""
    if (await context.status()).admin:
        return []
    request = access_pb2.ListNamespacesRequest(page_size=PAGE_SIZE)
    page = await context.call(request, access_pb2.ListNamespacesResponse)
    return [each.namespace_id for each in page.namespaces if each.access_level >= level]


async def list_executions(context: RequestContext, **fields: Any) -> ListExecutionsResponse:
    return await context.call(ListExecutionsRequest(**fields), ListExecutionsResponse)


async def latest_executions(context: RequestContext, count: int, **filters: Any) -> list[Execution]:
    """Those that are under way, and then those that ended last."""
    under_way = await list_executions(context, states=UNDER_WAY, page_size=count // 2, **filters)
    ended = await list_executions(
        context, order=EXECUTION_ORDER_END_TIME, page_size=count, **filters
    )
    # One may have ended between the two calls.
    by_id = {each.execution_id: each for each in (*under_way.executions, *ended.executions)}
    return list(by_id.values())[:count]


async def suggested_behaviors(context: RequestContext) -> list[Behavior]:
    """The first of those that the viewer may schedule. Any other can be typed."""
    request = behavior_pb2.ListBehaviorsRequest(page_size=200)
    page = await context.call(request, behavior_pb2.ListBehaviorsResponse)
    return [behavior for behavior in page.behaviors if not behavior.manual_only]
