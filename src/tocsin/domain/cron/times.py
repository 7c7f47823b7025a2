"""The times of day at which an expression fires."""

from bisect import bisect_left, bisect_right
from copy import copy
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from croniter import croniter

from tocsin.domain.cron.dates import BACKWARD, FORWARD, Direction

_ANY_DATE = date(2000, 1, 2)


@dataclass(frozen=True, slots=True)
class Times:
    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]

    def first(self, direction: Direction) -> time:
        """The one that is met first on entering a day in this direction."""
        end = 0 if direction == FORWARD else -1
        return time(self.hours[end], self.minutes[end], self.seconds[end])

    def count_through(self, last: time) -> int:
        """How many there are from midnight through `last`."""
        minutes = bisect_left(self.hours, last.hour) * len(self.minutes)
        seconds = 0
        if last.hour in self.hours:
            minutes += bisect_left(self.minutes, last.minute)
            if last.minute in self.minutes:
                seconds = bisect_right(self.seconds, last.second)
        return minutes * len(self.seconds) + seconds

    def seek(self, start: time, direction: Direction) -> time | None:
        """The nearest from `start` on, which may be `start` itself, before the day ends."""
        earliest, latest = self.first(FORWARD), self.first(BACKWARD)
        if start < earliest:
            return earliest if direction == FORWARD else None
        if start > latest:
            return None if direction == FORWARD else latest
        # A croniter keeps its position in itself, so threads cannot share one.
        daily = copy(_daily(self))
        step = daily.get_next if direction == FORWARD else daily.get_prev
        behind = datetime.combine(_ANY_DATE, start) - timedelta(seconds=direction)
        return step(datetime, start_time=behind).time()


@lru_cache(maxsize=1024)
def _daily(times: Times) -> croniter:
    """croniter is given only plain lists: it reads ranges, days and clock changes its own way."""
    fields = ((times.seconds, 60), (times.minutes, 60), (times.hours, 24))
    lists = ("*" if len(values) == size else ",".join(map(str, values)) for values, size in fields)
    return croniter(" ".join(lists) + " * * *", start_time=0, second_at_beginning=True)
