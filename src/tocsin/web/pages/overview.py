"""The first page: did the last day's runs happen, and if not, why."""

from dataclasses import dataclass

from aiohttp import web

from tocsin.v1 import schedule_pb2
from tocsin.v1.cluster_pb2 import GetStatusResponse
from tocsin.v1.execution_pb2 import SummarizeExecutionsRequest, SummarizeExecutionsResponse
from tocsin.web.pages import holds
from tocsin.web.request_context import RequestContext
from tocsin.wording.values import counted

_ROWS = 8
_ALL_ROWS = 500
# A larger forecast would hold up the page. The hold's own page has it.
_MOST_FORECAST = 1000


@dataclass(frozen=True)
class Verdict:
    mark: str
    headline: str


async def show(context: RequestContext) -> web.Response:
    status = await context.status()
    summary = await context.call(
        SummarizeExecutionsRequest(mishap_groups=_ALL_ROWS if context.query("all") else _ROWS),
        SummarizeExecutionsResponse,
    )
    failing = await context.call(
        schedule_pb2.ListSchedulesRequest(
            needs_attention=True, page_size=_ROWS, recent_executions=12
        ),
        schedule_pb2.ListSchedulesResponse,
    )
    upcoming = await context.call(
        schedule_pb2.ListSchedulesRequest(soonest_first=True, page_size=5),
        schedule_pb2.ListSchedulesResponse,
    )
    forecast = None
    if status.HasField("hold") and status.waiting_schedules <= _MOST_FORECAST:
        forecast = await holds.forecast(context, status.hold)
    return await context.page(
        "overview.html",
        hours=summary.hours,
        mishaps=summary.mishaps,
        failing=failing.schedules,
        upcoming=upcoming.schedules,
        forecast=forecast,
        verdict=_verdict(status, summary),
        grpc_address=_grpc_address(context),
    )


def _grpc_address(context: RequestContext) -> str:
    host, _, port = context.gateway.listen.rpartition(":")
    on_all = host in ("0.0.0.0", "[::]")
    return f"{context.request.url.host_subcomponent if on_all else host}:{port}"


def _verdict(status: GetStatusResponse, summary: SummarizeExecutionsResponse) -> Verdict:
    """What is wrong now, then what went wrong in the last day."""
    now = [] if status.ready else ["Runs cannot start"]
    if status.failing_schedules:
        now.append(f"{counted(status.failing_schedules, 'schedule')} failing")
    if status.unreachable_executors:
        now.append(f"{counted(len(status.unreachable_executors), 'executor')} unreachable")
    if status.undelivered_alerts:
        now.append(f"{counted(len(status.undelivered_alerts), 'alert')} undelivered")
    mishaps = summary.mishaps
    runs = {"skipped": mishaps.skipped, "failed": 0 if now else mishaps.failed}
    earlier = [
        f"{counted(count, 'run', more=mishaps.truncated)} {word}"
        for word, count in runs.items()
        if count
    ]
    if now:
        return Verdict("alert", ", ".join(now + earlier))
    if earlier:
        mark = "failed" if mishaps.failed else "skipped"
        return Verdict(mark, f"{' and '.join(earlier)} in the last 24 hours")
    if status.HasField("hold"):
        return Verdict("deactivated", "Scheduled runs are on hold")
    if status.waiting_schedules:
        return Verdict("late", f"{counted(status.waiting_schedules, 'schedule')} waiting to start")
    if any(hour.succeeded for hour in summary.hours):
        return Verdict("succeeded", "Nothing failed or was missed in the last 24 hours")
    return Verdict("created", "No run has ended in the last 24 hours")
