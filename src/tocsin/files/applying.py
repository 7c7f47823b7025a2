"""Carries out a plan."""

from collections.abc import AsyncIterator

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection
from tocsin.files import calls
from tocsin.files.plan import Plan, differs
from tocsin.files.steps import Step
from tocsin.v1.schedule_pb2 import DeleteScheduleRequest


async def carry_out(connection: Connection, plan: Plan) -> AsyncIterator[Step]:
    """Yields each change as it is stored, so that a failure leaves a true account."""
    batches = list(calls.batches([schedule for schedule, _ in plan.schedules]))
    for behavior, _ in plan.behaviors:
        change = await calls.register(connection, behavior, validate_only=False)
        if differs(change):
            yield Step.of("behavior", change)
    for batch in batches:
        changes = await calls.apply_batch(connection, batch, validate_only=False)
        for change in filter(differs, changes):
            yield Step.of("schedule", change)
    for schedule in plan.deletions:
        # The etag spares one that someone has edited, and perhaps relabelled, since the plan.
        request = DeleteScheduleRequest(schedule_id=schedule.schedule_id, etag=schedule.etag)
        try:
            await connection.schedules.DeleteSchedule(request)
            yield Step("schedule", schedule.schedule_id, "delete")
        except CallError as error:
            if error.code is not StatusCode.NOT_FOUND:
                raise
