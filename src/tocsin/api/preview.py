"""`PreviewSchedule`. It needs no server, so the command line calls it too."""

import time
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from tocsin.api.convert.reading import read_time
from tocsin.api.convert.schedules import read_rules
from tocsin.domain import editing, forecasting, limits
from tocsin.domain.agenda import RunSettings
from tocsin.domain.cron import days_caveat, parse_cron
from tocsin.domain.excluded_dates import NEVER, ExcludedDates
from tocsin.domain.holds import Hold
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.schedule import NO_ARGUMENTS, RunSpec, check_rules, describe
from tocsin.offloading import each_aside
from tocsin.v1.schedule_pb2 import PreviewScheduleRequest, PreviewScheduleResponse

_DEFAULT_COUNT = 10
_PROCESSOR_SECONDS = 2


async def preview(
    request: PreviewScheduleRequest,
    now: datetime,
    default_max_delay: timedelta,
    behavior_policy: RetryPolicy | None = None,
    calendar_dates: tuple[ExcludedDates, ...] = (),
    holds: Sequence[Hold] = (),
) -> PreviewScheduleResponse:
    rules, after = read_rules(request.schedule), read_time(request, "after")
    check_rules(rules)
    limits.check_time("after", after)
    editing.check_fires(rules, after or now)
    limits.check_count("count", request.count, limits.PREVIEWED_TIMES)
    limits.check_count("failing_attempts", request.failing_attempts, 2**31 - 1)
    attempts = forecasting.preview(
        request.schedule.schedule_id,
        RunSpec("", "", NO_ARGUMENTS, rules, calendar_dates),
        RunSettings(default_max_delay, retry_policy=behavior_policy),
        after or now,
        request.failing_attempts,
        holds,
    )
    response = PreviewScheduleResponse(description=describe(rules))
    if rules.cron and (caveat := days_caveat(parse_cron(rules.cron))):
        response.description += f". {caveat}"
    count = request.count or _DEFAULT_COUNT
    async for _ in each_aside(_add_times(response, attempts, count)):
        pass
    unknown_from = min((dates.unknown_from for dates in calendar_dates), default=NEVER)
    if (
        unknown_from < NEVER
        and len(response.times) < count
        and not (rules.at or response.truncated)
    ):
        response.description += f". Holidays are known until {date.fromordinal(unknown_from - 1)}"
    return response


def _add_times(
    response: PreviewScheduleResponse, attempts: Iterator[tuple[datetime, int] | None], count: int
) -> Iterator[None]:
    """The thread does other work between its steps, which is not counted."""
    spent, began = 0.0, time.thread_time()
    for attempt in attempts:
        if attempt:
            response.times.add().FromDatetime(attempt[0])
            response.attempts.append(attempt[1])
        spent += time.thread_time() - began
        response.truncated = len(response.times) < count and spent > _PROCESSOR_SECONDS
        if response.truncated or len(response.times) == count:
            return
        yield
        began = time.thread_time()
