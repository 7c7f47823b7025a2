"""The first page: did the last day's runs happen, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from aiohttp import web

from tocsin.v1 import cluster_pb2, execution_pb2, schedule_pb2
from tocsin.v1.execution_pb2 import Execution, ExecutionState, Reason
from tocsin.web.request_context import RequestContext
from tocsin.web.wording import state
from tocsin.wording.values import counted

_ROWS = 8
_LOOKED_AT = 200

# Each is asked for apart, so that a schedule that overlaps every second cannot hide the one run
# that was too late.
_MISHAPS: tuple[tuple[ExecutionState.ValueType, list[Reason.ValueType]], ...] = (
    (
        execution_pb2.EXECUTION_STATE_SKIPPED,
        [execution_pb2.REASON_OUTDATED, execution_pb2.REASON_WINDOW_CLOSED],
    ),
    (execution_pb2.EXECUTION_STATE_FAILED, []),
    (
        execution_pb2.EXECUTION_STATE_SKIPPED,
        [
            execution_pb2.REASON_OVERLAP,
            execution_pb2.REASON_SUPERSEDED,
            execution_pb2.REASON_UPSTREAM,
        ],
    ),
)


@dataclass
class Mishap:
    """The runs of one schedule that went wrong in the same way."""

    latest: Execution
    maybe_more: bool
    times: int = 0


@dataclass(frozen=True)
class Verdict:
    mark: str
    headline: str


async def show(context: RequestContext) -> web.Response:
    status = await context.status()
    summary = await context.call(
        execution_pb2.SummarizeExecutionsRequest(), execution_pb2.SummarizeExecutionsResponse
    )
    failing = await context.call(
        schedule_pb2.ListSchedulesRequest(failing=True, page_size=_ROWS, recent_executions=12),
        schedule_pb2.ListSchedulesResponse,
    )
    upcoming = await context.call(
        schedule_pb2.ListSchedulesRequest(soonest_first=True, page_size=5),
        schedule_pb2.ListSchedulesResponse,
    )
    forecast = None
    if status.HasField("hold"):
        forecast = await context.call(
            cluster_pb2.ForecastDispatchRequest(
                without_hold_id=status.hold.hold_id, include_totals=True
            ),
            cluster_pb2.ForecastDispatchResponse,
        )
    mishaps = await _mishaps(context, since=summary.hours[0].start_time.ToDatetime(UTC))
    return await context.page(
        "overview.html",
        hours=summary.hours,
        failing=failing,
        upcoming=upcoming.schedules,
        forecast=forecast,
        mishaps=mishaps,
        verdict=_verdict(status, summary.hours, failing, mishaps),
    )


async def _mishaps(context: RequestContext, since: datetime) -> list[Mishap]:
    found: dict[tuple[str, int, int], Mishap] = {}
    for outcome, reasons in _MISHAPS:
        # Not by due time: the record of a long outage is due before the day in which it ended.
        request = execution_pb2.ListExecutionsRequest(
            states=[outcome], reasons=reasons, page_size=_LOOKED_AT
        )
        page = await context.call(request, execution_pb2.ListExecutionsResponse)
        recent = [each for each in page.executions if each.end_time.ToDatetime(UTC) >= since]
        cut = bool(page.next_page_token) and len(recent) == len(page.executions)
        for execution in recent:
            key = (execution.schedule_id or execution.behavior_id, outcome, execution.reason)
            mishap = found.setdefault(key, Mishap(execution, maybe_more=cut))
            mishap.times += execution.due_count
            # A span from the first release does not say how many due times it has.
            mishap.maybe_more |= execution.HasField("covers_until") and execution.due_count == 1
    return list(found.values())


def _verdict(
    status: cluster_pb2.GetStatusResponse,
    hours: Sequence[execution_pb2.HourSummary],
    failing: schedule_pb2.ListSchedulesResponse,
    mishaps: Sequence[Mishap],
) -> Verdict:
    """What is wrong now, then what went wrong in the last day."""
    now = [] if status.ready else ["Runs cannot start"]
    if failing.schedules:
        more = bool(failing.next_page_token)
        now.append(f"{counted(len(failing.schedules), 'schedule', more=more)} failing")
    if status.unreachable_executors:
        now.append(f"{counted(len(status.unreachable_executors), 'executor')} unreachable")
    if status.undelivered_alerts:
        now.append(f"{counted(len(status.undelivered_alerts), 'alert')} undelivered")
    earlier = []
    for word in ("skipped",) if now else ("skipped", "failed"):
        if runs := [mishap for mishap in mishaps if state(mishap.latest) == word]:
            more = any(run.maybe_more for run in runs)
            earlier.append(f"{counted(sum(run.times for run in runs), 'run', more=more)} {word}")
    if now:
        return Verdict("alert", ", ".join(now + earlier))
    if earlier:
        return Verdict(state(mishaps[0].latest), f"{' and '.join(earlier)} in the last 24 hours")
    if status.HasField("hold"):
        return Verdict("deactivated", "Scheduled runs are on hold")
    if status.waiting_schedules:
        return Verdict("late", f"{counted(status.waiting_schedules, 'schedule')} waiting to start")
    if any(hour.succeeded for hour in hours):
        return Verdict("succeeded", "Nothing failed or was missed in the last 24 hours")
    return Verdict("created", "No run has ended in the last 24 hours")
