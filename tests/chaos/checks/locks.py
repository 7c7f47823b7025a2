"""A lock has one holder at a time, and everyone who waits for it gets a turn."""

from collections import Counter, defaultdict

from tests.chaos.checks import overlap
from tests.chaos.checks.index import grouped

# The line goes by when transactions began. So a rival that was ahead may keep its place once more,
# if the transaction of its turn began before the one in which the waiter joined.
_MOST_TURNS_AHEAD = 2


def holders(index):
    yield from overlap.on_record(index, _by_lock)
    yield from overlap.at_executors(index, _by_lock)


def turns(index):
    """While a schedule stands in the line, no other gets turn after turn."""
    moves = grouped(index.evidence.moves, lambda move: move.events_before)
    lines = defaultdict(dict)
    for place, event in enumerate(index.evidence.committed):
        for move in moves.get(place, ()):
            for line in lines.values():
                line.pop(move.schedule_id, None)
            if move.lock:
                lines[move.lock][move.schedule_id] = Counter()
        record = index.records.get(event.execution_id)
        if event.state != "RUNNING" or not record:
            continue
        lock, taker = index.schedule_of(record).lock, record.schedule_id
        for waiter, passed_by in lines[lock].items():
            passed_by[taker] += 1
            if waiter == taker:
                passed_by.clear()
            elif passed_by[taker] == _MOST_TURNS_AHEAD + 1:
                yield f"{taker} kept passing {waiter} in the line for {lock}, at event {place}"


def recovery(index):
    """A lock that nobody gets would keep the other promises."""
    locked = {name for name, (first, *_) in index.versions.items() if first.schedule.lock}
    served = {s.record.schedule_id for s in index.starts if s.began > index.evidence.healed_time}
    for schedule_id in locked - served:
        yield f"{schedule_id} did not get its lock after the last fault"


def _by_lock(index, record):
    return index.schedule_of(record).lock or record.execution_id
