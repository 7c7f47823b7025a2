"""The definitions that a schedule has had, and going back to one."""

from itertools import zip_longest

from aiohttp import web

from tocsin.v1 import schedule_pb2
from tocsin.v1.change_pb2 import AUDIT_ACTION_DELETE
from tocsin.v1.schedule_pb2 import ListRevisionsResponse
from tocsin.web.pages.lookups import get_schedule, may_edit
from tocsin.web.request_context import RequestContext, redirect
from tocsin.wording.values import parse_count

_PAGE = 20


async def show_all(context: RequestContext) -> web.Response:
    page = await _revisions(context, parse_count(context.query("up_to") or "0"), _PAGE)
    (latest,) = (await _revisions(context, 0, 1)).revisions
    steps = list(zip_longest(page.revisions, page.revisions[1:]))
    # The oldest of a page heads the next one, where there is one to compare it with.
    older = steps.pop()[0].number if page.next_page_token and steps[1:] else 0
    deleted = latest.action == AUDIT_ACTION_DELETE
    return await context.page(
        "revisions.html",
        steps=steps,
        older=older,
        latest=latest,
        deleted=deleted,
        may_edit=deleted
        or await may_edit(context, await get_schedule(context, context.query("id"))),
    )


async def roll_back(context: RequestContext) -> web.Response:
    request = schedule_pb2.RollbackScheduleRequest(
        schedule_id=await context.field("id"),
        number=parse_count(await context.field("number")),
        etag=await context.field("etag"),
    )
    await context.call(request, schedule_pb2.RollbackScheduleResponse)
    return redirect("/schedule", id=request.schedule_id, notice="rolled-back")


async def _revisions(context: RequestContext, up_to: int, count: int) -> ListRevisionsResponse:
    request = schedule_pb2.ListRevisionsRequest(
        schedule_id=context.query("id"), max_number=up_to, page_size=count
    )
    return await context.call(request, ListRevisionsResponse)
