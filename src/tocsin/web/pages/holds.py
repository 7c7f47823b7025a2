"""The holds, what the release of one would do, and setting one."""

from collections.abc import Mapping

from aiohttp import web

from tocsin.domain.errors import Denied, Invalid, NotFound, TocsinError, WrongState
from tocsin.http_api.errors import http_status
from tocsin.v1 import cluster_pb2
from tocsin.v1.cluster_pb2 import ForecastDispatchResponse, Hold
from tocsin.v1.schedule_pb2 import ListSchedulesResponse
from tocsin.v1.selector_pb2 import Selector
from tocsin.web.pages.lookups import namespace_ids
from tocsin.web.request_context import RequestContext, redirect
from tocsin.web.schedule_form import read_pairs
from tocsin.wording.selectors import first_candidate, matches_any
from tocsin.wording.typed_times import Lean, parse_moment
from tocsin.wording.values import about

_LISTED = 20


async def show_all(context: RequestContext) -> web.Response:
    return await context.page("holds.html", owned=await namespace_ids(context))


async def show_one(context: RequestContext) -> web.Response:
    holds = {hold.hold_id: hold for hold in (await context.status()).holds}
    if (hold := holds.get(context.query("id"))) is None:
        return redirect("/holds", notice="ended")
    outlook = await forecast(context, hold) if hold.in_force else None
    candidates = await context.call(first_candidate(hold.selector), ListSchedulesResponse)
    return await context.page(
        "hold.html",
        hold=hold,
        forecast=outlook,
        selects_any=matches_any(hold.selector, candidates),
        owned=await namespace_ids(context),
    )


async def forecast(context: RequestContext, hold: Hold) -> ForecastDispatchResponse:
    request = cluster_pb2.ForecastDispatchRequest(
        without_hold_id=hold.hold_id,
        selector=hold.selector,
        failing=hold.failing,
        include_totals=True,
        page_size=_LISTED,
    )
    return await context.call(request, ForecastDispatchResponse)


async def show_new(context: RequestContext) -> web.Response:
    prefixes = (f"{name}/" for name in await namespace_ids(context))
    return await _form(context, context.request.query or {"id_prefix": next(prefixes, "")})


async def create(context: RequestContext) -> web.Response:
    form = {name: text.strip() for name, text in (await context.form()).items()}
    try:
        reply = await context.call(_request(context, form), cluster_pb2.HoldDispatchResponse)
    except (Denied, Invalid, WrongState) as error:
        return await _form(context, form, error)
    return redirect("/hold", id=reply.hold.hold_id, notice="held")


async def release(context: RequestContext) -> web.Response:
    request = cluster_pb2.ReleaseDispatchRequest(hold_id=await context.field("id"))
    try:
        await context.call(request, cluster_pb2.ReleaseDispatchResponse)
    except NotFound:
        return redirect("/holds", notice="ended")
    return redirect("/", notice="released")


def _request(context: RequestContext, form: Mapping[str, str]) -> cluster_pb2.HoldDispatchRequest:
    with about("labels"):
        labels = read_pairs(form.get("labels", "").split("\n"), {})
    request = cluster_pb2.HoldDispatchRequest(
        hold_id=form.get("hold_id", ""),
        note=form.get("note", ""),
        strict="strict" in form,
        failing="failing" in form,
        selector=Selector(labels=labels),
    )
    for name in ("schedule_id", "behavior_id", "entity_id", "id_prefix"):
        setattr(request.selector, name, form.get(name, ""))
    for name, time in (("start_time", request.start_time), ("end_time", request.end_time)):
        if form.get(name):
            with about(name):
                time.FromDatetime(parse_moment(form[name], context.zone, Lean.FUTURE))
    return request


async def _form(
    context: RequestContext, texts: Mapping[str, str], error: TocsinError | None = None
) -> web.Response:
    return await context.page("new_hold.html", http_status(error), texts=texts, error=error)
