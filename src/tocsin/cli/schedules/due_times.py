"""The due times that a schedule has, or would have had, in a range of the past."""

from datetime import datetime

from tocsin.cli.messages import build
from tocsin.client.connection import Connection, pages
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import PAGE_SIZE
from tocsin.v1.execution_pb2 import ListExecutionsRequest
from tocsin.v1.executor_pb2 import TRIGGER_SCHEDULED
from tocsin.v1.schedule_pb2 import PreviewScheduleRequest, Schedule
from tocsin.wording.times import utc
from tocsin.wording.typed_times import TICK

_MOST = 20_000


async def due_times(
    connection: Connection, schedule: Schedule, first: datetime, last: datetime
) -> list[datetime]:
    """Both ends count. Exclusions apply; jitter, `start_time`, `end_time` and `max_runs` do not."""
    bare = Schedule(time_zone=schedule.time_zone, exclusions=schedule.exclusions)
    match schedule.WhichOneof("timing"):
        case "cron":
            bare.cron = schedule.cron
        case "every":
            bare.every.CopyFrom(schedule.every)
            phase = await _phase(connection, schedule, last)
            bare.start_time.FromDatetime(first + (phase - first) % schedule.every.ToTimedelta())
        case "after":
            parent_id = schedule.after.schedule_id
            raise Invalid(f"it runs after {parent_id}: backfill that, and this one follows")
        case _:
            if utc(schedule.at) < first:
                return []
            bare.at.CopyFrom(schedule.at)

    times: list[datetime] = []
    while True:
        after = times[-1] if times else first - TICK
        request = build(PreviewScheduleRequest, schedule=bare, after=after, count=PAGE_SIZE)
        previewed = map(utc, (await connection.schedules.PreviewSchedule(request)).times)
        page = [time for time in previewed if time <= last]
        times += page
        if len(times) > _MOST:
            raise Invalid(f"that range has more than {_MOST:,} due times: backfill it in parts")
        if len(page) < PAGE_SIZE:
            return times


async def _phase(connection: Connection, schedule: Schedule, last: datetime) -> datetime:
    """Some due time of an interval. History comes before the future, since it cannot move."""
    if schedule.HasField("start_time"):
        return utc(schedule.start_time)
    for end in (last + TICK, None):
        request = build(ListExecutionsRequest, schedule_id=schedule.schedule_id, end_time=end)
        async for page in pages(connection.executions.ListExecutions, request):
            for execution in page.executions:
                if execution.trigger == TRIGGER_SCHEDULED:
                    return utc(execution.due_time)
    return utc(schedule.create_time).replace(microsecond=0)
