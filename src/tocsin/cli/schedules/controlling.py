"""`tocsin schedule deactivate`, `reactivate`, `skip` and `trigger`."""

from typing import Annotated
from uuid import uuid4

from cyclopts import Parameter

from tocsin.cli.exits import Exit, Stop
from tocsin.cli.flags.arguments import ArgumentFlags
from tocsin.cli.json_output import print_json
from tocsin.cli.messages import assign
from tocsin.cli.outcome import report_start
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.bulk import NO_BULK_FLAGS, BulkFlags, change_selected, selection
from tocsin.cli.schedules.reading import fetch
from tocsin.cli.terminal import facts, hint, say
from tocsin.cli.values import Id, Pairs, Text, Time, Wait
from tocsin.cli.views.executions import due
from tocsin.cli.views.schedules import echo_schedule, next_run
from tocsin.v1.execution_pb2 import CancelExecutionRequest
from tocsin.v1.schedule_pb2 import (
    BULK_ACTION_DEACTIVATE,
    BULK_ACTION_REACTIVATE,
    BULK_ACTION_TRIGGER,
    DeactivateScheduleRequest,
    ReactivateScheduleRequest,
    TriggerScheduleRequest,
)
from tocsin.wording.times import zone_of
from tocsin.wording.typed_times import Lean, start_of


async def deactivate(
    schedule_id: Id = None, /, *, bulk: BulkFlags = NO_BULK_FLAGS, remote: Remote = DEFAULT_REMOTE
) -> Exit:
    """Stop a schedule, or those selected, until reactivated. A running attempt finishes."""
    selected = selection(schedule_id, bulk)
    if schedule_id is None:
        return await change_selected(BULK_ACTION_DEACTIVATE, selected, bulk, remote)
    request = DeactivateScheduleRequest(schedule_id=schedule_id)
    async with remote.connect() as connection:
        schedule = (await connection.schedules.DeactivateSchedule(request)).schedule
    if remote.json:
        print_json(schedule)
    else:
        say("Deactivated ", (schedule_id, "bold"), ".")
        if schedule.access_level:
            hint("To undo", "schedule", "reactivate", schedule_id)
    return Exit.OK


async def reactivate(
    schedule_id: Id = None, /, *, bulk: BulkFlags = NO_BULK_FLAGS, remote: Remote = DEFAULT_REMOTE
) -> Exit:
    """Start a schedule, or those selected, again from now. What was missed is not made up."""
    selected = selection(schedule_id, bulk)
    if schedule_id is None:
        return await change_selected(BULK_ACTION_REACTIVATE, selected, bulk, remote)
    request = ReactivateScheduleRequest(schedule_id=schedule_id)
    async with remote.connect() as connection:
        schedule = (await connection.schedules.ReactivateSchedule(request)).schedule
    print_json(schedule) if remote.json else echo_schedule("Reactivated", schedule)
    return Exit.OK


async def skip(schedule_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Skip the next due time. If that is overdue, skip every due time up to now."""
    async with remote.connect() as connection:
        schedule = await fetch(connection, schedule_id)
        if not schedule.HasField("future"):
            raise Stop(f"{schedule_id} has no next due time to skip", Exit.CONFLICT)
        request = CancelExecutionRequest(execution_id=schedule.future.execution_id)
        skipped = (await connection.executions.CancelExecution(request)).execution
        if remote.json:
            print_json(skipped)
            return
        schedule = await fetch(connection, schedule_id)
    say((schedule_id, "bold"))
    facts([("Skipped", due(skipped, zone_of(schedule))), ("Next", next_run(schedule))])


async def trigger(
    schedule_id: Id = None,
    /,
    *,
    bulk: BulkFlags = NO_BULK_FLAGS,
    due_time: Time = None,
    arg: Pairs = (),
    arguments: Annotated[Text, Parameter(metavar="JSON")] = None,
    wait: Wait = False,
    remote: Remote = DEFAULT_REMOTE,
) -> Exit:
    """Run a schedule, or those selected, now with one attempt, even if deactivated or held.

    Parameters
    ----------
    due_time
        Run it for this past time.
    arg
        Change one argument for this run: `name=text`, or `name:=JSON`. May be repeated.
    arguments
        Replace all the arguments for this run: a JSON object, `@FILE`, or `@-`.
    """
    selected = selection(schedule_id, bulk, due_time=due_time, arg=arg or None, arguments=arguments)
    if schedule_id is None:
        return await change_selected(BULK_ACTION_TRIGGER, selected, bulk, remote, wait=wait)
    async with remote.connect() as connection:
        schedule = await fetch(connection, schedule_id)
        zone, own = zone_of(schedule), ArgumentFlags(arg=arg, arguments=arguments)
        request = TriggerScheduleRequest(
            schedule_id=schedule_id, arguments=own.over(schedule.arguments), request_id=str(uuid4())
        )
        assign(request, due_time=start_of(due_time, zone, Lean.PAST))
        execution = (await connection.schedules.TriggerSchedule(request)).execution
        return await report_start(connection, execution, zone, wait=wait, json=remote.json)
