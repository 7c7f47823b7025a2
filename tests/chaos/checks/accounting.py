"""Every due time ran, or one record says truly why it did not."""

from bisect import bisect_left, bisect_right
from collections import Counter

from tests.chaos.checks.index import grouped, name_of
from tests.chaos.workload import PLANNED_FAILURE, SECOND


def timetables(index):
    """Each schedule, its records, and the due times that they must cover."""
    by_schedule = grouped(index.evidence.records, lambda record: record.schedule_id)
    for schedule in index.evidence.schedules:
        records = by_schedule[schedule.schedule_id]
        until = max([index.evidence.stop_time, *map(_last_due, records)])
        yield schedule, records, list(schedule.due_times(until))


def due_times(index):
    for schedule, records, expected in timetables(index):
        known, counts = set(expected), Counter()
        for record in records:
            first, last = record.due_time, _last_due(record)
            if not {first, last} <= known:
                yield f"{name_of(record)} is not at a due time"
            counts.update(expected[bisect_left(expected, first) : bisect_right(expected, last)])
        for due in expected:
            if counts[due] != 1:
                yield f"{schedule.schedule_id} has {counts[due]} records for {due:%T.%f}"


def outcomes(index):
    for record in index.evidence.records:
        if record.end_time is None:
            yield f"{name_of(record)} never ended: it is {record.state}"
        elif not _justified(record, index.schedules[record.schedule_id]):
            yield f"{name_of(record)} had no cause to be {record.state}/{record.reason}"
    for start in index.starts:
        claimed = {"": "succeeded", PLANNED_FAILURE: "failed"}.get(start.attempt.error)
        logged = start.call.outcome if start.call else "nothing"
        if start.attempt.end_time and claimed and claimed != logged:
            yield f"{start} {claimed} on record, but its executor logged {logged}"


def recovery(index):
    """Skipping everything would keep every other promise."""
    evidence = index.evidence
    working = {
        index.schedules[record.schedule_id].behavior
        for record in evidence.records
        if record.state == "SUCCEEDED" and record.due_time > evidence.healed_time
    }
    for behavior in {schedule.behavior for schedule in evidence.schedules} - working:
        yield f"{behavior.behavior_id} did not succeed again after the last fault"


def _justified(record, schedule):
    attempts = record.attempts
    if not all(attempt.error for attempt in attempts[:-1]):
        return False
    succeeded = bool(attempts) and not attempts[-1].error
    if succeeded or record.state == "SUCCEEDED":
        return succeeded and record.state == "SUCCEEDED"
    waited = record.end_time - _last_due(record)
    match record.reason:
        case "OUTDATED":
            return waited > schedule.max_delay
        case "SUPERSEDED":
            return schedule.catch_up == "LATEST" and waited >= schedule.period * SECOND
        case "OVERLAP":
            return schedule.overlap == "SKIP"
        case "REPLACED":
            return schedule.overlap == "REPLACE"
        case "RETRIES_EXHAUSTED":
            return len(attempts) > schedule.max_retries
        case "PERMANENT_FAILURE":
            return bool(attempts) and attempts[-1].error == PLANNED_FAILURE
        case "GAVE_WAY":
            return schedule.delay_before(len(attempts)) > schedule.period * SECOND
    return record.reason == "DEACTIVATED"


def _last_due(record):
    return record.covers_until or record.due_time
