"""The calls that several pages make."""

from tocsin.domain.errors import Invalid, NotFound
from tocsin.domain.limits import PAGE_SIZE
from tocsin.v1 import behavior_pb2, schedule_pb2
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.request_context import RequestContext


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


async def suggested_behaviors(context: RequestContext) -> list[Behavior]:
    """The first of those that the viewer may schedule. Any other can be typed."""
    request = behavior_pb2.ListBehaviorsRequest(page_size=200)
    page = await context.call(request, behavior_pb2.ListBehaviorsResponse)
    return [behavior for behavior in page.behaviors if not behavior.manual_only]
