"""Creating and editing a schedule, with a preview of what it would do."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from uuid import uuid4

from aiohttp import web
from google.protobuf.field_mask_pb2 import FieldMask

from tocsin.domain.errors import Denied, Invalid, NotFound, StaleEtag, TocsinError, WrongState
from tocsin.http_api.errors import http_status
from tocsin.v1 import schedule_pb2
from tocsin.v1.access_pb2 import ACCESS_LEVEL_READ_WRITE
from tocsin.v1.options_pb2 import SECTION_RETRIES
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web import schedule_form
from tocsin.web.merging import FormEdit, merge
from tocsin.web.pages.lookups import (
    find_behavior,
    get_schedule,
    may_edit,
    namespace_ids,
    suggested_behaviors,
)
from tocsin.web.request_context import RequestContext, redirect

_PREVIEWED = 5
_SUPPOSED_FAILURES = 6


async def show_new(context: RequestContext) -> web.Response:
    edit = FormEdit(schedule_form.texts_of(Schedule()), {"time_zone": context.zone.key})
    prefixes = (f"{name}/" for name in await namespace_ids(context, ACCESS_LEVEL_READ_WRITE))
    return await _editor(context, Schedule(), edit, {"schedule_id": next(prefixes, "")})


async def show_edit(context: RequestContext) -> web.Response:
    stored = await get_schedule(context, context.query("id"))
    if not await may_edit(context, stored):
        raise Denied("an edit needs READ_WRITE on the schedule, and INVOKE on its behavior")
    return await _editor(context, stored, merge({}, stored), {})


async def create(context: RequestContext) -> web.Response:
    form = await context.form()
    edit = merge(form, Schedule())
    try:
        schedule, _, _ = await _edited(context, _blank(form), edit)
        # A form that is sent twice makes one schedule.
        request_id = hashlib.sha256(str(sorted(form.items())).encode()).hexdigest()
        request = schedule_pb2.CreateScheduleRequest(schedule=schedule, request_id=request_id)
        reply = await context.call(request, schedule_pb2.CreateScheduleResponse)
    except TocsinError as error:
        return await _editor(context, Schedule(), edit, form, error)
    return redirect("/schedule", id=reply.schedule.schedule_id, notice="created")


async def save(context: RequestContext) -> web.Response:
    # An edit that lands between the reading and the writing is merged too.
    with suppress(StaleEtag):
        return await _save(context, again_if_stale=True)
    return await _save(context, again_if_stale=False)


async def _save(context: RequestContext, *, again_if_stale: bool) -> web.Response:
    form, stored = await context.form(), await get_schedule(context, context.query("id"))
    edit = merge(form, stored)
    if edit.clashes:
        return await _editor(context, stored, edit, form)
    try:
        schedule, mask, _ = await _edited(context, stored, edit)
        saved = await _update(context, schedule, mask) if mask.paths else stored
    except TocsinError as error:
        if again_if_stale and isinstance(error, StaleEtag):
            raise
        return await _editor(context, stored, edit, form, error)
    is_fresh, changed = form.get("etag") == stored.etag, saved.etag != stored.etag
    notice = "saved" if is_fresh or not changed else "merged"
    if not mask.paths or (is_fresh and not changed):
        notice = "unchanged"
    return redirect("/schedule", id=stored.schedule_id, notice=notice)


async def preview(context: RequestContext) -> web.Response:
    form, schedule_id = await context.form(), context.query("id")
    stored = await get_schedule(context, schedule_id) if schedule_id else _blank(form)
    try:
        schedule, mask, inherited = await _edited(context, stored, merge(form, stored))
        texts = _inherited_texts(stored, inherited)
        if not schedule.WhichOneof("timing"):
            return context.html("preview.html", schedule=None, inherited=texts, error=None)
        failing = await _preview(context, schedule, _SUPPOSED_FAILURES, _SUPPOSED_FAILURES)
        # The due times of such an interval depend on the moment of saving, and so does its jitter.
        retimed = (stored.every, stored.start_time) != (schedule.every, schedule.start_time)
        from_saving = retimed and schedule.HasField("every") and not schedule.HasField("start_time")
        jitter = schedule.jitter.ToTimedelta()
        if from_saving:
            schedule.ClearField("jitter")
            mask.paths.append("jitter")
        if not schedule_id:
            times = (await _preview(context, schedule, _PREVIEWED)).times
        elif mask.paths:
            times = (await _update(context, schedule, mask, validate_only=True)).upcoming_times
        else:
            times = stored.upcoming_times
    except (Denied, Invalid, NotFound, WrongState) as error:
        return context.html("preview.html", schedule=None, inherited={}, error=error)
    return await context.page(
        "preview.html",
        schedule=schedule,
        times=times,
        failing=failing,
        from_saving=from_saving,
        jitter=jitter,
        inherited=texts,
    )


def _blank(form: Mapping[str, str]) -> Schedule:
    """Jitter comes from the id, so the form brings its own for a schedule that is given none."""
    typed = form.get("schedule_id", "").strip()
    return Schedule(
        schedule_id=typed if typed.rpartition("/")[2] else typed + form.get("nonce", "")
    )


async def _edited(
    context: RequestContext, stored: Schedule, edit: FormEdit
) -> tuple[Schedule, FieldMask, RetryPolicy | None]:
    """Also returns the policy of its behavior."""
    behavior_id = edit.changes.get("behavior_id", stored.behavior_id).strip()
    behavior = await find_behavior(context, behavior_id)
    inherited = behavior.retry_policy if behavior else None
    return *schedule_form.edited(stored, edit.changes, inherited), inherited


def _inherited_texts(stored: Schedule, inherited: RetryPolicy | None) -> dict[str, str]:
    """What each empty control of the retries stands for."""
    source = Schedule(retry_policy=None if stored.HasField("retry_policy") else inherited)
    texts, controls = schedule_form.texts_of(source), schedule_form.CONTROLS
    return {
        name: controls[name].choices().get(texts[name], texts[name])
        for name in schedule_form.names_in(SECTION_RETRIES)
    }


async def _update(
    context: RequestContext, schedule: Schedule, mask: FieldMask, *, validate_only: bool = False
) -> Schedule:
    request = schedule_pb2.UpdateScheduleRequest(
        schedule=schedule, update_mask=mask, validate_only=validate_only
    )
    return (await context.call(request, schedule_pb2.UpdateScheduleResponse)).schedule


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
    edit: FormEdit,
    form: Mapping[str, str],
    error: TocsinError | None = None,
) -> web.Response:
    """The stored schedule with the author's changes laid over it, so that nobody's work is lost."""
    refusal = StaleEtag("") if edit.clashes else error
    return await context.page(
        "editor.html",
        http_status(refusal),
        stored=stored,
        edit=edit,
        texts={"schedule_id": form.get("schedule_id", ""), **edit.shown, **edit.changes},
        nonce=form.get("nonce") or uuid4(),
        behaviors=await suggested_behaviors(context),
        error=error,
        refused=schedule_form.refused_controls(error) if error else {},
    )
