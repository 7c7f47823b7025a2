"""One attempt on its way to an executor, from its commit until its outcome."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.agenda import Start
from tocsin.domain.behavior import Behavior, Secrets
from tocsin.domain.clock_jumps import moved
from tocsin.domain.outcome import AttemptKey, Failed, Outcome, Unsent


class Unsendable(Exception):
    """The run cannot be put to its executor, and no retry would change that."""


class Target(Struct, frozen=True):
    """What the calls of one behavior share."""

    behavior: Behavior
    secrets: Secrets
    lease: timedelta
    allowed_hosts: tuple[str, ...] | None = None
    """None if the admin chose its address."""


@dataclass(slots=True, eq=False, repr=False)
class Call:
    start: Start
    attempt: AttemptKey
    token: str
    target: Target
    _on_end: Callable[["Call", Outcome | None], None]
    lease_end: datetime | None = field(init=False)
    traceparent: str = ""
    encoded: bytes = b""
    """Its request, from when its link has made that."""
    sent: bool = False
    ended: bool = False
    left: bool = False
    """Its executor may have it."""
    abort: Callable[["Call"], object] | None = None
    """Set by whatever carries the call, to tell the executor that it is over."""

    def __post_init__(self) -> None:
        self.lease_end = self.start.execution.lease_end

    @property
    def may_outlast_deadline(self) -> bool:
        deadline = self.start.execution.deadline
        return bool(deadline and self.lease_end and deadline < self.lease_end)

    def move(self, step: timedelta) -> None:
        """The database's clock has stepped."""
        start = self.start
        self.start = replace(
            start, execution=moved(start.execution, step), send_by=start.send_by + step
        )
        self.lease_end = self.lease_end and self.lease_end + step

    def may_send(self, now: datetime) -> bool:
        """Ends it if not."""
        if now > self.start.send_by:
            self.end(Unsent("its replica stalled until it was too late to send"))
        elif self.lease_end is not None and now > self.lease_end:
            self.end(Unsent("its replica stalled for longer than its lease"))
        return not self.ended

    def leave(self, now: datetime) -> bool:
        """The last check. Nothing may be awaited between it and the sending."""
        self.left = self.may_send(now)
        return self.left

    def end(self, outcome: Outcome | None) -> None:
        """The first outcome stands. None means that this replica has nothing to record."""
        if self.ended:
            return
        self.ended = True
        self.abort = None
        self._on_end(self, outcome and self.target.secrets.hidden_in(outcome))

    def stop(self, outcome: Outcome | None) -> None:
        """Ends it from this side."""
        abort = self.abort
        if isinstance(outcome, Failed) and not self.left:
            outcome = Unsent(outcome.message)
        self.end(outcome)
        if abort is not None:
            abort(self)
