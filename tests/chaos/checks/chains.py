"""Each end of a parent's execution leaves exactly one record in each child that follows it."""

from tests.chaos.checks.index import grouped, name_of


def children(index):
    by_schedule = grouped(index.evidence.records, lambda record: record.schedule_id)
    for schedule_id, (first, *_) in index.versions.items():
        if after := first.schedule.after:
            made = grouped(by_schedule[schedule_id], lambda record: record.parent_execution_id)
            for parent in by_schedule[after.schedule_id]:
                count, owed = len(made.pop(parent.execution_id, [])), _is_followed(parent, after)
                if count != owed:
                    yield f"{name_of(parent)} has {count} children in {schedule_id}, not {owed:d}"
            for orphan, *_ in made.values():
                yield f"{name_of(orphan)} follows no execution of {after.schedule_id}"


def outcomes(index):
    for record in index.evidence.records:
        if parent := index.records.get(record.parent_execution_id):
            history = index.history[record.execution_id]
            if record.due_time != parent.due_time:
                yield f"{name_of(record)} does not have its parent's due time"
            if history and history[0].place < index.last_entry(parent).place:
                yield f"{name_of(record)} was made before its parent had ended"
            if (record.reason == "UPSTREAM") != _bars(index, parent, record):
                fate = record.reason or record.state
                yield f"{name_of(record)} is {fate} after a parent that is {parent.state}"


def _is_followed(parent, after):
    if after.outcome == "FAILURE":
        return parent.state == "FAILED"
    if parent.attempts or parent.manual or parent.parent_execution_id or not parent.end_time:
        return True
    # A future that was called off ahead of its time, or planned anew, never came to pass.
    return parent.end_time >= parent.planned_time and parent.reason != "RESCHEDULED"


def _bars(index, parent, child):
    """Even under ANY, what a jump of the clock passed starts nothing, as it may be withdrawn."""
    if index.schedule_of(child).after.outcome == "SUCCESS":
        return parent.state != "SUCCEEDED"
    made = min((entry.place for entry in index.history[child.execution_id]), default=0)
    return not parent.attempts and any(
        jump.events_before <= made and parent.due_time < jump.time <= _latest_end(index, parent)
        for jump in index.evidence.jumps
    )


def _latest_end(index, record):
    """Its own, or that of the execution further up for which it was skipped."""
    parent = record.reason == "UPSTREAM" and index.records.get(record.parent_execution_id)
    return max(record.end_time, _latest_end(index, parent)) if parent else record.end_time
