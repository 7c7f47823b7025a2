"""Every due time ran, or one record says truly why it did not."""

from bisect import bisect_left, bisect_right
from collections import Counter

from tests.chaos.checks import clock, timetables
from tests.chaos.checks.index import MANUAL_MAX_DELAY, grouped, name_of
from tests.chaos.workload import PLANNED_FAILURE, SECOND


def due_times(index):
    scheduled = (record for record in index.evidence.records if _is_timed(index, record))
    by_schedule = grouped(scheduled, lambda record: record.schedule_id)
    for schedule_id in index.versions:
        expected, counts = timetables.due_times(index, schedule_id), Counter()
        known, withdrawn_late = set(expected), set()
        for record in by_schedule[schedule_id]:
            first, last = record.due_time, _last_due(record)
            schedules = _definitions_behind(index, record)
            if not {first, last} <= known and not any(
                timetables.is_due(schedule, first) and timetables.is_due(schedule, last)
                for schedule in schedules
            ):
                yield f"{name_of(record)} is not at a due time"
            # A change withdraws a future, and may plan the same time again. A skip is for good.
            if not _ended_ahead(record) or record.reason not in ("RESCHEDULED", "DEACTIVATED"):
                counts.update(_covered(index, record, expected))
            else:
                # Those that had come only look ahead by a clock that had stepped back.
                ended = index.last_entry(record).time
                withdrawn_late.update(t for t in _covered(index, record, expected) if t <= ended)
        counts.update(withdrawn_late - counts.keys())
        for due in expected:
            if counts[due] > 1 or not (counts[due] or clock.overtaken(index, schedule_id, due)):
                yield f"{schedule_id} has {counts[due]} records for {due:%F %T.%f}"


def outcomes(index):
    for record in index.evidence.records:
        if record.end_time is None:
            yield f"{name_of(record)} never ended: it is {record.state}"
        elif not _justified(index, record):
            yield f"{name_of(record)} had no cause to be {record.state}/{record.reason}"
    for start in index.starts:
        logged = start.call.outcome if start.call else "nothing"
        if start.answer and start.answer != logged:
            yield f"{start} {start.answer} on record, but its executor logged {logged}"


def recovery(index):
    """Skipping everything would keep every other promise."""
    working = {
        start.behavior.behavior_id
        for start in index.starts
        if start.answer == "succeeded"
        and not start.record.manual
        and min(start.began, start.record.due_time) > index.evidence.healed_time
    }
    for behavior_id in index.behaviors.keys() - working:
        yield f"{behavior_id} did not succeed again after the last fault"


def _justified(index, record):
    attempts, schedule = record.attempts, index.schedule_of(record)
    if not all(attempt.error for attempt in attempts[:-1]):
        return False
    succeeded = bool(attempts) and not attempts[-1].error
    if succeeded or record.state == "SUCCEEDED":
        return succeeded and record.state == "SUCCEEDED"
    answered = bool(attempts) and PLANNED_FAILURE in attempts[-1].error
    match record.reason:
        case "RETRIES_EXHAUSTED":
            return len(attempts) > (0 if record.manual else schedule.max_retries)
        case "PERMANENT_FAILURE":
            return answered
        case "OUTCOME_UNKNOWN":
            return bool(attempts) and not answered and not schedule.behavior.idempotent
        case "OUTDATED" if record.manual:
            return record.end_time - record.due_time - _moved(index, record) > MANUAL_MAX_DELAY
        case "UNREACHABLE":
            return record.manual and not attempts
    return not record.manual and _justified_by_schedule(index, record)


def _justified_by_schedule(index, record):
    schedule = _version_at_end(index, record).schedule
    ready_time = index.ready_time(record) if schedule.after else _last_due(record)
    period, waited = schedule.timing.period * SECOND, record.end_time - ready_time
    changes = [v for v in index.versions[record.schedule_id] if v.time == record.end_time]
    match record.reason:
        case "OUTDATED":
            return waited - _moved(index, record) > schedule.max_delay
        case "WINDOW_CLOSED":
            return _missed_its_window(record, schedule)
        case "UPSTREAM":
            # `chains.outcomes` holds these against their parents.
            return bool(schedule.after)
        case "SUPERSEDED":
            return schedule.catch_up == "LATEST" and waited - _moved(index, record) >= period
        case "OVERLAP":
            return schedule.overlap == "SKIP"
        case "REPLACED":
            return schedule.overlap == "REPLACE"
        case "GAVE_WAY":
            return schedule.delay_before(len(record.attempts)) > period
        case "RESCHEDULED":
            retimed = any(change.schedule.timing != schedule.timing for change in changes)
            return retimed or index.clock.window_at(index.last_entry(record).time)
        case "DEACTIVATED":
            return _deactivated_meanwhile(index, record)
        case "RESOLVED":
            return any(
                other.manual and other.state == "SUCCEEDED" and other.end_time == record.end_time
                for other in index.evidence.records
                if other.schedule_id == record.schedule_id
            )
    # `requests.cancellations` holds these against what the users asked for.
    return record.reason == "REQUESTED"


def _is_timed(index, record):
    return not record.manual and not index.schedule_of(record).after


def _missed_its_window(record, schedule):
    """It ends at once if its retry would come too late."""
    next_chance = record.end_time
    if record.attempts:
        retry_time = record.attempts[-1].end_time + schedule.delay_before(len(record.attempts))
        next_chance = max(next_chance, retry_time)
    return schedule.start_within and next_chance > _last_due(record) + schedule.start_within


def _deactivated_meanwhile(index, record):
    """An attempt that is running then goes on, so its execution ends later."""
    times = [entry.time for entry in index.history[record.execution_id]]
    return any(
        not version.active and min(times) <= index.began(version) <= max(times)
        for version in index.versions[record.schedule_id]
        if times
    )


def _moved(index, record):
    """By the steps of the clock since it has had a planned time of its own."""
    started = index.since_planned(record) or [index.last_entry(record)]
    return index.last_entry(record).stepped - started[0].stepped


def _covered(index, record, expected):
    """After a step back, a span may lie over due times of an earlier timing, which are not its."""
    if not record.covers_until:
        return [record.due_time]
    inside = slice(
        bisect_left(expected, record.due_time), bisect_right(expected, record.covers_until)
    )
    schedule = _version_at_end(index, record).schedule
    return [due for due in expected[inside] if timetables.is_due(schedule, due)]


def _definitions_behind(index, record):
    """Those by which it may be due at a time that never came: a future's, or a wrong clock's."""
    times = [entry.time for entry in index.history[record.execution_id]]
    step_between_due_and_made = times and any(
        record.due_time <= window.end_time and window.start_time <= times[0]
        for window in index.clock.windows
    )
    if step_between_due_and_made or any(map(index.clock.window_at, times)):
        return [index.version_before(record.schedule_id, time).schedule for time in times]
    return [_version_at_end(index, record).schedule] if _ended_ahead(record) else []


def _version_at_end(index, record):
    return index.version_before(record.schedule_id, index.last_entry(record).time)


def _ended_ahead(record):
    return record.end_time and record.end_time < record.due_time and not record.attempts


def _last_due(record):
    return record.covers_until or record.due_time
