"""The evidence, joined."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from tests.chaos.checks.clock import Clock
from tests.chaos.evidence import Attempt, Call, Record
from tests.chaos.workload import PLANNED_FAILURE, SECOND, Schedule, Timing

_MANUAL_MAX_DELAY = 1000 * SECOND


class Start(NamedTuple):
    """An attempt on record, with its executor's account of it if there is one."""

    schedule: Schedule
    record: Record
    number: int
    attempt: Attempt
    call: Call | None
    began: datetime
    """Its `start_time` by the machine's clock."""
    ended: datetime | None
    """Its `end_time` by the machine's clock."""

    def __str__(self):
        return f"attempt {self.number} of {name_of(self.record)}"

    @property
    def behavior(self):
        return self.schedule.behavior

    @property
    def max_delay(self):
        return _MANUAL_MAX_DELAY if self.record.manual else self.schedule.max_delay

    @property
    def send_by(self):
        """By the machine's clock."""
        return self.began + (self.attempt.planned_time + self.max_delay - self.attempt.start_time)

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
        self.calls = {(call.execution_id, call.attempt): call for call in evidence.calls}
        self.history = grouped(evidence.committed, lambda event: event.execution_id)
        self._event_times = self._date_events()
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
        return Schedule(record.schedule_id, behavior, record.due_time, Timing(0, None))

    def version_before(self, schedule_id, time):
        """The one in force just before a time of the machine's clock."""
        first, *later = self.versions[schedule_id]
        return next((v for v in reversed(later) if self.began(v) < time), first)

    def began(self, version):
        """By the machine's clock."""
        return self.clock.machine_time(version.time, version.heard_time)

    def machine_time(self, reading, record):
        """Of a time in the life of this execution."""
        events = self.history[record.execution_id]
        nearest = min(events, key=lambda event: abs(event.time - reading), default=None)
        return self.clock.machine_time(reading, self._event_times.get(nearest, reading))

    def _date_events(self):
        times, latest = {}, self.evidence.versions[0].heard_time
        for event in self.evidence.committed:
            latest = times[event] = self.clock.machine_time(event.time, latest)
        return times

    def _start(self, record, number, attempt):
        return Start(
            self.schedule_of(record),
            record,
            number,
            attempt,
            self.calls.get((record.execution_id, number)),
            self.machine_time(attempt.start_time, record),
            attempt.end_time and self.machine_time(attempt.end_time, record),
        )


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def name_of(record):
    return f"{record.execution_id} ({record.schedule_id}, due {record.due_time:%F %T.%f})"
