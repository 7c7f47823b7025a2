"""Creating and editing a schedule, with a preview of what it would do."""

from collections.abc import Mapping

from aiohttp import web

from tocsin.domain.errors import Invalid, TocsinError
from tocsin.v1 import schedule_pb2
from tocsin.v1.options_pb2 import SECTION_LIMITS, SECTION_TIMING
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web import schedule_form
from tocsin.web.pages.lookups import find_behavior, get_schedule, suggested_behaviors
from tocsin.web.request_context import RequestContext, http_status, redirect

_PREVIEWED = 5
_SUPPOSED_FAILURES = 6
_MOVE_TIMES = {
    field.path[0].name
    for field in schedule_form.CONTROLS.values()
    if field.section in (SECTION_TIMING, SECTION_LIMITS)
}


async def show_new(context: RequestContext) -> web.Response:
    return await _editor(context, Schedule(), {"time_zone": context.zone.key})


async def show_edit(context: RequestContext) -> web.Response:
    return await _editor(context, await get_schedule(context, context.query("id")), {})


async def create(context: RequestContext) -> web.Response:
    form = await context.form()
    changes, schedule_id = schedule_form.touched(form), form.get("schedule_id", "").strip()
    try:
        schedule, _ = schedule_form.edited(Schedule(schedule_id=schedule_id), changes)
        # A form that is sent twice makes one schedule; if it was altered in between, two.
        request_id = schedule_form.fingerprint(str(sorted(form.items())))
        request = schedule_pb2.CreateScheduleRequest(schedule=schedule, request_id=request_id)
        reply = await context.call(request, schedule_pb2.CreateScheduleResponse)
    except TocsinError as error:
        return await _editor(context, Schedule(), {**changes, "schedule_id": schedule_id}, error)
    return redirect("/schedule", id=reply.schedule.schedule_id, notice="created")


async def save(context: RequestContext) -> web.Response:
    form = await context.form()
    stored, changes = await get_schedule(context, context.query("id")), schedule_form.touched(form)
    try:
        schedule, mask = schedule_form.edited(stored, changes)
        schedule.etag = form.get("etag", "")
        if mask.paths:
            request = schedule_pb2.UpdateScheduleRequest(schedule=schedule, update_mask=mask)
            await context.call(request, schedule_pb2.UpdateScheduleResponse)
    except TocsinError as error:
        return await _editor(context, stored, changes, error, stale=form.get("etag") != stored.etag)
    return redirect("/schedule", id=stored.schedule_id, notice="saved")


async def preview(context: RequestContext) -> web.Response:
    changes = schedule_form.touched(await context.form())
    stored = await get_schedule(context, context.query("id")) if context.query("id") else Schedule()
    try:
        schedule, mask = schedule_form.edited(stored, changes)
        if not schedule.WhichOneof("timing"):
            return context.html("preview.html", schedule=None, error=None)
        behavior = await find_behavior(context, schedule.behavior_id)
        if behavior and not schedule.HasField("retry_policy"):
            schedule.retry_policy.CopyFrom(behavior.retry_policy)
        # A preview starts an interval afresh, but an edit that leaves the timing keeps its phase.
        keeps_times = stored.HasField("future") and _MOVE_TIMES.isdisjoint(mask.paths)
        if keeps_times:
            schedule.start_time.CopyFrom(stored.future.due_time)
        plain = await _preview(context, schedule, count=_PREVIEWED)
        failing = await _preview(
            context, schedule, count=_SUPPOSED_FAILURES, failing_attempts=_SUPPOSED_FAILURES
        )
    except Invalid as error:
        return context.html("preview.html", schedule=None, error=error)
    times = stored.upcoming_times if keeps_times else plain.times
    return context.html("preview.html", schedule=schedule, times=times, failing=failing)


async def _preview(
    context: RequestContext, schedule: Schedule, count: int, failing_attempts: int = 0
) -> schedule_pb2.PreviewScheduleResponse:
    request = schedule_pb2.PreviewScheduleRequest(
        schedule=schedule, count=count, failing_attempts=failing_attempts
    )
    return await context.call(request, schedule_pb2.PreviewScheduleResponse)


async def _editor(
    context: RequestContext,
    stored: Schedule,
    changes: Mapping[str, str],
    error: TocsinError | None = None,
    *,
    stale: bool = False,
) -> web.Response:
    """The stored schedule with the author's changes laid over it, so that nobody's work is lost."""
    shown = schedule_form.texts_of(stored)
    return await context.page(
        "editor.html",
        http_status(error) if error else 200,
        stored=stored,
        texts={"schedule_id": stored.schedule_id, **shown, **changes},
        fingerprints={name: schedule_form.fingerprint(text) for name, text in shown.items()},
        behaviors=await suggested_behaviors(context),
        error=error,
        refused=schedule_form.refused_controls(error) if error else {},
        stale=stale,
    )
