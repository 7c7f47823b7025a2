"""The evidence, joined."""

from collections import defaultdict
from typing import NamedTuple

from tests.chaos.evidence import Attempt, Call, Record
from tests.chaos.workload import Schedule


class Start(NamedTuple):
    """An attempt on record, with its executor's account of it if there is one."""

    schedule: Schedule
    record: Record
    number: int
    attempt: Attempt
    call: Call | None

    def __str__(self):
        return f"attempt {self.number} of {name_of(self.record)}"


class Index:
    def __init__(self, evidence):
        self.evidence = evidence
        self.schedules = {schedule.schedule_id: schedule for schedule in evidence.schedules}
        self.calls = {(call.execution_id, call.attempt): call for call in evidence.calls}
        starts = (
            Start(
                self.schedules[record.schedule_id],
                record,
                number,
                attempt,
                self.calls.get((record.execution_id, number)),
            )
            for record in evidence.records
            for number, attempt in enumerate(record.attempts, 1)
        )
        self.starts = sorted(starts, key=lambda s: (s.attempt.start_time, s.record.due_time))


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def name_of(record):
    return f"{record.execution_id} ({record.schedule_id}, due {record.due_time:%T.%f})"
