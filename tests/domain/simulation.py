"""One schedule under the real rules, on a clock that the test moves."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from tocsin.domain import editing
from tocsin.domain.agenda import RunSettings
from tocsin.domain.deciding import decide
from tocsin.domain.execution import OPEN_STATES
from tocsin.domain.gate import Gate, Obstacle, WaitCause
from tocsin.domain.holds import Hold
from tocsin.domain.outcome import Failed, Report, Success
from tocsin.domain.schedule import RunSpec, SchedulingRules, check_rules
from tocsin.domain.settling import settle

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=n) for n in (1, 60, 3600, 86_400))
OK, BROKEN = Success(), Failed("it broke")
HELD = Gate(Hold(queue="hold 1"))
FROZEN = Gate(Hold("freeze", strict=True, queue="hold 2"))
DOWN = Gate(executor=Obstacle(WaitCause.UNREACHABLE, "the executor at backup:7500 is down"))
SETTINGS = RunSettings(default_max_delay=1000 * SECOND, lease=10_000 * DAY, timeout=HOUR)


def at(clock, day="2024-05-14"):
    return datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=UTC)


def clock_of(time):
    return time.strftime("%H:%M:%S").removesuffix(":00")


class Simulation:
    """Attempts end at once with the next of `answers`, or else `then`. None leaves one open."""

    def __init__(
        self, now="12:59", *, answers=(), then=OK, settings=SETTINGS, calendar_dates=(), **rules
    ):
        self.now = at(now) if isinstance(now, str) else now
        self.answers, self.then, self.settings, self.gate = list(answers), then, settings, Gate()
        self.starts, self.changes = [], []
        self.elsewhere = False
        """Another replica makes the calls."""
        spec = RunSpec("backup", "", "{}", SchedulingRules(**rules), calendar_dates)
        self.agenda = editing.vacant("nightly", spec, self.now)
        self.create()

    def apply(self, decision):
        assert decision.before is self.agenda
        self.agenda = decision.after
        self.changes += decision.changes
        self.starts += decision.starts

    def run_until(self, end):
        """As a healthy replica would: it looks only when the agenda asks to be woken."""
        end = at(end) if isinstance(end, str) else end
        while self.agenda.wake_time and self.agenda.wake_time <= end:
            self.now = max(self.now, self.agenda.wake_time)
            self.look()
        self.now = end
        return self

    def outage_until(self, end):
        self.now = at(end) if isinstance(end, str) else end
        return self.run_until(self.now)

    def look(self, ended=()):
        calls = {e.latest_attempt for e in self.agenda.open if not self.elsewhere} - {*ended}
        decision, _ = decide(self.agenda, self.gate, self.settings, self.now, calls)
        self.apply(decision)
        for start in decision.starts:
            if outcome := self.answers.pop(0) if self.answers else self.then:
                self.finish(outcome, start.execution)

    def open_gate(self):
        self.gate = Gate()
        if self.agenda.wait_cause:
            self.look()
        return self.run_until(self.now)

    def finish(self, outcome, execution=None, ended=None):
        execution = execution or next(e for e in self.agenda.open if e.running)
        report = Report("nightly", execution.latest_attempt, outcome, ended or self.now)
        self.apply(settle(self.agenda, [report], self.settings, self.now))

    def create(self):
        check_rules(self.agenda.spec.rules)
        self.apply(editing.create(self.agenda, self.agenda.spec, self.settings, self.now))

    def edit(self, **changes):
        spec = replace(self.agenda.spec, rules=replace(self.agenda.spec.rules, **changes))
        check_rules(spec.rules)
        self.apply(editing.redefine(self.agenda, spec, "admin", self.now, deactivate=False))

    def edit_calendars(self, *calendar_dates):
        """As in the store, this writes nothing to the agenda and wakes nobody."""
        spec = replace(self.agenda.spec, calendar_dates=calendar_dates)
        self.agenda = replace(self.agenda, spec=spec)

    def deactivate(self):
        self.apply(editing.deactivate(self.agenda, "admin", self.now))

    def reactivate(self):
        self.apply(editing.reactivate(self.agenda, self.now))

    def delete(self):
        self.apply(editing.delete(self.agenda, "admin", self.now))

    def cancel(self, execution):
        self.apply(editing.cancel(self.agenda, execution, "admin", self.now))

    def trigger(self, due_time=None):
        self.apply(editing.trigger(self.agenda, due_time, "admin", self.now))
        return self.run_until(self.now)

    @property
    def start_times(self):
        return [start.execution.attempts[-1].start_time for start in self.starts]

    @property
    def started(self):
        return [clock_of(time) for time in self.start_times]

    @property
    def ended(self):
        final = (execution for execution in self.changes if execution.state not in OPEN_STATES)
        return sorted(final, key=lambda execution: execution.due_time)

    @property
    def records(self):
        """Such as `13:10 OVERLAP`, or `13:00-13:30 OUTDATED` for one that covers a span."""
        return [
            f"{clock_of(e.due_time)}{f'-{clock_of(e.covers_until)}' if e.covers_until else ''} "
            f"{e.reason or e.state}"
            for e in self.ended
        ]
