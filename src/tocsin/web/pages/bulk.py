"""One action on all the schedules of a filtered list: first what it would do, then the deed."""

import json
from collections.abc import Sequence
from itertools import islice

from aiohttp import web

from tocsin.domain.errors import Invalid, TocsinError, Unauthenticated
from tocsin.domain.limits import BULK_SCHEDULES
from tocsin.v1.schedule_pb2 import (
    BulkAction,
    BulkChangeSchedulesRequest,
    BulkChangeSchedulesResponse,
    BulkResult,
)
from tocsin.v1.selector_pb2 import Selector
from tocsin.web.pages.schedules import filtered_by, typed_filters
from tocsin.web.request_context import RequestContext, redirect
from tocsin.wording.enums import words
from tocsin.wording.values import parse_object

_MOST = 20_000


async def ask(context: RequestContext) -> web.Response:
    listing = filtered_by(context)
    request = BulkChangeSchedulesRequest(
        action=_action(context),
        selector=Selector(behavior_id=listing.behavior_id, labels=listing.labels),
        states=listing.states,
        needs_attention=listing.needs_attention,
        search=listing.search,
        validate_only=True,
    )
    results: list[BulkResult] = []
    while True:
        page = await context.call(request, BulkChangeSchedulesResponse)
        results += page.results
        if not page.next_page_token:
            return await _page(context, results, done=False)
        if len(results) >= _MOST:
            raise Invalid(f"over {_MOST:,} schedules match: narrow the filter, or use the CLI")
        request.page_token = page.next_page_token


async def carry_out(context: RequestContext) -> web.Response:
    """Changes only the schedules that the question was about, and none that was edited since."""
    etags = iter(parse_object(await context.field("etags")).items())
    action, request_id = _action(context), await context.field("request_id")
    results: list[BulkResult] = []
    while some := {name: str(etag) for name, etag in islice(etags, BULK_SCHEDULES)}:
        request = BulkChangeSchedulesRequest(
            action=action, etags=some, request_id=f"{request_id} {len(results)}"
        )
        try:
            reply = await context.call(request, BulkChangeSchedulesResponse)
        except Unauthenticated:
            raise
        except TocsinError as error:
            return await _page(context, results, done=True, error=error)
        found = {result.schedule_id: result for result in reply.results}
        results += (
            found.get(name) or BulkResult(schedule_id=name, error="it no longer exists")
            for name in some
        )
    if any(result.error for result in results):
        return await _page(context, results, done=True)
    count = str(sum(result.changed for result in results))
    filters = typed_filters(context)
    return redirect("/schedules", **filters, notice=f"bulk-{context.query('action')}", count=count)


def _action(context: RequestContext) -> BulkAction.ValueType:
    if not (action := words(BulkAction).get(context.query("action"))):
        raise Invalid(f"action must be one of {', '.join(words(BulkAction))}")
    return BulkAction.ValueType(action)


async def _page(
    context: RequestContext,
    results: Sequence[BulkResult],
    *,
    done: bool,
    error: TocsinError | None = None,
) -> web.Response:
    changed = [result for result in results if result.changed]
    return await context.page(
        "bulk.html",
        filters=typed_filters(context),
        changed=changed,
        refused=[result for result in results if result.error],
        matching=len(results),
        etags=json.dumps({result.schedule_id: result.etag for result in changed}),
        done=done,
        error=error,
    )
