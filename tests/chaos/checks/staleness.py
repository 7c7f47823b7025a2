"""No attempt starts before its planned time, more than `max_delay` after it, or past its window."""

from datetime import timedelta

from tests.chaos.checks.clock import lag
from tests.chaos.checks.tolerances import last_arrival


def on_record(index):
    for start in index.starts:
        schedule, record, number, attempt, *_ = start
        if number == 1:
            earliest = index.ready_time(record)
            latest = earliest + schedule.jitter * (not record.manual)
        else:
            failed_at = record.attempts[number - 2].end_time
            earliest = latest = failed_at + schedule.delay_before(number - 1)
        if not earliest <= attempt.planned_time - _moved(index, start) <= latest:
            yield f"{start} was wrongly planned for {attempt.planned_time:%T.%f}"
        lateness = (attempt.start_time - attempt.planned_time).total_seconds()
        if not 0 <= lateness <= start.max_delay.total_seconds():
            yield f"{start} was committed {lateness:+.3f} s from its planned time"
        if start.window_left < timedelta(0):
            yield f"{start} was committed {-start.window_left} after its window had closed"


def _moved(index, start):
    """By the steps of the clock since it has had a planned time of its own."""
    if start.number > 1:
        since = index.entries(start.record, "RETRYING", start.number - 1)
    else:
        since = index.since_planned(start.record)
    return start.closing.stepped - (since or [start.closing])[0].stepped


def at_executors(index):
    for start, excess in late_arrivals(index):
        if start.call.start_time - lag(index, start.began) > last_arrival(
            start, index.evidence.windows
        ):
            yield f"{start} reached its executor {excess.total_seconds():.3f} s past max_delay"


def late_arrivals(index):
    """Those logged past `max_delay`, and by how much, before any tolerance."""
    for start in index.starts:
        if start.call and start.call.start_time > start.send_by:
            yield start, start.call.start_time - start.send_by
