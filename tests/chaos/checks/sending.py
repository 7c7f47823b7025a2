"""An attempt is committed first, and sent once."""

from collections import Counter

from tests.chaos.checks.index import name_of


def once(index):
    counts = Counter((call.execution_id, call.attempt) for call in index.evidence.calls)
    for key, count in counts.items():
        if count > 1:
            yield f"attempt {key[1]} of {name_of(index.calls[key])} was sent {count} times"
    for start in index.starts:
        if start.number > 1 + start.schedule.max_retries:
            yield f"{start} is more than max_retries allows"


def on_record(index):
    starts = {(start.record.execution_id, start.number): start for start in index.starts}
    for key, call in index.calls.items():
        start = starts.get(key)
        if not start or name_of(start.record) != name_of(call):
            yield f"attempt {call.attempt} of {name_of(call)} was sent, but is not on record"
        elif call.start_time < start.attempt.start_time:
            yield f"{start} was sent before it was committed"
