"""What must take turns does: a schedule's runs, an execution's attempts, a limited behavior's."""

from tests.chaos.checks.index import grouped
from tests.chaos.checks.tolerances import last_stop
from tests.chaos.workload import PLANNED_FAILURE, SECOND


def on_record(index):
    for starts in _turns(index.starts):
        for start, running in _with_those_running(starts):
            for earlier in running:
                yield f"{start} was committed during {earlier}"


def at_executors(index):
    for earlier, later, until in handler_overlaps(index):
        answered = earlier.attempt.error in ("", PLANNED_FAILURE)
        if answered or until > last_stop(earlier, index.evidence.windows):
            yield f"the handlers of {earlier} and {later} both ran until {until:%T.%f}"


def handler_overlaps(index):
    """Pairs whose handlers ran at once, and until when, before any tolerance."""
    for starts in _turns(start for start in index.starts if start.call):
        running = []
        for start in sorted(starts, key=lambda start: start.call.start_time):
            running = [other for other in running if other.call.end_time > start.call.start_time]
            for other in running:
                earlier, later = sorted((other, start), key=lambda one: one.attempt.start_time)
                yield earlier, later, min(other.call.end_time, start.call.end_time)
            running.append(start)


def concurrency(index):
    for behavior, starts in _by_behavior(index):
        if behavior.max_concurrency:
            for start, running in _with_those_running(starts):
                if len(running) >= behavior.max_concurrency:
                    yield f"{start} was past its behavior's max_concurrency"


def rate(index):
    for behavior, starts in _by_behavior(index):
        if most := behavior.max_starts_per_second:
            for earlier, start in zip(starts, starts[most:], strict=False):
                if start.attempt.start_time - earlier.attempt.start_time < SECOND:
                    yield f"{start} was past its behavior's max_starts_per_second"


def _turns(starts):
    def scope(start):
        record = start.record
        return record.execution_id if start.schedule.overlap == "ALLOW" else record.schedule_id

    return grouped(starts, scope).values()


def _by_behavior(index):
    return grouped(index.starts, lambda start: start.schedule.behavior).items()


def _with_those_running(starts):
    running = []
    for start in starts:
        moment = start.attempt.start_time
        running = [s for s in running if s.attempt.end_time is None or s.attempt.end_time > moment]
        yield start, running
        running = [*running, start]
