"""Drives the rules through random edits, failures, holds and outages, and checks every step.

The due times that must be accounted for come from a model of its own, which shares no code
with the rules.
"""

from collections import Counter
from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.domain.simulation import BROKEN, DOWN, FROZEN, HELD, OK, SECOND, Simulation, at
from tocsin.domain.agenda import STOPPED_STATES, ScheduleState
from tocsin.domain.errors import WrongState
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.execution import OPEN_STATES, ExecutionState
from tocsin.domain.gate import Gate
from tocsin.domain.outcome import Failed, Unsent
from tocsin.domain.retry import AfterRetries, Backoff, RetryPolicy
from tocsin.domain.schedule import CatchUp, Overlap


def spans(least, most):
    return st.integers(least, most).map(lambda seconds: seconds * SECOND)


TIMINGS = st.one_of(
    st.sampled_from([1, 2, 5, 20]).map(lambda n: {"cron": f"*/{n} * * * * *", "every": None}),
    spans(1, 15).map(lambda every: {"cron": None, "every": every}),
)
POLICIES = st.fixed_dictionaries(
    {
        "catch_up": st.sampled_from(CatchUp),
        "overlap": st.sampled_from(Overlap),
        "max_delay": spans(1, 30),
        "jitter": st.none() | spans(1, 10),
        "start_within": st.none() | spans(11, 20),
        "retry_policy": st.builds(
            RetryPolicy,
            backoff=st.sampled_from(Backoff),
            max_retries=st.integers(0, 3),
            retry_delay=spans(0, 10),
            factor=st.sampled_from([1.0, 2.0]),
            after_retries=st.sampled_from(AfterRetries),
        ),
    }
).filter(lambda p: (p["catch_up"], p["overlap"]) != (CatchUp.ALL, Overlap.SKIP))
OUTCOMES = [
    OK,
    BROKEN,
    Failed("lost", unknown=True),
    Failed("no", permanent=True),
    Failed("later", retry_after=7 * SECOND),
]
ANSWERS = st.sampled_from([BROKEN, None, None, *OUTCOMES])


class Checked(Simulation):
    """Checks each decision as it is made."""

    def __init__(self, **options):
        self.attempts, self.final = set(), set()
        super().__init__(**options)

    def apply(self, decision):
        rules = decision.before.spec.rules
        for start in decision.starts:
            execution = start.execution
            assert execution.latest_attempt not in self.attempts, "an attempt was made twice"
            self.attempts.add(execution.latest_attempt)
            assert execution.due_time <= execution.planned_time <= self.now, "it started early"
            assert not (self.gate.executor or (self.gate.hold and not execution.manual))
            assert not (self.gate.hold and self.gate.hold.strict)
            if not execution.manual:
                assert self.now <= start.send_by <= execution.planned_time + rules.max_delay
                if rules.start_within:
                    assert start.send_by <= execution.due_time + rules.start_within, "window"
                assert not decision.before.spec.calendar_dates, "it started on a holiday"
            if rules.overlap is not Overlap.ALLOW:
                assert [e for e in decision.after.open if e.running] == [execution], "overlap"
        for execution in decision.changes:
            if (was := decision.before.find(execution.execution_id)) and was.running:
                # One that was never sent is struck out, and is made again under its number.
                self.attempts -= {was.latest_attempt} - {execution.latest_attempt}
            assert execution.execution_id not in self.final, "a final state changed"
            if execution.state not in OPEN_STATES:
                self.final.add(execution.execution_id)
                assert bool(execution.reason) != (execution.state is ExecutionState.SUCCEEDED)
        super().apply(decision)


class Promises(RuleBasedStateMachine):
    @initialize(timing=TIMINGS, policies=POLICIES, answer=ANSWERS)
    def create(self, timing, policies, answer):
        self.run = Checked(then=answer, **timing, **policies)
        self.due, self.skipped = [], set()
        self.dispatch(20)

    @rule(answer=ANSWERS)
    def change_the_executor(self, answer):
        self.run.then = answer

    def move_clock(self, end):
        agenda, rules = self.run.agenda, self.run.agenda.spec.rules
        if rules.cron:
            time, step = at("00:00"), int(rules.cron.split()[0].removeprefix("*/")) * SECOND
        else:
            time, step = agenda.anchor, rules.every
        time += (self.run.now - time) // step * step
        while (time := time + step) <= end and agenda.state not in STOPPED_STATES:
            if time not in self.skipped:
                self.due.append(time)
        self.run.now = end

    @rule(seconds=st.integers(1, 12))
    def dispatch(self, seconds):
        end = self.run.now + seconds * SECOND
        while self.run.run_until(self.run.now).now < end:
            self.move_clock(min(end, self.run.agenda.wake_time or end))

    @rule(seconds=st.integers(1, 60))
    def outage(self, seconds):
        self.move_clock(self.run.now + seconds * SECOND)

    @rule(seconds=st.integers(1, 60))
    def outage_and_recovery(self, seconds):
        self.outage(seconds)
        self.dispatch(1)

    @precondition(lambda self: any(e.running for e in self.run.agenda.open))
    @rule(outcome=st.sampled_from([*OUTCOMES, Unsent("its replica stalled")]))
    def finish(self, outcome):
        self.run.finish(outcome)

    @precondition(lambda self: self.run.starts)
    @rule(outcome=st.sampled_from(OUTCOMES), back=st.integers(1, 4))
    def report_perhaps_late(self, outcome, back):
        self.run.finish(outcome, self.run.starts[-back:][0].execution)

    @rule(gate=st.sampled_from([HELD, FROZEN, DOWN, Gate(concurrency_room=0)]))
    def block(self, gate):
        self.run.gate = gate

    @rule(holiday=st.sampled_from([False, False, True]))
    def edit_the_calendar(self, holiday):
        today = self.run.now.date()
        self.run.edit_calendars(*[ExcludedDates.of([(today, today)], "off")] * holiday)

    @rule()
    def unblock(self):
        self.run.open_gate()

    @precondition(lambda self: self.run.agenda.state is not ScheduleState.DELETED)
    @rule(changes=TIMINGS | POLICIES)
    def edit(self, changes):
        self.run.edit(**changes)

    @rule(action=st.sampled_from(["deactivate", "reactivate", "reactivate", "delete", "trigger"]))
    def operate(self, action):
        deleted = self.run.agenda.state is ScheduleState.DELETED
        if deleted:
            self.skipped.clear()
        with suppress(WrongState):
            getattr(self.run, "create" if deleted else action)()

    @rule(future=st.booleans())
    def cancel(self, future):
        agenda = self.run.agenda
        if execution := agenda.future if future else next(iter(agenda.open), None):
            self.run.cancel(execution)
            if execution.due_time > self.run.now:
                self.skipped.add(execution.due_time)

    @invariant()
    def every_due_time_is_accounted_for_and_runs_at_most_once(self):
        agenda = self.run.agenda
        records = [e for e in (*self.run.ended, *agenda.open) if not e.manual]
        spans = [(e.due_time, e.covers_until or e.due_time) for e in records]
        for time in self.due:
            still_to_come = agenda.future and time >= agenda.future.due_time
            assert still_to_come or any(first <= time <= last for first, last in spans), time
        ran = Counter(e.due_time for e in records if e.attempts)
        assert set(ran.values()) <= {1}
        assert ran.keys() <= set(self.due)

    @invariant()
    def nothing_that_waits_is_forgotten(self):
        agenda = self.run.agenda
        assert (agenda.future is None) == (agenda.state in STOPPED_STATES)
        for execution in (*agenda.open, agenda.future):
            if execution and not execution.running and not execution.manual:
                stale = execution.planned_time + agenda.spec.rules.max_delay
                assert agenda.wake_time <= stale + SECOND


TestPromises = Promises.TestCase
TestPromises.settings = settings(
    max_examples=100, stateful_step_count=30, derandomize=True, deadline=None, database=None
)
