"""Carries out a plan."""

from collections.abc import AsyncIterator
from itertools import groupby
from operator import itemgetter

from tocsin.client.connection import Connection
from tocsin.files.kinds.kind import Plan, differs
from tocsin.files.steps import Step


async def carry_out(connection: Connection, plan: Plan) -> AsyncIterator[Step]:
    """Yields each change as it is stored, so that a failure leaves a true account."""
    for kind, edits in plan.edits.items():
        async for change in kind.put(connection, [one for one, _ in edits], validate_only=False):
            if differs(change):
                yield Step.of(kind.name, change)
    for kind, deletions in groupby(plan.deletions, key=itemgetter(0)):
        async for resource_id in kind.prune(connection, [one for _, one in deletions]):
            yield Step(kind.name, resource_id, "delete")
