"""Carries out a plan."""

from collections.abc import AsyncIterator

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection
from tocsin.files.kinds.kind import Plan, differs
from tocsin.files.steps import Step


async def carry_out(connection: Connection, plan: Plan) -> AsyncIterator[Step]:
    """Yields each change as it is stored, so that a failure leaves a true account."""
    for kind, edits in plan.edits.items():
        async for change in kind.put(connection, [one for one, _ in edits], validate_only=False):
            if differs(change):
                yield Step.of(kind.name, change)
    for kind, resource in plan.deletions:
        try:
            await kind.delete(connection, resource)
            yield Step(kind.name, kind.id_of(resource), "delete")
        except CallError as error:
            if error.code is not StatusCode.NOT_FOUND:
                raise
