"""Turns an expression's wall-clock times into instants, by Debian's rules for clock changes."""

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from tocsin.domain.cron.dates import (
    ALL_YEARS,
    BACKWARD,
    CALENDAR_CYCLE,
    FORWARD,
    Dates,
    Direction,
)
from tocsin.domain.cron.times import Times

_SECOND = timedelta(seconds=1)
_DAY = timedelta(days=1)
_DAWN = datetime(ALL_YEARS[1], 1, 1, tzinfo=UTC)
_DUSK = datetime(ALL_YEARS[-1], 1, 1, tzinfo=UTC) - _SECOND
# From here on, each zone changes its clocks by one yearly rule, or not at all.
_SETTLED = datetime(2100, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Cron:
    """A parsed expression. `text` is its spelling in capitals, with single spaces."""

    text: str
    times: Times = field(compare=False, repr=False)
    dates: Dates = field(compare=False, repr=False)
    follows_real_time: bool = field(compare=False, repr=False)

    @property
    def meaning(self) -> object:
        """Equal for two spellings of the same times."""
        return self.times, self.dates, self.follows_real_time

    def after(self, time: datetime, zone: ZoneInfo) -> datetime | None:
        """The first due time strictly after `time`, in UTC, or None if none is left."""
        if time >= _DUSK:
            return None
        return _seek(self, zone, max(_whole_second(time) + _SECOND, _DAWN), FORWARD)

    def at_or_before(self, time: datetime, zone: ZoneInfo) -> datetime | None:
        """The latest due time that is not after `time`, in UTC, or None if none has come."""
        if time < _DAWN:
            return None
        return _seek(self, zone, _whole_second(min(time, _DUSK)), BACKWARD)

    def count(self, first: datetime, last: datetime, zone: ZoneInfo) -> int:
        """How many due times there are from `first` through `last`, which are both due times.

        They are counted on the wall clock, for each stretch in which the zone keeps one offset.
        """
        first, last = _whole_second(first), _whole_second(last)
        years = range(first.year, last.year + 1)
        changes = [c for year in years for c in _clock_changes(zone, year) if first < c <= last]
        shown = _wall if self.follows_real_time else _furthest_wall
        return sum(
            # The times of a gap all fall on the instant that ends it.
            (start == first or self.at_or_before(start, zone) == start)
            + _count_walls(self, shown(start, zone), shown(end - _SECOND, zone))
            for start, end in pairwise([first, *changes, last + _SECOND])
        )


def _count_walls(cron: Cron, after: datetime, last: datetime) -> int:
    def by(wall: datetime) -> int:
        day = wall.date()
        return cron.dates.count(day, day) * cron.times.count_through(wall.time())

    whole_days = cron.dates.count(after.date(), last.date() - _DAY)
    return whole_days * cron.times.count_through(datetime.max.time()) + by(last) - by(after)


def _whole_second(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(microsecond=0)


def _seek(cron: Cron, zone: ZoneInfo, start: datetime, direction: Direction) -> datetime | None:
    """The nearest due time from `start` on, which may be `start` itself."""
    seek = _seek_real_time if cron.follows_real_time else _seek_fixed_time
    due = seek(cron, zone, start, direction)
    return due if due and _DAWN <= due <= _DUSK else None


def _seek_fixed_time(
    cron: Cron, zone: ZoneInfo, start: datetime, direction: Direction
) -> datetime | None:
    """Each wall-clock time is due when the clock first reaches or passes it."""
    if direction == FORWARD:
        wall = _seek_wall(cron, _furthest_wall(start - _SECOND, zone) + _SECOND, direction)
    else:
        wall = _seek_wall(cron, _furthest_wall(start, zone), direction)
    if wall is None:
        return None
    first, second = _instants(wall, zone)
    return _clock_change(second, first, zone) if second < first else first


def _seek_real_time(
    cron: Cron, zone: ZoneInfo, start: datetime, direction: Direction
) -> datetime | None:
    """Each instant is due at which the clock shows one of the times."""
    search_began = start
    while True:
        here = _wall(start, zone)
        wall = _seek_wall(cron, here, direction)

        first, second = _instants(here, zone)
        if first < second and start == (first if direction == FORWARD else second):
            # A fold lies ahead, and past it the clock shows again times that are behind us.
            change = _clock_change(first, second, zone)
            if wall is None or (start + (wall - here) < change) != (start < change):
                start = _just_past(change, direction)
                continue
        if wall is None:
            return None

        first, second = _instants(wall, zone)
        if first <= second:
            if direction == FORWARD:
                return first if first >= start else second
            return second if second <= start else first
        start = _just_past(_clock_change(second, first, zone), direction)

        # Some times are in a gap every year, such as `* 2 * MAR SUN#2` in New York. Once that has
        # held in every calendar under the zone's last rule, it holds in all years under that rule.
        early, late = sorted((search_began, start))
        if cron.dates.years is ALL_YEARS and late.year - max(early, _SETTLED).year > CALENDAR_CYCLE:
            if direction == FORWARD:
                return None
            start = search_began = _SETTLED


def _seek_wall(cron: Cron, start: datetime, direction: Direction) -> datetime | None:
    today = start.date()
    day = cron.dates.seek(today, direction)
    if day == today:
        if (time := cron.times.seek(start.time(), direction)) is not None:
            return datetime.combine(today, time)
        day = cron.dates.seek(today + timedelta(days=direction), direction)
    return datetime.combine(day, cron.times.first(direction)) if day else None


def _wall(instant: datetime, zone: ZoneInfo) -> datetime:
    return instant.astimezone(zone).replace(tzinfo=None, fold=0)


def _furthest_wall(instant: datetime, zone: ZoneInfo) -> datetime:
    """The latest time that the clock has shown so far: it is ahead of one that was put back."""
    wall = _wall(instant, zone)
    first, _ = _instants(wall, zone)
    if first == instant:
        return wall
    return _wall(_clock_change(first, instant, zone) - _SECOND, zone)


def _instants(wall: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """`wall` by the offsets before and after a clock change.

    The two are equal on ordinary days, in order in a fold, and in reverse order in a gap.
    """
    local = wall.replace(tzinfo=zone)
    return local.astimezone(UTC), local.replace(fold=1).astimezone(UTC)


def _clock_change(before: datetime, after: datetime, zone: ZoneInfo) -> datetime:
    """The first instant with the offset that `after` has."""
    offset = after.astimezone(zone).utcoffset()

    def has_changed(seconds: int) -> bool:
        return (before + seconds * _SECOND).astimezone(zone).utcoffset() == offset

    return before + bisect_left(range((after - before) // _SECOND), True, key=has_changed) * _SECOND


@lru_cache(maxsize=1024)
def _clock_changes(zone: ZoneInfo, year: int) -> list[datetime]:
    """No zone has changed its clocks twice in a day."""
    start, end = (datetime(y, 1, 1, tzinfo=UTC) - _SECOND for y in (year, year + 1))
    return [
        _clock_change(before, after, zone)
        for before, after in pairwise(start + n * _DAY for n in range((end - start).days + 1))
        if before.astimezone(zone).utcoffset() != after.astimezone(zone).utcoffset()
    ]


def _just_past(change: datetime, direction: Direction) -> datetime:
    return change if direction == FORWARD else change - _SECOND
