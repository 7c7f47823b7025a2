"""All that a run leaves behind, as plain values."""

from datetime import datetime

from msgspec import Struct

from tests.chaos.plan import Kind
from tests.chaos.workload import Schedule


class Attempt(Struct, frozen=True):
    planned_time: datetime
    start_time: datetime
    end_time: datetime | None = None
    error: str = ""


class Record(Struct, frozen=True):
    """An execution, as the database has it."""

    execution_id: str
    schedule_id: str
    due_time: datetime
    state: str
    attempts: list[Attempt]
    reason: str | None = None
    covers_until: datetime | None = None
    end_time: datetime | None = None


class Call(Struct, frozen=True):
    """An attempt, as its executor logged it."""

    execution_id: str
    attempt: int
    schedule_id: str
    sender: str
    due_time: datetime
    start_time: datetime
    end_time: datetime
    """If its process died first, the time of that process's last line."""
    outcome: str
    """`succeeded`, `failed`, `cancelled` or `died`."""


class Event(Struct, frozen=True):
    execution_id: str
    state: str
    attempt: int
    reason: str | None


class Window(Struct, frozen=True):
    """A fault as it happened, from just before the blow until its target was back."""

    kind: Kind
    target: str
    start_time: datetime
    end_time: datetime
    at_commit: bool = False
    """It struck between the commit of a claim and the replica's learning of it."""


class Exit(Struct, frozen=True):
    """A process ended, and the run had not killed it."""

    target: str
    status: int
    doing: str
    """`starting`, `serving` or `stopping`."""
    since: datetime
    time: datetime


class Evidence(Struct, frozen=True):
    schedules: list[Schedule]
    windows: list[Window]
    healed_time: datetime
    stop_time: datetime
    """Just before the first schedule was deactivated."""
    records: list[Record]
    calls: list[Call]
    committed: list[Event]
    """The database's log of events."""
    watched: list[Event]
    watch_breaks: list[str]
    exits: list[Exit]
    output: dict[str, list[str]]
