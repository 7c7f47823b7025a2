"""The due times that a schedule has, or would have had, in a range of the past."""

from bisect import bisect_right
from datetime import datetime

from tocsin.cli.messages import build
from tocsin.client.connection import Connection, listed
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import PAGE_SIZE, TICK
from tocsin.v1.execution_pb2 import ListExecutionsRequest
from tocsin.v1.executor_pb2 import TRIGGER_SCHEDULED
from tocsin.v1.schedule_pb2 import ON_EXCLUDED_NEXT_DAY, PreviewScheduleRequest, Schedule
from tocsin.wording.times import utc

_MOST = 20_000


async def due_times(
    connection: Connection, schedule: Schedule, first: datetime, last: datetime
) -> list[datetime]:
    """Both ends count. Excluded dates apply; jitter and the schedule's bounds do not."""
    bare = Schedule(time_zone=schedule.time_zone)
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

    excluding = Schedule(
        exclusions=schedule.exclusions,
        calendars=schedule.calendars,
        on_excluded=schedule.on_excluded,
    )
    excluding.MergeFrom(bare)
    times = await _previewed(connection, excluding, first, last)
    if schedule.on_excluded == ON_EXCLUDED_NEXT_DAY:
        # A run that moves is on record under its due time, which is the last one before it.
        unmoved = await _previewed(connection, bare, first, last)
        times = [unmoved[bisect_right(unmoved, time) - 1] for time in times]
    return [time for time in times if time <= last]


async def _previewed(
    connection: Connection, schedule: Schedule, first: datetime, last: datetime
) -> list[datetime]:
    """It goes on past `last`, if the schedule does."""
    times: list[datetime] = []
    while True:
        after = times[-1] if times else first - TICK
        request = build(PreviewScheduleRequest, schedule=schedule, after=after, count=PAGE_SIZE)
        reply = await connection.schedules.PreviewSchedule(request)
        times += map(utc, reply.times)
        if bisect_right(times, last) > _MOST:
            raise Invalid(f"that range has more than {_MOST:,} due times: backfill it in parts")
        if reply.truncated and not reply.times:
            raise Invalid("the due times of that range take too long to find: narrow it")
        if (len(reply.times) < PAGE_SIZE and not reply.truncated) or times[-1] > last:
            return times


async def _phase(connection: Connection, schedule: Schedule, last: datetime) -> datetime:
    """Some due time of an interval. History comes before the future, since it cannot move."""
    if schedule.HasField("start_time"):
        return utc(schedule.start_time)
    for end in (last + TICK, None):
        request = build(ListExecutionsRequest, schedule_id=schedule.schedule_id, end_time=end)
        async for execution in listed(connection.executions.ListExecutions, request):
            if execution.trigger == TRIGGER_SCHEDULED:
                return utc(execution.due_time)
    return utc(schedule.create_time).replace(microsecond=0)
