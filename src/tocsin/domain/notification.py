"""What an alert tells its behavior: a notification's `arguments`."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

LISTED_SCHEDULES = 20


class AlertCondition(StrEnum):
    FAILED = "FAILED"
    MISSED = "MISSED"
    SLOW = "SLOW"
    STALE = "STALE"
    HELD = "HELD"
    RECOVERED = "RECOVERED"


class ListedSchedule(Struct, frozen=True):
    schedule_id: str
    due_time: datetime | None
    """Null if no one run is meant, as when the schedule was deleted."""
    reason: str
    """The execution's reason, or else what happened, such as SLOW, SUCCEEDED or DELETED."""
    detail: str
    """It may hold an executor's error text, which can be anything."""
    url: str
    """Its page on the dashboard. Empty if no address is known."""


class Notification(Struct, frozen=True):
    alert_id: str
    condition: AlertCondition
    summary: str
    """One line that says what happened, why, and what happens next."""
    count: int
    """How many schedules it is about, of which `schedules` has the first few."""
    schedules: tuple[ListedSchedule, ...]
    unresolved: int = 0
    """How many schedules this alert has reported that have still not recovered."""
    test: bool = False
    """It is the sample that `TestAlert` sends, and no recovery will follow it."""
