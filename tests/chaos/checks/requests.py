"""What users asked for was done, once, and nothing was done in their name that they did not ask."""

from collections import Counter

from tests.chaos.checks.index import name_of

_STARTING = {"TriggerSchedule", "InvokeBehavior"}
_REFUSALS = {
    # A run is under way, or the schedule is under a strict hold.
    ("TriggerSchedule", "FAILED_PRECONDITION"),
    # The run has ended.
    ("CancelExecution", "FAILED_PRECONDITION"),
    # The hold's end passed while its user was asking.
    ("HoldDispatch", "INVALID_ARGUMENT"),
    # The reply to an earlier try was lost.
    ("ReleaseDispatch", "NOT_FOUND"),
}


def answered(index):
    for request in index.evidence.requests:
        if request.status == "NOT_FOUND" and request.execution_id in index.withdrawn_ids:
            continue
        if request.status != "OK" and (request.method, request.status) not in _REFUSALS:
            yield f"{request.method} ended with {request.status}"


def manual_runs(index):
    made = Counter(_granted(index, _STARTING))
    recorded = Counter(record.execution_id for record in index.evidence.records if record.manual)
    for execution_id in made - recorded:
        yield f"the manual run {execution_id} was granted, but has no record of its own"
    for execution_id in recorded - made:
        yield f"{name_of(index.records[execution_id])} is a manual run that nobody was granted"


def cancellations(index):
    cancelled = set(_granted(index, {"CancelExecution"}))
    for execution_id in cancelled:
        if _was_cancelled_by_a_leap(index, execution_id):
            continue
        record = index.records.get(execution_id)
        if not record or record.state != "CANCELLED":
            yield f"the cancellation of {execution_id} was granted, but is not on record"
    # To cancel an overdue future is to cancel the due times after it, which may take more records.
    granted = {(r.schedule_id, r.end_time) for r in map(index.records.get, cancelled) if r}
    for record in index.evidence.records:
        if record.reason == "REQUESTED" and (record.schedule_id, record.end_time) not in granted:
            yield f"{name_of(record)} was cancelled, though nobody was granted that"


def _was_cancelled_by_a_leap(index, execution_id):
    """A request to cancel it then changed nothing, and a step back may withdraw the record."""
    withdrawn = execution_id in index.withdrawn_ids
    return withdrawn and index.history[execution_id][-1].event.reason == "RESCHEDULED"


def arguments(index):
    for start in index.starts:
        if start.call and start.record.schedule_id in index.versions:
            least, most = _revisions(index, start)
            if not least <= start.call.revision <= most:
                yield f"{start} ran revision {start.call.revision}, not {most}"


def _revisions(index, start):
    """During a step each replica carries a time of its own, so only the machine's can order two."""
    schedule_id = start.record.schedule_id
    if not index.clock.window_at(start.began):
        return (index.version_before(schedule_id, start.began).schedule.revision,) * 2
    heard = [v.schedule.revision for v in index.versions[schedule_id] if v.heard_time < start.began]
    at_arrival = index.version_before(schedule_id, start.call.start_time).schedule.revision
    return max(heard, default=0), at_arrival


def _granted(index, methods):
    requests = index.evidence.requests
    return [r.execution_id for r in requests if r.method in methods and r.status == "OK"]
