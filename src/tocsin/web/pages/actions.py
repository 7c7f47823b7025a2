"""What the buttons do: one call each, then on to a page that shows the result."""

from aiohttp import web

from tocsin.domain.errors import ErrorReason, NotFound, WrongState
from tocsin.v1 import execution_pb2, schedule_pb2
from tocsin.web.request_context import RequestContext, redirect
from tocsin.wording.typed_times import Lean, parse_moment


async def trigger(context: RequestContext) -> web.Response:
    request = schedule_pb2.TriggerScheduleRequest(
        schedule_id=await context.field("id"), request_id=await context.field("request_id")
    )
    if due_time := await context.field("due_time"):
        request.due_time.FromDatetime(parse_moment(due_time, context.zone, Lean.PAST))
    reply = await context.call(request, schedule_pb2.TriggerScheduleResponse)
    return redirect("/execution", id=reply.execution.execution_id, notice="triggered")


async def deactivate(context: RequestContext) -> web.Response:
    request = schedule_pb2.DeactivateScheduleRequest(schedule_id=await context.field("id"))
    await context.call(request, schedule_pb2.DeactivateScheduleResponse)
    return redirect("/schedule", id=request.schedule_id, notice="deactivated")


async def reactivate(context: RequestContext) -> web.Response:
    request = schedule_pb2.ReactivateScheduleRequest(schedule_id=await context.field("id"))
    schedule = (await context.call(request, schedule_pb2.ReactivateScheduleResponse)).schedule
    notice = "spent" if schedule.state == schedule_pb2.SCHEDULE_STATE_FINISHED else "reactivated"
    return redirect("/schedule", id=request.schedule_id, notice=notice)


async def delete(context: RequestContext) -> web.Response:
    request = schedule_pb2.DeleteScheduleRequest(
        schedule_id=await context.field("id"), etag=await context.field("etag")
    )
    try:
        await context.call(request, schedule_pb2.DeleteScheduleResponse)
    except NotFound:
        return redirect("/schedules", notice="absent")
    return redirect("/schedules", notice="deleted")


async def cancel(context: RequestContext) -> web.Response:
    request = execution_pb2.CancelExecutionRequest(execution_id=await context.field("id"))
    execution = (await context.call(request, execution_pb2.CancelExecutionResponse)).execution
    if execution.schedule_id:
        return redirect("/schedule", id=execution.schedule_id, notice="cancelled")
    return redirect("/execution", id=execution.execution_id, notice="cancelled")


async def skip(context: RequestContext) -> web.Response:
    """Unlike `cancel`, it touches no run that has begun while the question was being read."""
    execution_id = await context.field("id")
    request = execution_pb2.GetExecutionRequest(execution_id=execution_id)
    execution = (await context.call(request, execution_pb2.GetExecutionResponse)).execution
    if not execution.attempts:
        skipping = execution_pb2.CancelExecutionRequest(
            execution_id=execution_id, only_if_waiting=True
        )
        try:
            await context.call(skipping, execution_pb2.CancelExecutionResponse)
            return redirect("/schedule", id=execution.schedule_id, notice="skipped")
        except WrongState as error:
            if error.reason is not ErrorReason.EXECUTION_RUNNING:
                raise
    raise WrongState("that run was not skipped: it has started")
