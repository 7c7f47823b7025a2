"""A schedule under a clock that steps, with what the store would keep of it."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from tocsin.domain import editing
from tocsin.domain.agenda import RunSettings
from tocsin.domain.clock_jumps import Jump, undone
from tocsin.domain.deciding import decide
from tocsin.domain.execution import OPEN_STATES, Reason
from tocsin.domain.gate import Gate
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.outcome import Report, Success
from tocsin.domain.replanning import History, Record, replan
from tocsin.domain.schedule import RunSpec, SchedulingRules
from tocsin.domain.settling import settle

START = datetime(2027, 1, 1, tzinfo=UTC)
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
SETTINGS = RunSettings(15 * MINUTE, MINUTE, MINUTE)


class World:
    """One schedule, its records, and a clock that can be set."""

    def __init__(self, **rules):
        self.now, self.offset = START, timedelta(0)
        self.jumps, self.records, self.started = [], {}, []
        self.expired_until, self.timed_since = FIRST_TIME, START
        self.ended, self.withdrawn = [], []
        spec = RunSpec("behavior", "", "{}", SchedulingRules(**rules))
        self.take(editing.create(editing.vacant("it", spec, START), spec, SETTINGS, START))

    def take(self, decision):
        self.agenda = decision.after
        self.started += [start.execution.due_time for start in decision.starts]
        edits = Reason.RESCHEDULED, Reason.DEACTIVATED
        for e in decision.changes:
            called_off = e.reason in edits and e.end_time < e.due_time and not e.attempts
            if e.state not in OPEN_STATES:
                self.ended.append(e)
            if e.state not in OPEN_STATES and not called_off:
                span = e.due_time, e.covers_until or e.due_time, e.due_count
                record = Record(e.execution_id, *span, e.end_time, bool(e.attempts), e.reason)
                self.records[e.execution_id] = record

    def run(self, minutes):
        for _ in range(minutes):
            self.now += MINUTE
            while self.agenda.wake_time and self.agenda.wake_time <= self.now:
                self.take(decide(self.agenda, Gate(), SETTINGS, self.now)[0])
                reports = [
                    Report("it", e.latest_attempt, Success(), self.now) for e in self.agenda.open
                ]
                self.take(settle(self.agenda, reports, SETTINGS, self.now))

    def set_clock(self, offset):
        step, self.offset = offset - self.offset, offset
        agenda, future = self.agenda, self.agenda.future
        if step < timedelta(0) and future and future.due_time <= self.now:
            reached = max(self.now, agenda.overdue_until or self.now)
            self.agenda = replace(agenda, overdue_until=reached)
        self.now += step
        self.jumps.insert(0, Jump(self.now, step, observed=True))
        history = History(list(self.records.values()), [], self.expired_until, self.timed_since)
        result = replan(self.agenda, history, undone(self.jumps, self.now), 15 * MINUTE, self.now)
        for record in result.withdrawn:
            self.withdrawn.append(self.records.pop(record.execution_id))
        for record in result.shortened:
            self.records[record.execution_id] = record
        self.take(result.decision)

    def retime(self, **rules):
        spec = replace(self.agenda.spec, rules=SchedulingRules(**rules))
        self.take(editing.redefine(self.agenda, spec, "ann", self.now, deactivate=False))

    def records_of(self, due):
        return [record for record in self.records.values() if record.first <= due <= record.last]
