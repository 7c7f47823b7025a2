"""Carries out a plan."""

from collections.abc import Callable

from grpc import StatusCode

from tocsin.cli.files.report import Step
from tocsin.cli.progress import progress
from tocsin.client.connection import CallError, Connection
from tocsin.files import calls
from tocsin.files.plan import Plan, differs
from tocsin.v1.schedule_pb2 import DeleteScheduleRequest


async def carry_out(connection: Connection, plan: Plan, done: Callable[[Step], None]) -> None:
    """Calls `done` for each change as it is stored, so that a failure leaves a true account."""
    total = len(plan.behaviors) + len(plan.schedules) + len(plan.deletions)
    batches = list(calls.batches([schedule for schedule, _ in plan.schedules]))
    with progress("Applying", total) as advance:
        for behavior, _ in plan.behaviors:
            change = await calls.register(connection, behavior, validate_only=False)
            if differs(change):
                done(Step.of("behavior", change))
            advance(1)
        for batch in batches:
            changes = await calls.apply_batch(connection, batch, validate_only=False)
            for change in filter(differs, changes):
                done(Step.of("schedule", change))
            advance(len(batch))
        for schedule in plan.deletions:
            # The etag spares one that someone has edited, and perhaps relabelled, since the plan.
            request = DeleteScheduleRequest(schedule_id=schedule.schedule_id, etag=schedule.etag)
            try:
                await connection.schedules.DeleteSchedule(request)
                done(Step("schedule", schedule.schedule_id, "delete"))
            except CallError as error:
                if error.code is not StatusCode.NOT_FOUND:
                    raise
            advance(1)
