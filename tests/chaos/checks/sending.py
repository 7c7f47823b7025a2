"""An attempt is committed first, and arrives once."""

from collections import Counter

from tests.chaos.checks.index import name_of


def once(index):
    counts = Counter((call.execution_id, call.attempt) for call in index.evidence.calls)
    for (execution_id, number), count in counts.items():
        if count > 1:
            yield f"attempt {number} of {execution_id} arrived {count} times"
    for start in index.starts:
        if start.number > 1 + (0 if start.record.manual else start.schedule.max_retries):
            yield f"{start} is more than max_retries allows"


def on_record(index):
    starts = {(start.record.execution_id, start.number): start for start in index.starts}
    for key, call in index.calls.items():
        start, record = starts.get(key), index.records.get(call.execution_id)
        if not start or (record.behavior_id, record.due_time) != (call.behavior_id, call.due_time):
            name = name_of(record) if record else call.execution_id
            yield f"attempt {call.attempt} of {name} arrived, but is not on record"
        elif call.start_time < start.began:
            yield f"{start} arrived before it was committed"
