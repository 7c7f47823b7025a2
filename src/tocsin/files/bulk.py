"""A bulk change of schedules that were listed beforehand."""

from collections.abc import AsyncIterator, Mapping
from uuid import uuid4

from tocsin.client.connection import Connection
from tocsin.domain.limits import BULK_SCHEDULES
from tocsin.v1.schedule_pb2 import BulkChangeSchedulesRequest, BulkResult


async def change_listed(
    connection: Connection, change: BulkChangeSchedulesRequest, etags: Mapping[str, str]
) -> AsyncIterator[BulkResult]:
    """One that is gone, or that `change` no longer selects, has no result."""
    listed = list(etags.items())
    for start in range(0, len(listed), BULK_SCHEDULES):
        request = BulkChangeSchedulesRequest(
            etags=dict(listed[start : start + BULK_SCHEDULES]), request_id=uuid4().hex
        )
        request.MergeFrom(change)
        for result in (await connection.schedules.BulkChangeSchedules(request)).results:
            yield result
