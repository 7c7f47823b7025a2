"""Which times were due, worked out anew, so that a fault in Tocsin's timetable cannot hide."""

from itertools import pairwise

from tests.chaos.workload import SECOND


def is_due(schedule, time):
    return time >= schedule.start_time and not (time - _phase(schedule)) % _period(schedule)


def due_between(schedule, after, until):
    period = _period(schedule)
    due = after + period - (after - _phase(schedule)) % period
    while due <= until:
        if due >= schedule.start_time:
            yield due
        due += period


def due_times(index, schedule_id):
    """Those that came, each by the version then in force. The last version is deactivated."""
    return [
        due
        for version, following in pairwise(index.versions[schedule_id])
        if version.active
        for due in due_between(version.schedule, index.began(version), index.began(following))
    ]


def _period(schedule):
    return schedule.timing.period * SECOND


def _phase(schedule):
    offset = schedule.timing.cron_offset
    if offset is None:
        return schedule.start_time
    return schedule.start_time.replace(second=offset, microsecond=0)
