"""The database's clock, carried forward between readings. The machine's own date plays no part.

A reading that is far from the carried time means that the database's clock has stepped. Stored
leases and deadlines are still by the time before, so that time goes on until the step is on record.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from tocsin.domain.clock_jumps import SMALLEST_OUTAGE, SMALLEST_STEP

CLOCK_LOCK = int.from_bytes(b"tocsinC")
"""Every transaction that writes shares this lock, and the one that records a step has it alone."""

# Unlike `time.monotonic` on Linux, these go on counting while the machine is suspended.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
# NTP runs a clock up to 0.05% fast or slow, and there is one at each end.
_DRIFT = 0.001


def steady() -> float:
    return time.clock_gettime(_STEADY)


class Clock:
    def __init__(self) -> None:
        # Replies take time, so the database's offset from the steady clock is known only to lie
        # between these two.
        self._least, self._most = 0.0, math.inf
        self._agreed_at = -math.inf
        self._stepped: timedelta | None = None
        self._trips: deque[float] = deque(maxlen=8)
        self.noticed_step = asyncio.Event()
        self.subscribers: list[Callable[[timedelta], None]] = []
        """Each is told the size of a recorded step, to move the times that it holds."""

    @property
    def round_trip(self) -> float:
        """The seconds that the quickest of the last few readings took."""
        return min(self._trips, default=0)

    def now(self) -> datetime:
        return self.time_at(steady())

    def time_at(self, steady_time: float) -> datetime:
        return datetime.fromtimestamp(steady_time + self._least, UTC)

    def seconds_until(self, moment: datetime) -> float:
        return moment.timestamp() - steady() - self._least

    def correct(self, reading: datetime, asked_at: float) -> timedelta:
        """Moves no further than the reading demands, so that a slow reply does no harm.

        If the reading shows a step, this returns its size and does not move.
        """
        least, most = _offsets(reading, asked_at)
        self._trips.append(most - least)
        tolerance = SMALLEST_STEP.total_seconds() + _DRIFT * abs(asked_at - self._agreed_at)
        if least > self._most + tolerance or most < self._least - tolerance:
            self.noticed_step.set()
            return timedelta(seconds=least - self._least)
        self._least = min(max(self._least, least), most)
        self._most = min(max(self._most, least), most)
        self._agreed_at = asked_at
        return timedelta(0)

    def follow(
        self, stepped: timedelta, latest_time: datetime, reading: datetime, asked_at: float
    ) -> None:
        """Takes over what is on record: the sum of all steps, and the latest time seen."""
        if stepped == self._stepped and self.now() > latest_time - SMALLEST_STEP:
            return
        step = timedelta(0) if self._stepped is None else stepped - self._stepped
        self._stepped = stepped
        self._least += step.total_seconds()
        self._most += step.total_seconds()
        if -SMALLEST_STEP < reading - latest_time < SMALLEST_OUTAGE:
            # Others vouch for the reading, so a machine that was paused reports no step.
            self._least, self._most = _offsets(reading, asked_at)
        elif self.now() < latest_time:
            self._least = self._most = latest_time.timestamp() - steady()
        if step:
            self.noticed_step.set()
            for subscriber in self.subscribers:
                subscriber(step)


def _offsets(reading: datetime, asked_at: float) -> tuple[float, float]:
    return reading.timestamp() - steady(), reading.timestamp() - asked_at
