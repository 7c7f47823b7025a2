"""Whether a behavior's attempts may start now: the hold, the executor, and the limits."""

import math
import sys
from datetime import datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    from tocsin.domain.holds import Hold

UNLIMITED = sys.maxsize

# A second's starts go out in this many slices, so that a rate limit is never spent in one burst.
_SLICES = 20
# The bound on attempts in flight also bounds arguments of this size, so they never wait for memory.
_SMALL_BYTES = 1024


class WaitCause(StrEnum):
    HOLD = "HOLD"
    UNREACHABLE = "UNREACHABLE"
    CONNECTING = "CONNECTING"
    LIMIT = "LIMIT"
    MEMORY = "MEMORY"
    WORKER = "WORKER"
    LOCK = "LOCK"
    EARLIER_RUN = "EARLIER_RUN"
    UNCONFIRMED_RUN = "UNCONFIRMED_RUN"


# A run that waits for one of these two is woken by its own schedule, and is in no queue.
GATE_CAUSES = frozenset(WaitCause) - {WaitCause.EARLIER_RUN, WaitCause.UNCONFIRMED_RUN}


class Obstacle(Struct, frozen=True):
    cause: WaitCause
    detail: str


_CONCURRENCY = Obstacle(WaitCause.LIMIT, "its behavior is at its max_concurrency")
_RATE = Obstacle(WaitCause.LIMIT, "its behavior is at its max_starts_per_second")
_IN_FLIGHT = Obstacle(WaitCause.LIMIT, "its executor has as many calls as one replica makes")
_BUSY = Obstacle(WaitCause.WORKER, "none of its workers is free")
_MEMORY = Obstacle(
    WaitCause.MEMORY, "its replica has as many large arguments in flight as it holds"
)


class Gate(Struct, frozen=True):
    hold: "Hold | None" = None
    """The one on the schedule at hand."""
    executor: Obstacle | None = None
    """Why its executor cannot be called, if it cannot."""
    concurrency_room: int = UNLIMITED
    rate_room: int = UNLIMITED
    call_room: int = UNLIMITED
    byte_room: int = UNLIMITED
    worker_room: int = UNLIMITED
    worker_id: str = ""
    """Of the worker whose poll has that room, and so gets what starts."""
    lock_taken: bool = False
    """Another schedule's run has the lock of the one at hand, or is ahead of it in the line."""

    def obstacle(self, *, size: int = 0, replacing: int = 0) -> Obstacle | None:
        """What stops a start with `size` bytes of arguments, which ends `replacing` attempts."""
        if self.executor:
            return self.executor
        if self.concurrency_room + replacing <= 0:
            return _CONCURRENCY
        if self.rate_room <= 0:
            return _RATE
        if self.call_room <= 0:
            return _IN_FLIGHT
        if self.worker_room <= 0:
            return _BUSY
        return _MEMORY if self.byte_room <= 0 and counted_bytes(size) else None

    @property
    def room(self) -> int:
        if self.executor:
            return 0
        return max(0, min(self.concurrency_room, self.rate_room, self.call_room))

    def after_start(self, size: int, replacing: int) -> "Gate":
        return replace(
            self,
            concurrency_room=self.concurrency_room - 1 + replacing,
            rate_room=self.rate_room - 1,
            call_room=self.call_room - 1,
            worker_room=self.worker_room - 1,
            byte_room=self.byte_room - counted_bytes(size),
        )


def counted_bytes(size: int) -> int:
    return size if size > _SMALL_BYTES else 0


RecentStarts = tuple[tuple[datetime, int], ...]
"""How many attempts started at which times, oldest first."""


def rate_room(
    rate: float, recent: RecentStarts, now: datetime, round_seconds: float = 0
) -> tuple[int, datetime]:
    """How many attempts may start now, and when more may if that is too few.

    Rounds that take long cannot come often, so each gets a larger slice. Nor is one spent on a
    scrap, which would come free again a second later and take another round, for ever.
    """
    room, reopens = UNLIMITED, now
    windows = _windows(rate, round_seconds)
    worth_a_round = 0.75 * min(allowed for allowed, _ in windows)
    for allowed, window in windows:
        inside = [(time, count) for time, count in recent if time > now - window]
        left = allowed - sum(count for _, count in inside)
        room = min(room, left)
        for time, count in inside if left <= 0 else ():
            if (left := left + count) >= worth_a_round:
                reopens = max(reopens, time + window)
                break
    return room, reopens


def with_starts(rate: float, recent: RecentStarts, now: datetime, starts: int) -> RecentStarts:
    longest = max(window for _, window in _windows(rate))
    return (*(entry for entry in recent if entry[0] > now - longest), (now, starts))


def _windows(rate: float, round_seconds: float = 0) -> list[tuple[int, timedelta]]:
    """No window of the given length may hold more than the given number of starts."""
    slices = max(1, math.floor(1 / max(round_seconds, 1 / _SLICES)))
    whole, one_slice = max(1, math.floor(rate)), math.ceil(rate / slices)
    return [
        (whole, timedelta(seconds=whole / rate)),
        # A little short, or the time that each round takes would eat into the rate.
        (one_slice, timedelta(seconds=0.8 * one_slice / rate)),
    ]
