"""The watcher saw each change once, in commit order."""

from collections import Counter

from tests.chaos.checks.index import grouped, name_of

_RESUMABLE = {"UNAVAILABLE", "CANCELLED"}
_BETWEEN_ATTEMPTS = {"OUTDATED", "WINDOW_CLOSED", "DEACTIVATED"}


def stream(index):
    """Against the database's log of events."""
    committed, watched = index.evidence.committed, index.evidence.watched
    lost, extra = Counter(committed) - Counter(watched), Counter(watched) - Counter(committed)
    yield from (f"the watcher lost {event}" for event in lost)
    yield from (f"the watcher got one too many of {event}" for event in extra)
    if not lost and not extra and watched != committed:
        first = next(seen for seen, due in zip(watched, committed, strict=True) if seen != due)
        yield f"the watcher got {first} out of order"
    for code in set(index.evidence.watch_breaks) - _RESUMABLE:
        yield f"a watch ended with {code}"


def histories(index):
    """Against the records, which finds a change that never got into the log."""
    by_execution = grouped(index.evidence.watched, lambda event: event.execution_id)
    for record in [*index.evidence.records, *(n.record for n in index.evidence.notifications)]:
        seen = [(e.state, e.attempt, e.reason) for e in by_execution.pop(record.execution_id, [])]
        if record.end_time and _without_taken_back(seen) not in _possible_histories(record):
            yield f"the events of {name_of(record)} do not match its record: {seen}"
    for execution_id in by_execution.keys() - index.withdrawn_ids:
        yield f"the watcher heard of {execution_id}, which is not on record"


def times(index):
    """An attempt on record lies between the event of its start and that of its end."""
    for start in index.starts:
        attempt, opening, closing = start.attempt, start.opening, start.closing
        if opening.event and not (
            attempt.start_time == opening.event.time + (closing.stepped - opening.stepped)
            and attempt.start_time <= attempt.end_time <= closing.event.time
        ):
            yield f"the times of {start} do not match its events"


def _without_taken_back(seen):
    """An attempt that never arrived is taken back: the next event has the number before it."""
    kept = []
    for state, number, reason in seen:
        if len(kept) > 1 and kept[-1] == ("RUNNING", number + 1, None):
            kept.pop()
            if kept[-1] == (state, number, reason):
                continue
        kept.append((state, number, reason))
    return kept


def _possible_histories(record):
    count = len(record.attempts)
    final = (record.state, count, record.reason)
    steps = [("CREATED", 0, None)]
    for number in range(1, count + 1):
        steps += [("RUNNING", number, None), ("RETRYING", number, None)]
    if count and record.reason not in ("OUTDATED", "RESOLVED"):
        yield [*steps[:-1], final]
    if not count or record.state == "CANCELLED" or record.reason in _BETWEEN_ATTEMPTS:
        yield [*steps, final]
    if not count and not record.manual:
        # It was skipped along with the future before it, or for its parent, and was never open.
        yield [final]
