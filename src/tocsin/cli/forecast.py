"""`tocsin forecast`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby

from tocsin.cli.enums import word
from tocsin.cli.json_output import print_json
from tocsin.cli.listing import PAGE_SIZE
from tocsin.cli.progress import progress
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row, table
from tocsin.cli.terminal import paragraph, say
from tocsin.cli.typed_times import Lean, parse_time
from tocsin.cli.values import Time
from tocsin.cli.views.executions import covering, owner
from tocsin.cli.views.hold import show_hold
from tocsin.cli.views.times import dated, roughly, stamp, utc
from tocsin.cli.views.words import counted, hint
from tocsin.client.connection import Connection
from tocsin.v1.cluster_pb2 import (
    ForecastDispatchRequest,
    ForecastDispatchResponse,
    GetStatusRequest,
)
from tocsin.v1.execution_pb2 import Execution, Reason


async def forecast(*time: Time, remote: Remote = DEFAULT_REMOTE) -> None:
    """Say what would run and what would be skipped if dispatch went on. It changes nothing.

    After a long outage: start the server with `--hold`, read this, skip what you do not want,
    and release.

    Parameters
    ----------
    time
        Suppose that nothing is dispatched until then, as in `in 2h`. Default now.
    """
    request = ForecastDispatchRequest(page_size=PAGE_SIZE)
    if time:
        period = parse_time(" ".join(filter(None, time)), None, datetime.now(UTC), Lean.FUTURE)
        request.time.FromDatetime(period.first)
    async with remote.connect() as connection:
        whole = await _whole_forecast(connection, request)
        if remote.json:
            print_json(whole)
            return
        status = await connection.cluster.GetStatus(GetStatusRequest())
    held = status.HasField("hold")
    if held:
        show_hold(status.hold)
        say()
    _show(whole, f"If dispatch {'stopped until' if time else 'went on now,'} {dated(whole.time)}:")
    if held:
        say()
        if whole.would_run:
            hint("To leave one out", "schedule", "skip", "ID")
        hint("To go ahead", "release")


async def _whole_forecast(
    connection: Connection, request: ForecastDispatchRequest
) -> ForecastDispatchResponse:
    whole = ForecastDispatchResponse()
    with progress("Forecasting"):
        while True:
            page = await connection.cluster.ForecastDispatch(request)
            request.page_token, page.next_page_token = page.next_page_token, ""
            request.time.CopyFrom(page.time)
            whole.ClearField("time")
            whole.MergeFrom(page)
            if not request.page_token:
                return whole


def _show(whole: ForecastDispatchResponse, supposing: str) -> None:
    paragraph(supposing)
    then = utc(whole.time)
    if not (whole.would_run or whole.would_skip or whole.would_wait):
        say("  Nothing would be due. Nothing would run, and nothing would be skipped.")
        return
    _section("Would run", "bold green", [_late_row(run, then) for run in whole.would_run])
    _section("Would wait", "bold yellow", [_late_row(run, then) for run in whole.would_wait])
    in_order = sorted(whole.would_skip, key=lambda run: (owner(run), utc(run.due_time)))
    alike = groupby(in_order, key=lambda run: (owner(run), run.reason))
    _section("Would be skipped", "bold magenta", [_skip_row([*runs]) for _, runs in alike])
    say()
    running, skipping = ({owner(run) for run in runs} for runs in (whole.would_run, in_order))
    paragraph(
        f"In all, {counted(len(whole.would_run), 'run')} would start, and"
        f" {counted(len(skipping), 'schedule')} would skip something"
        f" ({len(skipping - running):,} without running at all)."
    )


def _section(title: str, style: str, rows: Sequence[Row]) -> None:
    if rows:
        say()
        say((title, style))
        table((), rows, indent="  ")


def _late_row(execution: Execution, then: datetime) -> Row:
    lateness = f"{roughly(then - utc(execution.due_time))} late"
    cells = [owner(execution), f"due {stamp(execution.due_time)}", lateness]
    return Row(cells, covering(execution, None))


def _skip_row(alike: Sequence[Execution]) -> Row:
    """One row for a schedule's run of due times that share a reason."""
    first, last = alike[0], alike[-1]
    end = last.covers_until if last.HasField("covers_until") else last.due_time
    times = stamp(first.due_time)
    if end != first.due_time:
        times += f" to {stamp(end)}"
    return Row([owner(first), word(Reason, first.reason), times])
