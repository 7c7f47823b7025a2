"""What must take turns does: a schedule's runs, an execution's attempts, a limited behavior's."""

from collections import defaultdict

from tests.chaos.checks.clock import lag
from tests.chaos.checks.index import grouped, name_of
from tests.chaos.checks.tolerances import last_stop
from tests.chaos.workload import SECOND


def _by_schedule(index, record):
    allowed = index.schedule_of(record).overlap == "ALLOW"
    return record.execution_id if allowed else record.schedule_id


def on_record(index, scope=_by_schedule):
    """`scope` gives the same value for the records that must take turns."""
    for record, running in _starts_in_commit_order(index, lambda r: scope(index, r)):
        for earlier in running:
            yield f"an attempt of {name_of(record)} was committed during one of {name_of(earlier)}"


def at_executors(index, scope=_by_schedule):
    for earlier, later, until in handler_overlaps(index, scope):
        if (
            earlier.answer
            or not earlier.ended
            or until - lag(index, earlier.ended) > last_stop(earlier, index.evidence.windows)
        ):
            yield f"the handlers of {earlier} and {later} both ran until {until:%T.%f}"


def handler_overlaps(index, scope=_by_schedule):
    """Pairs whose handlers ran at once, and until when, before any tolerance."""
    arrived = (start for start in index.starts if start.call)
    for starts in grouped(arrived, lambda start: scope(index, start.record)).values():
        running = []
        for start in sorted(starts, key=lambda start: start.call.start_time):
            running = [other for other in running if other.call.end_time > start.call.start_time]
            for other in running:
                earlier, later = sorted((other, start), key=lambda one: one.began)
                yield earlier, later, min(other.call.end_time, start.call.end_time)
            running.append(start)


def concurrency(index):
    for record, running in _starts_in_commit_order(index, lambda record: record.behavior_id):
        if 0 < index.behaviors[record.behavior_id].max_concurrency <= len(running):
            yield f"an attempt of {name_of(record)} was past its behavior's max_concurrency"


def rate(index):
    def steady_time(start):
        return start.attempt.start_time - start.closing.stepped

    for behavior, starts in grouped(index.starts, lambda start: start.behavior).items():
        if most := behavior.max_starts_per_second:
            starts.sort(key=steady_time)
            for earlier, start in zip(starts, starts[most:], strict=False):
                if steady_time(start) - steady_time(earlier) < SECOND:
                    yield f"{start} was past its behavior's max_starts_per_second"


def _starts_in_commit_order(index, scope):
    """Each with the executions of its scope that were running. No clock has a say in this."""
    running = defaultdict(dict)
    for event in index.evidence.committed:
        if record := index.records.get(event.execution_id):
            others = running[scope(record)]
            if event.state == "RUNNING":
                yield record, list(others.values())
                others[record.execution_id] = record
            else:
                others.pop(record.execution_id, None)
