"""What the buttons do: one call each, then on to a page that shows the result."""

from aiohttp import web

from tocsin.v1 import cluster_pb2, execution_pb2, schedule_pb2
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
    await context.call(request, schedule_pb2.ReactivateScheduleResponse)
    return redirect("/schedule", id=request.schedule_id, notice="reactivated")


async def delete(context: RequestContext) -> web.Response:
    request = schedule_pb2.DeleteScheduleRequest(
        schedule_id=await context.field("id"), etag=await context.field("etag")
    )
    await context.call(request, schedule_pb2.DeleteScheduleResponse)
    return redirect("/schedules", notice="deleted")


async def cancel(context: RequestContext) -> web.Response:
    request = execution_pb2.CancelExecutionRequest(execution_id=await context.field("id"))
    execution = (await context.call(request, execution_pb2.CancelExecutionResponse)).execution
    if execution.schedule_id:
        return redirect("/schedule", id=execution.schedule_id, notice="cancelled")
    return redirect("/execution", id=execution.execution_id, notice="cancelled")


async def release(context: RequestContext) -> web.Response:
    request = cluster_pb2.ReleaseDispatchRequest(hold_id=await context.field("id"))
    await context.call(request, cluster_pb2.ReleaseDispatchResponse)
    return redirect("/", notice="released")
