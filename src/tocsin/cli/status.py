"""`tocsin status`."""

from collections.abc import Sequence

from tocsin.cli.exits import Exit, Stop
from tocsin.cli.json_output import print_json, to_plain
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row, section, table
from tocsin.cli.terminal import facts, hint, say
from tocsin.cli.views.hold import hint_forecast, show_holds
from tocsin.cli.views.schedules import HEADINGS, schedule_row
from tocsin.domain.spans import roughly
from tocsin.v1.cluster_pb2 import GetStatusRequest, GetStatusResponse, ProblemCause
from tocsin.v1.execution_pb2 import HourSummary, SummarizeExecutionsRequest
from tocsin.v1.schedule_pb2 import ListSchedulesRequest, ListSchedulesResponse
from tocsin.wording.enums import phrase
from tocsin.wording.times import relative, stamp, utc
from tocsin.wording.values import counted

_FAILING_SHOWN = 10


async def status(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """Say how things stand: holds, failing schedules, unreachable executors, the last day.

    If the server cannot start runs, this says why, and the exit code is 6.
    """
    async with remote.connect() as connection:
        now = await connection.cluster.GetStatus(GetStatusRequest())
        if any(problem.stops_runs for problem in now.problems):
            _show_problems_only(now, remote)
            raise Stop(f"runs cannot start: {now.problems[0].detail}", Exit.UNAVAILABLE)
        day = await connection.executions.SummarizeExecutions(SummarizeExecutionsRequest())
        if remote.json:
            print_json(to_plain(now) | to_plain(day))
            return
        request = ListSchedulesRequest(needs_attention=True, page_size=_FAILING_SHOWN)
        failing = await connection.schedules.ListSchedules(request)
    say((f"Tocsin {now.version}", "bold"), f" at {remote.server}")
    facts(
        [
            ("Time", stamp(now.time)),
            ("You", now.principal),
            ("Schedules", _schedules(now)),
            ("Running", f"{now.running_executions:,}"),
            ("Waiting", (_waiting(now), "yellow")),
            ("Last 24h", _outcomes(day.hours)),
        ]
    )
    _show_trouble(now, failing)


def _show_problems_only(now: GetStatusResponse, remote: Remote) -> None:
    """Any further call could wait on the very problem that the user has come to learn of."""
    if remote.json:
        print_json(now)
        return
    say((f"Tocsin {now.version}", "bold"), f" at {remote.server}")
    _show_problems(now, "Runs cannot start", "red")


def _show_problems(now: GetStatusResponse, heading: str, colour: str) -> None:
    rows = [
        Row([phrase(ProblemCause, problem.cause)], problem.detail, colour)
        for problem in now.problems
    ]
    section(rows, (heading, f"bold {colour}"))


def _schedules(now: GetStatusResponse) -> str:
    counts = {
        "active": now.active_schedules,
        "in retry": now.retry_schedules,
        "deactivated": now.deactivated_schedules,
        "finished": now.finished_schedules,
    }
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) or "none"


def _waiting(now: GetStatusResponse) -> str:
    if not now.HasField("oldest_waiting_time") or not now.waiting_schedules:
        return ""
    oldest = relative(now.oldest_waiting_time, utc(now.time))
    return f"{counted(now.waiting_schedules, 'schedule')}; the oldest was due {oldest}"


def _outcomes(hours: Sequence[HourSummary]) -> str:
    bound = "at least " if any(hour.truncated for hour in hours) else ""
    lateness = max(hour.max_lateness.ToTimedelta() for hour in hours)
    return (
        f"{bound}{sum(hour.succeeded for hour in hours):,} succeeded,"
        f" {sum(hour.failed for hour in hours):,} failed,"
        f" {sum(hour.skipped for hour in hours):,} skipped"
        + (f"; at worst {roughly(lateness)} late" if lateness else "")
    )


def _show_trouble(now: GetStatusResponse, failing: ListSchedulesResponse) -> None:
    _show_problems(now, "Warnings", "yellow")
    if now.holds:
        say()
        show_holds(now.holds)
        hint_forecast(now.hold if now.HasField("hold") else now.holds[0])
    unreachable = [
        Row([found.behavior_id, f"{found.waiting_schedules:,} waiting"], found.detail, "red")
        for found in now.unreachable_executors
    ]
    section(unreachable, ("Unreachable executors", "bold red"))
    undelivered = [
        Row([found.alert_id, f"{found.waiting_notifications:,} waiting"], found.detail, "red")
        for found in now.undelivered_alerts
    ]
    section(undelivered, ("Undelivered alerts", "bold red"))
    say()
    if not failing.schedules:
        say(("No schedule is failing.", "green"))
        return
    say(("Failing schedules", "bold red"))
    table(HEADINGS, [schedule_row(schedule) for schedule in failing.schedules], indent="  ")
    if failing.next_page_token:
        hint(f"There are {now.failing_schedules:,}", "schedule", "list", "--needs-attention")
