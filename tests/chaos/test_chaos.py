"""A short chaos run, and faults planted in its evidence to show that the checker sees them."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from tests.chaos.checks import check
from tests.chaos.checks.index import Index, grouped
from tests.chaos.checks.tolerances import TRANSIT
from tests.chaos.evidence import Event, Exit, Window
from tests.chaos.figures import table
from tests.chaos.plan import Kind, draw_faults
from tests.chaos.run import run
from tests.chaos.workload import EXECUTORS, REPLICAS, SECOND

SEED = 1
TICK = SECOND / 10**6


@pytest.fixture(scope="module")
def evidence():
    return run(SEED, draw_faults(SEED, len(Kind), mean_gap=0.8))


def test_the_promises_hold(evidence):
    assert check(evidence) == {}


def test_the_run_tried_them(evidence):
    assert {window.kind for window in evidence.windows} == set(Kind)
    assert len({call.sender for call in evidence.calls}) > 1
    assert {call.outcome for call in evidence.calls} >= {"succeeded", "failed", "cancelled"}
    assert {record.reason for record in evidence.records} >= {"OUTDATED", "REPLACED"}
    assert any(call.attempt > 1 for call in evidence.calls)
    assert evidence.watch_breaks
    assert f"| Faults | {len(Kind)}: " in table(SEED, evidence, {})


def test_a_seed_fixes_the_plan():
    assert draw_faults(7, 200) == draw_faults(7, 200) != draw_faults(8, 200)


def changed(evidence, field, old, *new):
    """The evidence with one item of a list replaced by none, one or more."""
    items = getattr(evidence, field)
    place = items.index(old)
    return replace(evidence, **{field: [*items[:place], *new, *items[place + 1 :]]})


def with_attempt(evidence, start, **fields):
    attempts = list(start.record.attempts)
    attempts[start.number - 1] = replace(start.attempt, **fields)
    return changed(evidence, "records", start.record, replace(start.record, attempts=attempts))


def with_call(evidence, start, **fields):
    return changed(evidence, "calls", start.call, replace(start.call, **fields))


def successes(evidence):
    return [start for start in Index(evidence).starts if start.call and not start.attempt.error]


def two_in_turn(evidence):
    """Two successes of a schedule that allows no overlap, and is not detached."""
    starts = (
        start
        for start in successes(evidence)
        if start.schedule.overlap != "ALLOW" and not start.schedule.behavior.detached
    )
    groups = grouped(starts, lambda start: start.schedule).values()
    return next(pair for group in groups for pair in pairwise(group))


def send_by(start):
    return start.attempt.planned_time + start.schedule.max_delay


def accused(evidence, kind, words):
    return any(words in violation for violation in check(evidence).get(kind, []))


PLANTED = []


def planted(kind, words):
    def add(plant):
        PLANTED.append(pytest.param(plant, kind, words, id=plant.__name__))
        return plant

    return add


@planted("unaccounted", "has 0 records")
def a_due_time_with_no_record(evidence):
    return changed(evidence, "records", next(r for r in evidence.records if r.state == "SKIPPED"))


@planted("unaccounted", "has 0 records")
def a_schedule_that_stops_early(evidence):
    schedule_id, cutoff = evidence.schedules[0].schedule_id, evidence.stop_time - 6 * SECOND
    kept = [r for r in evidence.records if r.schedule_id != schedule_id or r.due_time < cutoff]
    return replace(evidence, records=kept)


@planted("unaccounted", "has 2 records")
def a_due_time_with_two_records(evidence):
    record = evidence.records[0]
    return changed(evidence, "records", record, record, replace(record, execution_id="twin"))


@planted("unaccounted", "not at a due time")
def a_record_off_the_timetable(evidence):
    record = evidence.records[0]
    return changed(evidence, "records", record, replace(record, due_time=record.due_time + TICK))


@planted("unaccounted", "never ended")
def an_execution_left_running(evidence):
    record = successes(evidence)[0].record
    return changed(evidence, "records", record, replace(record, state="RUNNING", end_time=None))


@planted("unaccounted", "had no cause")
def a_skip_before_its_time(evidence):
    record = next(r for r in evidence.records if r.reason == "OUTDATED")
    return changed(evidence, "records", record, replace(record, end_time=record.due_time))


@planted("unaccounted", "its executor logged nothing")
def a_success_that_never_ran(evidence):
    return changed(evidence, "calls", successes(evidence)[0].call)


@planted("stalled", "did not succeed again")
def no_recovery(evidence):
    return replace(evidence, healed_time=max(record.due_time for record in evidence.records))


@planted("stale", "from its planned time")
def a_stale_commit(evidence):
    start = successes(evidence)[0]
    return with_attempt(evidence, start, start_time=send_by(start) + TICK)


@planted("stale", "from its planned time")
def an_early_commit(evidence):
    start = successes(evidence)[0]
    return with_attempt(evidence, start, start_time=start.attempt.planned_time - TICK)


@planted("stale", "wrongly planned")
def a_retry_whose_planned_time_hides_its_lateness(evidence):
    start = next(start for start in Index(evidence).starts if start.number == 2)
    return with_attempt(evidence, start, planned_time=start.attempt.planned_time + TICK)


@planted("stale", "past max_delay")
def a_stale_call(evidence):
    start = successes(evidence)[-1]
    return with_call(evidence, start, start_time=send_by(start) + TRANSIT + TICK)


@planted("twice", "sent 2 times")
def an_attempt_sent_twice(evidence):
    return replace(evidence, calls=[*evidence.calls, evidence.calls[0]])


@planted("twice", "not on record")
def an_attempt_that_is_not_on_record(evidence):
    return replace(evidence, calls=[*evidence.calls, replace(evidence.calls[0], attempt=9)])


@planted("twice", "before it was committed")
def an_attempt_sent_before_its_commit(evidence):
    start = successes(evidence)[0]
    return with_call(evidence, start, start_time=start.attempt.start_time - TICK)


@planted("twice", "more than max_retries")
def a_retry_of_what_runs_at_most_once(evidence):
    schedule = next(start for start in Index(evidence).starts if start.number == 2).schedule
    return changed(evidence, "schedules", schedule, replace(schedule, max_retries=0))


@planted("overlap", "was committed during")
def an_overlap_on_record(evidence):
    first, second = two_in_turn(evidence)
    return with_attempt(evidence, first, end_time=second.attempt.start_time + TICK)


@planted("overlap", "both ran until")
def an_overlap_of_handlers(evidence):
    first, second = two_in_turn(evidence)
    return with_call(evidence, first, end_time=second.call.start_time + TICK)


def with_limit(evidence, **limit):
    schedules = [replace(s, behavior=replace(s.behavior, **limit)) for s in evidence.schedules]
    return replace(evidence, schedules=schedules)


@planted("limit", "max_concurrency")
def too_many_at_once(evidence):
    return with_limit(evidence, max_concurrency=2)


@planted("limit", "max_starts_per_second")
def too_many_in_a_second(evidence):
    return with_limit(evidence, max_starts_per_second=3)


@planted("events", "lost")
def a_lost_event(evidence):
    return changed(evidence, "watched", evidence.watched[-1])


@planted("events", "one too many")
def a_repeated_event(evidence):
    event = evidence.watched[500]
    return changed(evidence, "watched", event, event, event)


@planted("events", "out of order")
def events_out_of_order(evidence):
    first, second, *rest = evidence.watched
    return replace(evidence, watched=[second, first, *rest])


@planted("events", "do not match its record")
def a_change_that_never_got_into_the_log(evidence):
    event = Event(successes(evidence)[0].record.execution_id, "RUNNING", 1, None)
    return changed(changed(evidence, "watched", event), "committed", event)


@planted("events", "OUT_OF_RANGE")
def a_refused_cursor(evidence):
    return replace(evidence, watch_breaks=["OUT_OF_RANGE"])


@planted("process", "while serving")
def a_replica_that_exits(evidence):
    time = evidence.healed_time
    return replace(evidence, exits=[Exit(REPLICAS[0], 0, "serving", time, time)])


@planted("process", "while starting")
def a_failed_start_with_the_database_up(evidence):
    time = evidence.healed_time
    return replace(evidence, exits=[Exit(REPLICAS[0], 1, "starting", time, time)])


@planted("process", "logged")
def a_traceback(evidence):
    return replace(evidence, output={REPLICAS[0]: ["Traceback (most recent call last):\n"]})


@pytest.mark.parametrize(("plant", "kind", "words"), PLANTED)
def test_a_planted_fault_is_caught(evidence, plant, kind, words):
    assert accused(plant(evidence), kind, words)


def window_for(start, kind, who, begins, ends):
    executor, sender = start.schedule.behavior.executor, start.call.sender
    target = {
        "its executor": executor,
        "another executor": next(name for name in EXECUTORS if name != executor),
        "its sender": sender,
        "its sender, at the commit": sender,
        "another replica": next(name for name in REPLICAS if name != sender),
    }[who]
    return Window(kind, target, begins, ends, at_commit=who.endswith("commit"))


@pytest.mark.parametrize(
    ("kind", "who", "after_its_end", "excused"),
    [
        (Kind.FREEZE_EXECUTOR, "its executor", TRANSIT, True),
        (Kind.FREEZE_EXECUTOR, "its executor", TRANSIT + TICK, False),
        (Kind.FREEZE_EXECUTOR, "another executor", TICK, False),
        (Kind.FREEZE_REPLICA, "its sender", TRANSIT, True),
        (Kind.FREEZE_REPLICA, "its sender, at the commit", TICK, False),
        (Kind.FREEZE_REPLICA, "another replica", TICK, False),
        (Kind.BLACK_HOLE, "its sender", TICK, False),
    ],
)
def test_only_its_own_freeze_excuses_a_late_call(evidence, kind, who, after_its_end, excused):
    start = successes(evidence)[0]
    window = window_for(start, kind, who, start.attempt.start_time, send_by(start) + 5 * SECOND)
    late = with_call(evidence, start, start_time=window.end_time + after_its_end)
    assert accused(replace(late, windows=[window]), "stale", f"{start} reached") != excused


@pytest.mark.parametrize(
    ("kind", "who", "after_its_end", "excused"),
    [
        (Kind.FREEZE_EXECUTOR, "its executor", TRANSIT, True),
        (Kind.FREEZE_EXECUTOR, "its executor", TRANSIT + TICK, False),
        (Kind.FREEZE_EXECUTOR, "another executor", TICK, False),
        (Kind.BLACK_HOLE, "its sender", 5 * SECOND, True),
        (Kind.BLACK_HOLE, "its sender", 5 * SECOND + TICK, False),
        (Kind.BLACK_HOLE, "another replica", TICK, False),
        (Kind.KILL_REPLICA, "its sender", TICK, False),
    ],
)
def test_only_a_fault_in_its_way_excuses_a_late_stop(evidence, kind, who, after_its_end, excused):
    first, second = two_in_turn(evidence)
    window = window_for(first, kind, who, first.attempt.end_time, second.call.end_time + 5 * SECOND)
    late = with_attempt(evidence, first, error="a later run replaced it")
    for start in (first, second):
        late = with_call(late, start, end_time=window.end_time + after_its_end)
    assert accused(replace(late, windows=[window]), "overlap", f"handlers of {first}") != excused
