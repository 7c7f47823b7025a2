"""The database's clock, carried forward between readings. The machine's own date plays no part."""

import time
from datetime import UTC, datetime

# Unlike `time.monotonic` on Linux, these go on counting while the machine is suspended.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def steady() -> float:
    return time.clock_gettime(_STEADY)


class Clock:
    def __init__(self) -> None:
        self._offset = 0.0

    def now(self) -> datetime:
        return datetime.fromtimestamp(steady() + self._offset, UTC)

    def seconds_until(self, moment: datetime) -> float:
        return moment.timestamp() - steady() - self._offset

    def correct(self, reading: datetime, asked_at: float) -> None:
        """Moves no further than the reading demands, so that a slow reply does no harm."""
        earliest, latest = reading.timestamp() - steady(), reading.timestamp() - asked_at
        self._offset = min(max(self._offset, earliest), latest)
