"""All that a run leaves behind, as plain values.

Records, events and versions are dated by the database's clock, and all else by the machine's.
"""

from datetime import datetime, timedelta

from msgspec import Struct

from tests.chaos.plan import Kind
from tests.chaos.workload import Schedule
from tests.faults.steps import Step


class Attempt(Struct, frozen=True):
    planned_time: datetime
    start_time: datetime
    end_time: datetime | None = None
    error: str = ""
    worker_id: str = ""


class Record(Struct, frozen=True):
    """An execution, as the database has it."""

    execution_id: str
    schedule_id: str
    behavior_id: str
    due_time: datetime
    manual: bool
    state: str
    attempts: list[Attempt]
    reason: str | None = None
    detail: str = ""
    covers_until: datetime | None = None
    end_time: datetime | None = None
    planned_time: datetime | None = None
    parent_execution_id: str | None = None


class Listed(Struct, frozen=True):
    """What a notification says of one schedule."""

    schedule_id: str
    due_time: datetime | None
    reason: str


class Notification(Struct, frozen=True):
    """An execution that an alert made, with its arguments."""

    record: Record
    alert_id: str
    condition: str
    count: int
    schedules: list[Listed]


class Deactivation(Struct, frozen=True):
    """As the database's log has it, between the events of executions."""

    schedule_id: str
    events_before: int


class Call(Struct, frozen=True):
    """An attempt, as its executor logged it."""

    execution_id: str
    attempt: int
    behavior_id: str
    due_time: datetime
    revision: int
    sender: str | None
    """A webhook cannot tell which replica called it."""
    executor: str
    start_time: datetime
    end_time: datetime
    """If its process died first, the time of that process's last line."""
    outcome: str
    """`succeeded`, `failed`, `cancelled` or `died`."""


class Event(Struct, frozen=True):
    execution_id: str
    schedule_id: str
    due_time: datetime
    state: str
    attempt: int
    reason: str | None
    time: datetime


class Jump(Struct, frozen=True):
    """A jump of the database's clock, as Tocsin recorded it."""

    time: datetime
    """What the clock read just after it."""
    size: timedelta
    events_before: int
    observed: bool = True
    """Otherwise no replica saw it happen, and it was taken for an outage."""


class Version(Struct, frozen=True):
    """A schedule from its creation, an edit, a deactivation or a reactivation on."""

    schedule: Schedule
    active: bool
    time: datetime
    heard_time: datetime
    """When its user had the reply, by the machine's clock."""


class Request(Struct, frozen=True):
    """What a user asked for, repeating it until a replica gave an answer."""

    method: str
    status: str
    execution_id: str = ""
    """The execution that it made, or asked to cancel."""
    lock: str = ""
    """The one that an invocation named."""


class Hold(Struct, frozen=True):
    """One that a user was granted. It covers the schedules of a behavior, or those of an alert."""

    heard_time: datetime
    behavior_id: str = ""
    alert_id: str = ""
    strict: bool = False
    release_time: datetime | None = None
    """When its user began to ask for its release."""
    start_time: datetime | None = None
    end_time: datetime | None = None
    """This and `start_time` were asked for, and so go by the database's clock."""


class Move(Struct, frozen=True):
    """A schedule joined the line for a lock, or left it."""

    schedule_id: str
    lock: str | None
    events_before: int


class Window(Struct, frozen=True):
    """A fault as it happened, from just before the blow until its target was back."""

    kind: Kind
    target: str
    start_time: datetime
    end_time: datetime
    step: Step | None = None
    """The step of a run that it was aimed at and struck."""
    offset: timedelta = timedelta(0)
    """How far it put the database's clock ahead."""
    started: tuple[str, ...] = ()
    """The executions whose attempts were in the transaction that it struck."""


class Exit(Struct, frozen=True):
    """A process ended, and the run had not killed it."""

    target: str
    status: int
    doing: str
    """`starting`, `serving` or `stopping`."""
    since: datetime
    time: datetime


class Evidence(Struct, frozen=True):
    versions: list[Version]
    requests: list[Request]
    holds: list[Hold]
    windows: list[Window]
    healed_time: datetime
    records: list[Record]
    """All but the notifications, as `calls` are all but their `deliveries`."""
    calls: list[Call]
    notifications: list[Notification]
    deliveries: list[Call]
    deactivations: list[Deactivation]
    committed: list[Event]
    """The database's log of events."""
    jumps: list[Jump]
    moves: list[Move]
    watched: list[Event]
    watch_breaks: list[str]
    exits: list[Exit]
    deaths: dict[str, datetime]
    """By when the process of each `worker_id` had ended."""
    output: dict[str, list[str]]
