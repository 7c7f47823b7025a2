"""`tocsin execution`."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from cyclopts import App, Parameter

from tocsin.cli.exits import Exit
from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.log_output import print_log
from tocsin.cli.messages import assign
from tocsin.cli.outcome import report_outcome
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.reading import fetch_unless_deleted
from tocsin.cli.terminal import note
from tocsin.cli.values import Count, Id, Limit, OfBehavior, OnEntity, Text, Time, choice
from tocsin.cli.views.executions import execution_row, show_execution
from tocsin.client.connection import Connection
from tocsin.domain.limits import TICK
from tocsin.v1.execution_pb2 import (
    CancelExecutionRequest,
    Execution,
    ExecutionOrder,
    ExecutionState,
    GetExecutionRequest,
    ListExecutionsRequest,
    Reason,
    StreamLogRequest,
)
from tocsin.wording.times import Zone, stamp, zone_of
from tocsin.wording.typed_times import Lean, parse_time

app = App(name="execution")


@app.command(sort_key=1)
async def list_(
    schedule_id: Id = None,
    /,
    *,
    state: Annotated[list[int] | None, choice(ExecutionState)] = None,
    reason: Annotated[list[int] | None, choice(Reason)] = None,
    behavior: OfBehavior = None,
    entity: OnEntity = None,
    search: Text = None,
    since: Time = None,
    until: Time = None,
    order: Annotated[int | None, choice(ExecutionOrder)] = None,
    limit: Limit = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """List executions, the latest due time first.

    Parameters
    ----------
    schedule_id
        Only of this schedule, which may have been deleted.
    state
        Only in this state. May be repeated.
    reason
        Only those that ended for this reason. May be repeated.
    search
        Only of schedules with this text in the id or the name.
    since
        Only those due at or after this time.
    until
        Only those due at or before this time.
    order
        With end-time: only what has run or was missed, the latest end first.
    """
    request = ListExecutionsRequest()
    assign(request, schedule_id=schedule_id, behavior_id=behavior, entity_id=entity)
    assign(request, states=state, reasons=reason, order=order, search=search)
    async with remote.connect() as connection:
        zone, now = await _zone(connection, schedule_id), datetime.now(UTC)
        first = parse_time(since, zone, now, Lean.PAST).first if since else None
        last = parse_time(until, zone, now, Lean.PAST).last if until else None
        assign(request, start_time=first, end_time=last and last + TICK)
        if (first or last) and not remote.json:
            ends = [("from", first), ("up to", last)]
            note(" ".join(["Due", *(f"{end} {stamp(at, zone)}" for end, at in ends if at)]) + ":")
        await print_list(
            connection.executions.ListExecutions,
            request,
            [*([] if schedule_id else ["schedule"]), "due", "state", "took", "execution"],
            partial(execution_row, zone=zone, named=not schedule_id),
            "No execution matches.",
            json=remote.json,
            limit=limit,
        )


@app.command(sort_key=2)
async def get(execution_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Show one execution, with its attempts, its progress and its result."""
    async with remote.connect() as connection:
        await _show(connection, await _fetch(connection, execution_id), json=remote.json)


@app.command(sort_key=3)
async def wait(execution_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> Exit:
    """Wait until an execution ends, even across a restart. Exit 1 unless it succeeded."""
    async with remote.connect() as connection:
        execution = await _fetch(connection, execution_id)
        zone = await _zone(connection, execution.schedule_id)
        return await report_outcome(connection, execution, zone, json=remote.json)


@app.command(sort_key=4)
async def logs(
    execution_id: str,
    /,
    *,
    attempt: Count = None,
    follow: Annotated[bool, Parameter(alias="-f")] = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Print what an execution's attempt has logged.

    Parameters
    ----------
    attempt
        Which attempt, counting from 1. Default: the latest.
    follow
        Go on until it ends, even across a restart. Without --attempt, follow the retries too.
    """
    request = StreamLogRequest(execution_id=execution_id, follow=follow, later_attempts=not attempt)
    assign(request, attempt=attempt)
    async with remote.connect() as connection:
        if remote.json:
            async for message in connection.log(request):
                if message.text:
                    print_json(message, one_line=True)
        elif not await print_log(connection, request):
            note("It has logged nothing.")


@app.command(sort_key=5)
async def cancel(
    execution_id: str, /, *, only_if_waiting: bool = False, remote: Remote = DEFAULT_REMOTE
) -> None:
    """Cancel an execution that is planned, waiting for a retry, or running.

    Parameters
    ----------
    only_if_waiting
        Refuse if an attempt is running, so that no work is cut short.
    """
    request = CancelExecutionRequest(execution_id=execution_id, only_if_waiting=only_if_waiting)
    async with remote.connect() as connection:
        execution = (await connection.executions.CancelExecution(request)).execution
        await _show(connection, execution, json=remote.json)


async def _fetch(connection: Connection, execution_id: str) -> Execution:
    request = GetExecutionRequest(execution_id=execution_id)
    return (await connection.executions.GetExecution(request)).execution


async def _zone(connection: Connection, schedule_id: str | None) -> Zone:
    schedule = await fetch_unless_deleted(connection, schedule_id) if schedule_id else None
    return zone_of(schedule) if schedule else None


async def _show(connection: Connection, execution: Execution, *, json: bool) -> None:
    if json:
        print_json(execution)
    else:
        show_execution(execution, await _zone(connection, execution.schedule_id))
