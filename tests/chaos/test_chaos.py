"""A short chaos run, and bugs planted in its evidence to show that the checker sees them."""

import pytest
from msgspec.structs import replace

from tests.chaos.checks import check
from tests.chaos.checks.tolerances import TRANSIT
from tests.chaos.evidence import Window
from tests.chaos.figures import Figures
from tests.chaos.plan import Kind, draw_faults
from tests.chaos.plants import (
    PLANTED,
    TICK,
    started_again,
    two_in_turn,
    with_attempt,
    with_call,
)
from tests.chaos.run import run
from tests.chaos.workload import BEHAVIORS, EXECUTORS, REPLICAS, SECOND
from tests.faults.steps import Step
from tests.support.tools import require

# Its faults are over soon, yet it freezes a replica past its lease and kills the lone worker.
SEED = 124


@pytest.fixture(scope="module")
def evidence():
    require("cc")
    return run(SEED, draw_faults(SEED, len(Kind), mean_gap=0.55))


def test_the_promises_hold(evidence):
    assert check(evidence) == {}


def test_the_run_tried_them(evidence):
    assert {window.kind for window in evidence.windows} == set(Kind)
    assert len({call.sender for call in evidence.calls} - {None}) > 1
    assert {call.executor for call in evidence.calls} == set(EXECUTORS)
    assert {call.behavior_id for call in evidence.calls} == {b.behavior_id for b in BEHAVIORS}
    assert {call.outcome for call in evidence.calls} >= {"succeeded", "failed", "cancelled"}
    reasons = {"OUTDATED", "REPLACED", "OUTCOME_UNKNOWN", "RESCHEDULED", "REQUESTED"}
    reasons |= {"WINDOW_CLOSED", "UPSTREAM"}
    assert {record.reason for record in evidence.records} >= reasons
    assert any(call.attempt > 1 for call in evidence.calls)
    assert any(call.revision for call in evidence.calls)
    assert any(record.manual for record in evidence.records)
    assert evidence.watch_breaks
    assert evidence.jumps
    assert evidence.moves
    assert {bool(hold.end_time) for hold in evidence.holds} == {True, False}
    assert {n.condition for n in evidence.notifications} == {"FAILED", "MISSED", "RECOVERED"}


def test_the_figures_are_summed_over_the_seeds(evidence):
    figures = Figures()
    figures.add(1, evidence, {"stale": ["one"]})
    figures.add(2, evidence, {"stale": ["two"], "twice": ["three"]})
    table = figures.table()
    assert "with seeds 1, 2 |" in table
    assert f"| Faults | {2 * len(Kind)}: " in table
    assert f"| Events | {2 * len(evidence.committed):,} |" in table
    assert "| Violations | 3: 2 stale, 1 twice |" in table


def test_a_seed_fixes_the_plan():
    assert draw_faults(7, 200) == draw_faults(7, 200) != draw_faults(8, 200)


def accused(evidence, kind, words):
    return any(words in violation for violation in check(evidence, [kind]).get(kind, []))


def with_window(evidence, window):
    """The steps of the clock stay, since the records are dated by it."""
    steps = [other for other in evidence.windows if other.kind is Kind.STEP_CLOCK]
    return replace(evidence, windows=[window, *steps], exits=[])


@pytest.mark.parametrize(("plant", "kind", "words"), PLANTED)
def test_a_planted_fault_is_caught(evidence, plant, kind, words):
    assert accused(plant(evidence), kind, words)


def window_for(start, kind, who, begins, ends):
    executor, sender = start.call.executor, start.call.sender
    target = {
        "its executor": executor,
        "another executor": next(name for name in EXECUTORS if name != executor),
        "its sender": sender,
        "its sender, at its commit": sender,
        "its sender, at a later commit": sender,
        "another replica": next(name for name in REPLICAS if name != sender),
    }[who]
    step = Step.COMMITTED if who.endswith("commit") else None
    started = (start.record.execution_id,) if who.endswith("its commit") else ()
    return Window(kind, target, begins, ends, step, started=started)


@pytest.mark.parametrize(
    ("kind", "who", "after_its_end", "excused"),
    [
        (Kind.FREEZE_EXECUTOR, "its executor", TRANSIT, True),
        (Kind.FREEZE_EXECUTOR, "its executor", TRANSIT + TICK, False),
        (Kind.FREEZE_EXECUTOR, "another executor", TICK, False),
        (Kind.FREEZE_REPLICA, "its sender", TRANSIT, True),
        (Kind.FREEZE_REPLICA, "its sender, at its commit", TICK, False),
        (Kind.FREEZE_REPLICA, "its sender, at a later commit", TRANSIT, True),
        (Kind.FREEZE_REPLICA, "another replica", TICK, False),
        (Kind.BLACK_HOLE, "its sender", TICK, False),
    ],
)
def test_only_its_own_freeze_excuses_a_late_call(evidence, kind, who, after_its_end, excused):
    start, _ = two_in_turn(evidence)
    window = window_for(start, kind, who, start.attempt.start_time, start.send_by + 5 * SECOND)
    late = with_call(evidence, start, start_time=window.end_time + after_its_end)
    assert accused(with_window(late, window), "stale", f"{start} reached") != excused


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
    assert accused(with_window(late, window), "overlap", f"handlers of {first}") != excused


@pytest.mark.parametrize(
    ("route", "error", "who", "excused"),
    [
        ("proxied-grpc", "HTTP 502", "its executor", True),
        ("proxied-grpc", "HTTP 502", "another executor", False),
        ("proxied-grpc", "its lease lapsed", "its executor", False),
        ("batched", "HTTP 502", "its executor", False),
    ],
)
def test_only_a_502_for_a_dead_executor_is_an_answer(evidence, route, error, who, excused):
    repeated, start = started_again(evidence, route, error, outcome="died")
    window = window_for(start, Kind.KILL_EXECUTOR, who, start.began, start.ended)
    assert accused(with_window(repeated, window), "repeated", str(start)) != excused
