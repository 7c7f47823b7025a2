"""Schedules that run after others, under the pure rules."""

from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.domain.simulation import BROKEN, HELD, HOUR, MINUTE, OK, SECOND, Simulation, at
from tocsin.domain import chain_shape, chaining
from tocsin.domain.clock_jumps import Jump
from tocsin.domain.errors import Invalid, WrongState
from tocsin.domain.execution import OPEN_STATES
from tocsin.domain.outcome import Success
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.schedule import After, AfterOutcome, CatchUp, Exclusion, Overlap

ONCE = RetryPolicy(max_retries=0)
TODAY = (Exclusion(at("13:00").date(), at("13:00").date()),)


class Child(Simulation):
    """It reads its parent's changes from a cursor, as the follower does."""

    def __init__(self, parent, outcome=AfterOutcome.SUCCESS, **options):
        super().__init__(parent.now, after=After("parent", outcome), **options)
        self.parent, self.cursor = parent, len(parent.changes)

    def follow(self, jumps=()):
        self.run_until(self.parent.now)
        ended = [e for e in self.parent.changes[self.cursor :] if e.state not in OPEN_STATES]
        self.cursor = len(self.parent.changes)
        self.apply(chaining.follow(self.agenda, ended, jumps, self.now))
        return self.run_until(self.now)

    def along_until(self, *clocks):
        for clock in clocks:
            self.parent.run_until(clock)
            self.follow()
        return self


def every_minute(**options):
    return Simulation(cron="0 * * * * *", **{"retry_policy": ONCE, **options})


@pytest.mark.parametrize(
    ("outcome", "records"),
    [
        (AfterOutcome.SUCCESS, ["13:00 SUCCEEDED", "13:01 UPSTREAM"]),
        (AfterOutcome.FAILURE, ["13:01 SUCCEEDED"]),
        (AfterOutcome.ANY, ["13:00 SUCCEEDED", "13:01 SUCCEEDED"]),
    ],
)
def test_the_outcome_says_which_ends_start_a_run(outcome, records):
    child = Child(every_minute(answers=[OK, BROKEN]), outcome).along_until("13:00", "13:01")
    assert (child.records, child.agenda.state) == (records, "ACTIVE")


def test_a_skip_goes_down_the_chain_without_the_parents_error():
    child = Child(every_minute(then=BROKEN))
    grandchild = Child(child)
    child.along_until("13:00")
    assert grandchild.follow().records == ["13:00 UPSTREAM"]
    assert "broke" not in child.ended[0].detail


def test_futures_that_are_called_off_are_not_followed():
    parent = every_minute()
    child = Child(parent, AfterOutcome.ANY)
    parent.cancel(parent.agenda.future)
    parent.edit(cron="0 30 * * * *")
    parent.deactivate()
    assert (len(parent.ended), child.follow().changes) == (3, [])


def test_a_skip_that_a_correction_may_withdraw_starts_nothing():
    parent = every_minute(max_delay=SECOND)
    child = Child(parent, AfterOutcome.ANY)
    parent.outage_until("14:00:30")
    child.follow([Jump(parent.now, HOUR, observed=True)])
    assert (child.records, child.starts) == (["13:00-14:00 UPSTREAM"], [])


def test_nor_does_a_future_that_was_cancelled_under_a_wrong_clock():
    parent = every_minute()
    child = Child(parent, AfterOutcome.ANY)
    parent.now = at("13:00:10")
    parent.deactivate()
    child.follow([Jump(parent.now, MINUTE, observed=True)])
    assert parent.records == ["13:00 DEACTIVATED"]
    assert (child.records, child.starts) == (["13:00 UPSTREAM"], [])


def test_a_skip_that_a_correction_takes_back_starts_nothing_further_down_either():
    parent = every_minute(max_delay=SECOND)
    child = Child(parent)
    grandchild = Child(child, AfterOutcome.ANY)
    parent.outage_until("14:00:30")
    jumps = [Jump(at("12:59:40"), -HOUR, observed=True), Jump(parent.now, HOUR, observed=True)]
    parent.now = jumps[0].time
    child.follow(jumps)
    grandchild.follow(jumps)
    assert (grandchild.records, grandchild.starts) == (["13:00-14:00 UPSTREAM"], [])


@pytest.mark.parametrize(("lag", "record"), [(50, "13:00 SUCCEEDED"), (70, "13:00 OUTDATED")])
def test_max_delay_counts_from_the_parents_end(lag, record):
    parent = Simulation(at=at("13:00"), then=None)
    child = Child(parent, max_delay=MINUTE)
    parent.run_until("13:30").finish(OK)
    parent.now += lag * SECOND
    assert child.follow().records == [record]


@pytest.mark.parametrize(
    ("overlap", "records", "started"),
    [
        (Overlap.SKIP, ["13:01 OVERLAP"], 1),
        (Overlap.QUEUE, [], 1),
        (Overlap.REPLACE, ["13:00 REPLACED"], 2),
        (Overlap.ALLOW, [], 2),
    ],
)
def test_overlap(overlap, records, started):
    child = Child(every_minute(), then=None, overlap=overlap, max_delay=HOUR)
    child.along_until("13:00", "13:01")
    assert (child.records, len(child.starts)) == (records, started)


@pytest.mark.parametrize(("catch_up", "results"), [(None, "012"), (CatchUp.LATEST, "2")])
def test_runs_that_pile_up_each_keep_their_result(catch_up, results):
    child = Child(every_minute(answers=map(Success, "012")), catch_up=catch_up)
    child.gate = HELD
    child.along_until("13:00", "13:01", "13:02").open_gate()
    assert [start.execution.parent_result for start in child.starts] == [*results]
    assert child.agenda.run_count == len(results)


def test_a_child_has_retries_and_exclusions_of_its_own():
    retried = Child(every_minute(), answers=[BROKEN]).along_until("13:00", "13:00:30")
    assert retried.started == ["13:00", "13:00:01"]
    excluded = Child(every_minute(exclusions=TODAY), exclusions=TODAY).along_until("13:00")
    alone = Child(every_minute(), exclusions=TODAY).along_until("13:00")
    assert excluded.records == alone.records == ["13:00 EXCLUDED"]


@pytest.mark.parametrize("bound", [{"max_runs": 1}, {"end_time": at("13:00:30")}])
def test_a_child_finishes_at_its_bounds(bound):
    child = Child(every_minute(), **bound).along_until("13:00", "13:01")
    assert (child.started, child.agenda.state) == (["13:00"], "FINISHED")


def test_a_new_parent_cancels_what_waits():
    child = Child(every_minute())
    child.gate = HELD
    child.along_until("13:00").edit(after=After("another"))
    assert (child.records, child.agenda.state) == (["13:00 RESCHEDULED"], "ACTIVE")


def test_the_results_that_wait_are_bounded():
    child = Child(every_minute(then=Success("x" * (chaining.MOST_OPEN_BYTES // 2))))
    child.gate = HELD
    assert child.along_until("13:02").records == ["13:02 OVERLAP"]


def test_cycles_and_deletions():
    with pytest.raises(Invalid, match="cycle"):
        chain_shape.check_link("a", {"a": "b", "b": "c", "c": "a"}, 1, set())
    with pytest.raises(Invalid, match="limit of 100"):
        chain_shape.check_link("a", {"a": "b"}, 101, set())
    children = {"a": ["b"], "b": ["c"]}
    assert chain_shape.still_followed({"a", "b", "c"}, children) == {}
    assert chain_shape.still_followed({"a", "b"}, children) == children


class Chain(RuleBasedStateMachine):
    """Three steps, whose follower lags, among holds, failures, outages and users."""

    @initialize(
        outcome=st.sampled_from([AfterOutcome.SUCCESS, AfterOutcome.ANY]),
        overlap=st.sampled_from(Overlap),
        catch_up=st.sampled_from([None, CatchUp.LATEST]),
    )
    def build(self, outcome, overlap, catch_up):
        self.steps = [every_minute(then=None)]
        for _ in range(2):
            rules = {"overlap": overlap, "catch_up": catch_up, "max_delay": 3 * MINUTE}
            self.steps.append(Child(self.steps[-1], outcome, then=None, **rules))

    @rule(seconds=st.sampled_from([1, 20, 60, 200]), outage=st.booleans())
    def time_passes(self, seconds, outage):
        for step in self.steps:
            (step.outage_until if outage else step.run_until)(step.now + seconds * SECOND)

    @rule(place=st.integers(0, 2), outcome=st.sampled_from([OK, OK, BROKEN]))
    def an_attempt_ends(self, place, outcome):
        if any(execution.running for execution in self.steps[place].agenda.open):
            self.steps[place].finish(outcome)

    @rule(place=st.integers(1, 2))
    def the_follower_reads(self, place):
        self.steps[place].follow()

    @rule(place=st.integers(0, 2))
    def a_hold_comes_or_goes(self, place):
        if (step := self.steps[place]).gate == HELD:
            step.open_gate()
        else:
            step.gate = HELD

    @rule(place=st.integers(0, 2))
    def a_user_triggers(self, place):
        with suppress(WrongState):
            self.steps[place].trigger()

    @rule(place=st.integers(0, 2))
    def a_user_cancels(self, place):
        for execution in self.steps[place].agenda.open[:1]:
            self.steps[place].cancel(execution)

    @invariant()
    def each_end_that_was_read_has_exactly_one_child(self):
        for child in self.steps[1:]:
            read = child.parent.changes[: child.cursor]
            ends = {e.execution_id: e for e in read if e.state not in OPEN_STATES}
            runs = [e for e in (*child.ended, *child.agenda.open) if not e.manual]
            assert Counter(e.parent_execution_id for e in runs) == Counter([*ends])
            for run in runs:
                parent = ends[run.parent_execution_id]
                assert run.due_time == parent.due_time
                if run.attempts:
                    late = run.attempts[0].start_time - parent.end_time
                    assert late <= 3 * MINUTE
                    needs_success = child.agenda.spec.rules.after.outcome is AfterOutcome.SUCCESS
                    assert parent.state == "SUCCEEDED" or not needs_success

    @invariant()
    def runs_keep_apart_and_none_is_forgotten(self):
        for child in self.steps[1:]:
            agenda = child.agenda
            running = sum(execution.running for execution in agenda.open)
            assert running <= 1 or agenda.spec.rules.overlap is Overlap.ALLOW
            assert agenda.wake_time or running == len(agenda.open)
            assert agenda.state in ("ACTIVE", "RETRY")


TestChain = Chain.TestCase
TestChain.settings = settings(max_examples=60, stateful_step_count=40, deadline=None)
