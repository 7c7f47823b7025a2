"""The evidence, joined."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from tests.chaos.checks.clock import Clock
from tests.chaos.evidence import Attempt, Call, Event, Record
from tests.chaos.workload import NO_TIMING, PLANNED_FAILURE, SECOND, Schedule

MANUAL_MAX_DELAY = 1000 * SECOND
_NO_STEP = timedelta(0)


class Entry(NamedTuple):
    """An event in the database's log."""

    event: Event | None
    time: datetime
    """By the machine's clock."""
    stepped: timedelta
    """The sum of the steps on record before it. Each moves the times of what is open."""
    place: int = -1
    """How many events are before it."""


class Start(NamedTuple):
    """An attempt on record, with its executor's account of it if there is one."""

    schedule: Schedule
    record: Record
    number: int
    attempt: Attempt
    call: Call | None
    opening: Entry
    closing: Entry

    def __str__(self):
        return f"attempt {self.number} of {name_of(self.record)}"

    @property
    def began(self):
        """By the machine's clock, as are `ended` and `send_by`."""
        return self.opening.time

    @property
    def ended(self):
        attempt = self.attempt
        return attempt.end_time and self.began + (attempt.end_time - attempt.start_time)

    @property
    def behavior(self):
        return self.schedule.behavior

    @property
    def max_delay(self):
        return MANUAL_MAX_DELAY if self.record.manual else self.schedule.max_delay

    @property
    def send_by(self):
        left = self.attempt.planned_time + self.max_delay - self.attempt.start_time
        return self.began + min(left, self.window_left)

    @property
    def window_left(self):
        """How long its window stayed open after its commit."""
        if self.record.manual or not self.schedule.start_within or not self.opening.event:
            return timedelta.max
        return self.record.due_time + self.schedule.start_within - self.opening.event.time

    @property
    def answer(self):
        """How its record says that its handler ended, if the record has the handler's word."""
        if self.attempt.end_time and not self.attempt.error:
            return "succeeded"
        return "failed" if PLANNED_FAILURE in self.attempt.error else None


class Index:
    def __init__(self, evidence):
        self.evidence = evidence
        self.clock = Clock(evidence.windows)
        self.versions = dict(grouped(evidence.versions, lambda v: v.schedule.schedule_id))
        self.behaviors = {
            v.schedule.behavior.behavior_id: v.schedule.behavior for v in evidence.versions
        }
        self.records = {record.execution_id: record for record in evidence.records}
        self._locks = {r.execution_id: r.lock for r in evidence.requests if r.lock}
        self.calls = {(call.execution_id, call.attempt): call for call in evidence.calls}
        self.history = grouped(self._entries(), lambda entry: entry.event.execution_id)
        self.withdrawn = self._withdrawn()
        """The last events of the skips that a leap of the clock caused, and that are gone."""
        self.withdrawn_ids = {e.event.execution_id for es in self.withdrawn.values() for e in es}
        self.starts = sorted(
            (
                self._start(record, number, attempt)
                for record in evidence.records
                for number, attempt in enumerate(record.attempts, 1)
            ),
            key=lambda start: (start.began, start.record.due_time),
        )

    def schedule_of(self, record):
        """As it was created. An invocation is like a manual run of a schedule of its own."""
        if versions := self.versions.get(record.schedule_id):
            return versions[0].schedule
        behavior = self.behaviors[record.behavior_id]
        lock = self._locks.get(record.execution_id, "")
        return Schedule(record.schedule_id, behavior, record.due_time, NO_TIMING, lock=lock)

    def ready_time(self, record):
        """From when the `max_delay` of its first attempt counts, before any jitter."""
        parent = self.records.get(record.parent_execution_id)
        history = self.history[record.execution_id]
        if parent and parent.end_time and history:
            return min(parent.end_time, history[0].event.time)
        return record.due_time

    def version_before(self, schedule_id, time):
        """The one in force just before a time of the machine's clock."""
        first, *later = self.versions[schedule_id]
        return next((v for v in reversed(later) if self.began(v) < time), first)

    def began(self, version):
        """By the machine's clock."""
        return self.clock.machine_time(version.time, version.heard_time)

    def entries(self, record, state, attempt):
        history = self.history[record.execution_id]
        return [e for e in history if (e.event.state, e.event.attempt) == (state, attempt)]

    def since_planned(self, record):
        """The entries at which it may have got a planned time that steps of the clock move."""
        if record.manual or record.parent_execution_id:
            return self.entries(record, "CREATED", 0)
        return self.entries(record, "RUNNING", 1)

    def last_entry(self, record):
        """A record without events is a violation, and is then taken at its word."""
        history = self.history[record.execution_id]
        return history[-1] if history else Entry(None, record.end_time, _NO_STEP)

    def _entries(self):
        steps = grouped((j for j in self.evidence.jumps if j.observed), lambda j: j.events_before)
        time, stepped = self.evidence.versions[0].heard_time, _NO_STEP
        for place, event in enumerate(self.evidence.committed):
            time = self.clock.machine_time(event.time, time)
            stepped = sum((jump.size for jump in steps.get(place, ())), stepped)
            yield Entry(event, time, stepped, place)

    def _withdrawn(self):
        """The skip of a child goes along with that of its parent."""
        found = defaultdict(list)
        for execution_id, (*_, last) in self.history.items():
            if execution_id in self.records:
                continue
            event = last.event
            after = (
                event.reason == "UPSTREAM" and self.versions[event.schedule_id][0].schedule.after
            )
            above = [entry.event.due_time for entry in found[after.schedule_id]] if after else []
            if self._leapt_over(event) or event.due_time in above:
                found[event.schedule_id].append(last)
        return found

    def _leapt_over(self, last):
        return last.attempt == 0 and any(
            jump.size > _NO_STEP and last.due_time < jump.time <= last.time
            for jump in self.evidence.jumps
        )

    def _start(self, record, number, attempt):
        history = self.history[record.execution_id]
        own = [entry for entry in history if entry.event.attempt == number]
        opening = next((e for e in reversed(own) if e.event.state == "RUNNING"), None)
        closing = next((e for e in own if e.event.state != "RUNNING"), None)
        if not opening or not closing:
            opening = closing = Entry(None, attempt.start_time, _NO_STEP)
        call = self.calls.get((record.execution_id, number))
        return Start(self.schedule_of(record), record, number, attempt, call, opening, closing)


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def name_of(record):
    return f"{record.execution_id} ({record.schedule_id}, due {record.due_time:%F %T.%f})"
