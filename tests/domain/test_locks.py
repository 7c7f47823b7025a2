"""Several schedules that share locks, under the real rules."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from msgspec.structs import replace

from tests.domain.simulation import BROKEN, DAY, DOWN, HELD, MINUTE, OK, SECOND, Simulation, at
from tocsin.domain.deciding import decide
from tocsin.domain.gate import Gate, WaitCause
from tocsin.domain.locks import Locks, place_of
from tocsin.domain.outcome import Unsent
from tocsin.domain.schedule import Overlap

FULL = Gate(concurrency_room=0)


class Fleet:
    """Schedules that are first due at 13:00, and whose attempts run until they are finished."""

    def __init__(self, *each):
        self.now, self.order = at("13:00"), []
        common = {"every": DAY, "start_time": self.now, "max_delay": 100 * DAY, "lock": "db"}
        self.members = [Simulation(then=None, **common | rules) for rules in each]
        for number, member in enumerate(self.members):
            member.agenda = replace(member.agenda, schedule_id=str(number))

    def running(self):
        return [(it, run) for it in self.members for run in it.agenda.open if run.running]

    def dispatch(self, after=SECOND):
        """Rounds until nothing changes. Every schedule is asked, the last one first, so only the
        rules keep the order."""
        self.now += after
        before = None
        while before != (before := [member.agenda for member in self.members]):
            locks = Locks({run.lock: run.execution_id for _, run in self.running()})
            for agenda in sorted(before, key=place_of):
                if agenda.wait_lock:
                    locks.first.setdefault(agenda.wait_lock, place_of(agenda))
            for member in reversed(self.members):
                member.now = self.now
                gate = locks.gate_for(member.agenda, member.gate)
                decision, _ = decide(member.agenda, gate, member.settings, self.now)
                locks.note(decision)
                member.apply(decision)
                self.order += [int(member.agenda.schedule_id)] * len(decision.starts)
        return self

    def finish(self, times=1):
        for _ in range(times):
            for member, run in self.running():
                member.finish(OK, run)
            self.dispatch()
        return self


def test_a_held_waiter_is_passed_and_comes_back_in_its_place():
    fleet = Fleet({}, {}, {}, {}).dispatch()
    fleet.members[0].gate = HELD
    assert fleet.finish().order == [3, 1]
    fleet.members[0].gate = Gate()
    assert fleet.dispatch().finish(2).order == [3, 1, 0, 2]


def test_the_lock_stays_free_for_a_waiter_that_meets_its_behaviors_limit():
    fleet = Fleet({}, {}, {}).dispatch()
    fleet.members[0].gate = FULL
    assert fleet.finish().order == [2]
    fleet.members[0].gate = Gate()
    assert fleet.dispatch().finish().order == [2, 0, 1]


def test_a_run_that_is_at_its_limit_on_arrival_keeps_nobody_out():
    fleet = Fleet({}, {}, {})
    fleet.members[0].gate = FULL
    assert fleet.dispatch().finish().order == [2, 1]


def test_replacing_does_not_keep_the_lock_from_a_waiter():
    fleet = Fleet({"start_time": at("13:01:30")}, {"every": MINUTE, "overlap": Overlap.REPLACE})
    assert fleet.dispatch().dispatch(MINUTE).order == [1, 1]
    assert fleet.dispatch(40 * SECOND).dispatch(MINUTE).order == [1, 1]
    assert fleet.finish(2).order == [1, 1, 0, 1]


def test_an_attempt_keeps_the_lock_that_it_started_with():
    fleet = Fleet({}, {}, {}).dispatch()
    fleet.members[2].edit(lock="other")
    assert fleet.dispatch().order == [2]
    fleet.members[1].edit(lock="other")
    assert fleet.dispatch().order == [2, 1]


MEMBERS = st.integers(0, 3)
LOCKS = st.sampled_from(["a", "a", "b", ""])
RULES = st.fixed_dictionaries(
    {"lock": LOCKS, "overlap": st.sampled_from(Overlap), "every": st.just(MINUTE)}
)


class Turns(RuleBasedStateMachine):
    @initialize(each=st.tuples(RULES, RULES, RULES, RULES))
    def create(self, each):
        self.fleet = Fleet(*each).dispatch()

    @rule(seconds=st.integers(1, 90))
    def wait(self, seconds):
        self.fleet.dispatch(seconds * SECOND)

    @rule(number=MEMBERS, outcome=st.sampled_from([OK, BROKEN, Unsent("refused"), None]))
    def end_an_attempt(self, number, outcome):
        if running := self.fleet.running():
            member, run = running[number % len(running)]
            member.finish(outcome, run) if outcome else member.cancel(run)
            self.fleet.dispatch()

    @rule(number=MEMBERS, gate=st.sampled_from([Gate(), HELD, DOWN, FULL]))
    def set_gate(self, number, gate):
        self.fleet.members[number].gate = gate
        self.fleet.dispatch()

    @rule(number=MEMBERS, lock=LOCKS)
    def edit(self, number, lock):
        self.fleet.members[number].edit(lock=lock)
        self.fleet.dispatch()

    @rule(number=MEMBERS, switch=st.sampled_from([Simulation.deactivate, Simulation.reactivate]))
    def switch(self, number, switch):
        switch(self.fleet.members[number])
        self.fleet.dispatch()

    @rule()
    def every_waiter_has_a_turn_before_another_has_two(self):
        fleet = self.fleet
        for member in fleet.members:
            member.gate = Gate()
        fleet.dispatch()
        waiting = {n for n, member in enumerate(fleet.members) if member.agenda.wait_lock}
        since = len(fleet.order)
        fleet.finish(len(fleet.members))
        assert waiting <= set(fleet.order[since:])

    @invariant()
    def a_lock_has_one_holder(self):
        held = [run.lock for _, run in self.fleet.running() if run.lock]
        assert len(held) == len(set(held))

    @invariant()
    def nobody_waits_for_a_lock_that_nobody_is_about_to_use(self):
        members = self.fleet.members
        used = {run.lock for _, run in self.fleet.running()}
        used |= {member.agenda.wait_lock for member in members if member.gate == FULL}
        for member in members:
            assert member.agenda.wait_cause is not WaitCause.LOCK or member.agenda.wait_lock in used


TestTurns = Turns.TestCase
TestTurns.settings = settings(max_examples=40, stateful_step_count=30, deadline=None)
