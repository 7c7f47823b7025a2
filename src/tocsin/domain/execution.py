"""Executions, their attempts and their events."""

import os
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from tocsin.domain.gate import WaitCause
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.origins import (
    ALERT_ORIGINS,
    POLICIES,
    SCHEDULED_ORIGINS,
    UNLISTED_ORIGINS,
    Origin,
    RunPolicy,
)
from tocsin.domain.outcome import AttemptKey

_MILLISECOND = timedelta(milliseconds=1)


class Trigger(StrEnum):
    SCHEDULED = "SCHEDULED"
    MANUAL = "MANUAL"


class ExecutionState(StrEnum):
    CREATED = "CREATED"
    RUNNING = "RUNNING"
    RETRYING = "RETRYING"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    SKIPPED = "SKIPPED"
    CANCELLED = "CANCELLED"


OPEN_STATES = frozenset({ExecutionState.CREATED, ExecutionState.RUNNING, ExecutionState.RETRYING})


class Reason(StrEnum):
    OUTDATED = "OUTDATED"
    SUPERSEDED = "SUPERSEDED"
    OVERLAP = "OVERLAP"
    REPLACED = "REPLACED"
    EXCLUDED = "EXCLUDED"
    PERMANENT_FAILURE = "PERMANENT_FAILURE"
    RETRIES_EXHAUSTED = "RETRIES_EXHAUSTED"
    GAVE_WAY = "GAVE_WAY"
    DEACTIVATED = "DEACTIVATED"
    DELETED = "DELETED"
    RESCHEDULED = "RESCHEDULED"
    REQUESTED = "REQUESTED"
    RESOLVED = "RESOLVED"
    UNREACHABLE = "UNREACHABLE"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
    WINDOW_CLOSED = "WINDOW_CLOSED"
    UPSTREAM = "UPSTREAM"


class Attempt(Struct, frozen=True, omit_defaults=True, gc=False):
    planned_time: datetime
    start_time: datetime
    end_time: datetime | None = None
    error: str = ""
    outcome_unknown: bool = False
    """It failed in a way that leaves open whether its work was done."""
    worker_id: str = ""
    revision: int = 0


class Progress(Struct, frozen=True):
    fraction: float
    message: str


class Execution(Struct, frozen=True, gc=False):
    execution_id: str
    schedule_id: str
    """The id of its agenda. A run of no schedule has an agenda of its own."""
    behavior_id: str
    entity_id: str
    due_time: datetime
    planned_time: datetime
    """Of its next attempt while it waits, else of its last."""
    detail: str = ""
    wait_cause: WaitCause | None = None
    """Why it has not started although its time has come. `detail` then says it in words."""
    state: ExecutionState = ExecutionState.CREATED
    origin: Origin = Origin.DUE_TIME
    started_by: str = ""
    """A principal, or the alert whose notification it is."""
    arguments: str | None = None
    """They take the place of its spec's."""
    parent_execution_id: str | None = None
    parent_result: str | None = None
    """It is stored only while the execution is open."""
    attempts: tuple[Attempt, ...] = ()

    disowned: Reason | None = None
    """Its schedule was deactivated or deleted during this attempt, so there is no retry."""
    lock: str = ""
    """What it holds while its attempt runs. An edit applies from the next attempt."""
    lease_end: datetime | None = None
    deadline: datetime | None = None
    alive_time: datetime | None = None
    """When whoever holds its attempt last knew it to be running."""

    reason: Reason | None = None
    covers_until: datetime | None = None
    due_count: int = 1
    """How many due times it stands for."""
    result: str | None = None
    end_time: datetime | None = None
    progress: Progress | None = None
    """It is stored with the log, and read only for those who are shown the execution."""

    @property
    def manual(self) -> bool:
        return self.origin not in SCHEDULED_ORIGINS

    @property
    def trigger(self) -> Trigger:
        return Trigger.MANUAL if self.manual else Trigger.SCHEDULED

    @property
    def policy(self) -> RunPolicy:
        return POLICIES[self.origin]

    @property
    def shown_schedule_id(self) -> str:
        return "" if self.origin in UNLISTED_ORIGINS else self.schedule_id

    @property
    def alert_id(self) -> str:
        return self.started_by if self.origin in ALERT_ORIGINS else ""

    @property
    def shown_detail(self) -> str:
        return f"waiting: {self.detail}" if self.wait_cause else self.detail

    def input_size(self, spec_arguments: str) -> int:
        """Of all the JSON that an attempt is given."""
        return len(self.arguments or spec_arguments) + len(self.parent_result or "")

    @property
    def running(self) -> bool:
        return self.state is ExecutionState.RUNNING

    @property
    def latest_attempt(self) -> AttemptKey:
        return AttemptKey(self.execution_id, len(self.attempts))

    @property
    def lateness(self) -> timedelta | None:
        """How long after its planned time a scheduled execution first started."""
        if not self.attempts or self.manual:
            return None
        return self.attempts[0].start_time - self.attempts[0].planned_time


class Event(Struct, frozen=True, array_like=True, gc=False):
    """One change of state. It is stored as a JSON array, so new fields go last."""

    execution_id: str
    schedule_id: str
    behavior_id: str
    entity_id: str
    due_time: datetime
    state: ExecutionState
    attempt: int
    reason: Reason | None
    detail: str
    covers_until: datetime | None
    origin: Origin | None = None
    due_count: int = 1

    @property
    def shown_schedule_id(self) -> str:
        return "" if self.origin in UNLISTED_ORIGINS else self.schedule_id


def event_of(execution: Execution) -> Event:
    return Event(
        execution.execution_id,
        execution.schedule_id,
        execution.behavior_id,
        execution.entity_id,
        execution.due_time,
        execution.state,
        len(execution.attempts),
        execution.reason,
        execution.shown_detail,
        execution.covers_until,
        execution.origin,
        execution.due_count,
    )


def new_execution_id(due_time: datetime) -> str:
    """A version 7 UUID stamped with the due time, so that ids sort as due times do."""
    noise = os.urandom(9).hex()
    return f"{_stamp(due_time)}-7{noise[:3]}-8{noise[3:6]}-{noise[6:]}"


def lowest_execution_id(due_time: datetime, milliseconds_later: int = 0) -> str:
    """Sorts before the id of every execution that is due in that millisecond or later."""
    return f"{_stamp(due_time, milliseconds_later)}-0000-0000-000000000000"


@lru_cache(maxsize=256)
def _stamp(time: datetime, milliseconds_later: int = 0) -> str:
    digits = f"{max(0, (time - FIRST_TIME) // _MILLISECOND + milliseconds_later):012x}"
    return f"{digits[:8]}-{digits[8:]}"
