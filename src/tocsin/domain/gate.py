"""Whether a behavior's attempts may start now: the hold, the executor, and the limits."""

import math
import sys
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.agenda import WaitCause

UNLIMITED = sys.maxsize

# A second's starts go out in this many slices, so that a rate limit is never spent in one burst.
_SLICES = 20


class Obstacle(Struct, frozen=True):
    cause: WaitCause
    detail: str


_HELD = Obstacle(WaitCause.HOLD, "dispatch is held")
_CONCURRENCY = Obstacle(WaitCause.LIMIT, "its behavior is at its max_concurrency")
_RATE = Obstacle(WaitCause.LIMIT, "its behavior is at its max_starts_per_second")
_IN_FLIGHT = Obstacle(WaitCause.LIMIT, "its executor has as many calls as one replica makes")


class Gate(Struct, frozen=True):
    held: bool = False
    executor: Obstacle | None = None
    """Why its executor cannot be called, if it cannot."""
    concurrency_room: int = UNLIMITED
    rate_room: int = UNLIMITED
    call_room: int = UNLIMITED

    def obstacle(self, *, manual: bool, replacing: int = 0) -> Obstacle | None:
        """What stops one more start, given that it would end `replacing` running attempts."""
        if self.held and not manual:
            return _HELD
        if self.executor:
            return self.executor
        if self.concurrency_room + replacing <= 0:
            return _CONCURRENCY
        if self.rate_room <= 0:
            return _RATE
        return _IN_FLIGHT if self.call_room <= 0 else None

    @property
    def room(self) -> int:
        if self.executor:
            return 0
        return max(0, min(self.concurrency_room, self.rate_room, self.call_room))

    def after(self, starts: int, replacing: int = 0) -> "Gate":
        return replace(
            self,
            concurrency_room=self.concurrency_room - starts + replacing,
            rate_room=self.rate_room - starts,
            call_room=self.call_room - starts,
        )


RecentStarts = tuple[tuple[datetime, int], ...]
"""How many attempts started at which times, oldest first."""


def rate_room(rate: float, recent: RecentStarts, now: datetime) -> tuple[int, datetime]:
    """How many attempts may start now, and when more may if that is too few."""
    room, reopens = UNLIMITED, now
    for allowed, window in _windows(rate):
        inside = [(time, count) for time, count in recent if time > now - window]
        left = allowed - sum(count for _, count in inside)
        room = min(room, left)
        if left <= 0:
            reopens = max(reopens, inside[0][0] + window)
    return room, reopens


def with_starts(rate: float, recent: RecentStarts, now: datetime, starts: int) -> RecentStarts:
    longest = max(window for _, window in _windows(rate))
    return (*(entry for entry in recent if entry[0] > now - longest), (now, starts))


def _windows(rate: float) -> list[tuple[int, timedelta]]:
    """No window of the given length may hold more than the given number of starts."""
    whole, one_slice = max(1, math.floor(rate)), math.ceil(rate / _SLICES)
    return [
        (whole, timedelta(seconds=whole / rate)),
        # A little short, or the time that each round takes would eat into the rate.
        (one_slice, timedelta(seconds=0.8 * one_slice / rate)),
    ]
