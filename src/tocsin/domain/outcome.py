"""How an attempt can end."""

from datetime import datetime, timedelta

from msgspec import Struct


class Success(Struct, frozen=True):
    result: str | None = None
    """A JSON object."""
    note: str = ""
    """Why the result was dropped, if it was."""


class Failed(Struct, frozen=True):
    message: str
    permanent: bool = False
    retry_after: timedelta | None = None
    unknown: bool = False
    """Nobody answered that it failed, so its work may be done, or still going on."""


class Unsent(Struct, frozen=True):
    """The attempt provably never reached its executor. It is taken back, and costs no retry."""

    cause: str


Outcome = Success | Failed | Unsent


class AttemptKey(Struct, frozen=True, array_like=True, gc=False):
    """Every write names its attempt, so that a late writer changes nothing."""

    execution_id: str
    number: int


class Report(Struct, frozen=True):
    schedule_id: str
    attempt: AttemptKey
    outcome: Outcome
    time: datetime
    """When it ended, which may be long before it can be written."""
    start_time: datetime | None = None
    """Tells an attempt whose commit failed from one that was then made under the same number."""
