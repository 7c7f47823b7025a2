"""`tocsin schedule deactivate`, `reactivate`, `skip` and `trigger`."""

from datetime import UTC, datetime
from uuid import uuid4

from tocsin.cli.exits import Exit, Stop
from tocsin.cli.json_output import print_json
from tocsin.cli.outcome import report_start
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.reading import fetch
from tocsin.cli.terminal import facts, hint, say
from tocsin.cli.values import Time
from tocsin.cli.views.executions import due
from tocsin.cli.views.schedules import echo_schedule, next_run
from tocsin.v1.execution_pb2 import CancelExecutionRequest
from tocsin.v1.schedule_pb2 import (
    DeactivateScheduleRequest,
    ReactivateScheduleRequest,
    TriggerScheduleRequest,
)
from tocsin.wording.times import zone_of
from tocsin.wording.typed_times import Lean, parse_time


async def deactivate(schedule_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Stop a schedule until it is reactivated. A running attempt finishes."""
    request = DeactivateScheduleRequest(schedule_id=schedule_id)
    async with remote.connect() as connection:
        schedule = (await connection.schedules.DeactivateSchedule(request)).schedule
    if remote.json:
        print_json(schedule)
    else:
        say("Deactivated ", (schedule_id, "bold"), ".")
        hint("To undo", "schedule", "reactivate", schedule_id)


async def reactivate(schedule_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Start a schedule again from now. What it missed is not made up."""
    request = ReactivateScheduleRequest(schedule_id=schedule_id)
    async with remote.connect() as connection:
        schedule = (await connection.schedules.ReactivateSchedule(request)).schedule
    print_json(schedule) if remote.json else echo_schedule("Reactivated", schedule)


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
    schedule_id: str,
    /,
    *,
    due_time: Time = None,
    wait: bool = False,
    remote: Remote = DEFAULT_REMOTE,
) -> Exit:
    """Run a schedule now, with one attempt. It works when deactivated, and during a hold.

    Parameters
    ----------
    due_time
        Run it for this past time.
    wait
        Wait for the outcome, and exit 1 unless it succeeded.
    """
    request = TriggerScheduleRequest(schedule_id=schedule_id, request_id=str(uuid4()))
    async with remote.connect() as connection:
        zone = zone_of(await fetch(connection, schedule_id))
        if due_time:
            period = parse_time(due_time, zone, datetime.now(UTC), Lean.PAST)
            request.due_time.FromDatetime(period.first)
        execution = (await connection.schedules.TriggerSchedule(request)).execution
        return await report_start(connection, execution, zone, wait=wait, json=remote.json)
