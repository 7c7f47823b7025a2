"""The dates on which an expression fires."""

from bisect import bisect_left, bisect_right
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

Direction = Literal[1, -1]
FORWARD: Direction = 1
BACKWARD: Direction = -1

ALL_YEARS = range(1900, 9001)
# Any run of this many years holds every calendar: each first weekday, in a leap year and not.
CALENDAR_CYCLE = 40
LAST = -1

_SUNDAY, _SATURDAY = 0, 6


class MonthDay(NamedTuple):
    """A day of the month. Negative numbers count back from its end: `LAST` is the last day."""

    number: int
    nearest_weekday: bool = False

    def within(self, first_weekday: int, length: int) -> int:
        day = self.number if self.number > 0 else length + 1 + self.number
        if self.nearest_weekday:
            weekday = (first_weekday + day - 1) % 7
            if weekday == _SATURDAY:
                return day - 1 if day > 1 else day + 2
            if weekday == _SUNDAY:
                return day + 1 if day < length else day - 2
        return day


class Weekday(NamedTuple):
    """A day of the week, with Sunday as 0: each one in a month, or the `nth`, or the `LAST`."""

    number: int
    nth: int = 0

    def within(self, first_weekday: int, length: int) -> Sequence[int]:
        days = range(1 + (self.number - first_weekday) % 7, length + 1, 7)
        if self.nth == LAST:
            return days[-1:]
        return days[self.nth - 1 : self.nth] if self.nth else days


@dataclass(frozen=True, slots=True)
class Dates:
    """A day field with no entries allows every day."""

    month_days: tuple[MonthDay, ...]
    weekdays: tuple[Weekday, ...]
    either_day: bool
    months: tuple[int, ...]
    years: Sequence[int]

    def seek(self, start: date, direction: Direction) -> date | None:
        """The nearest date from `start` on, which may be `start` itself."""
        return self._seek(start, direction, _onward(self.years, start.year, direction))

    def count(self, first: date, last: date) -> int:
        """How many there are from `first` through `last`."""
        total = 0
        for year in _onward(self.years, first.year, FORWARD)[: last.year - first.year + 1]:
            for month in self.months:
                if (first.year, first.month) <= (year, month) <= (last.year, last.month):
                    weekday, length = monthrange(year, month)
                    days = self._days((weekday + 1) % 7, length)
                    before = date(year, month, 1).toordinal() - 1
                    total += bisect_right(days, last.toordinal() - before)
                    total -= bisect_left(days, first.toordinal() - before)
        return total

    def exist(self) -> bool:
        years = self.years[: CALENDAR_CYCLE + 1] if self.years is ALL_YEARS else self.years
        return self._seek(date.min, FORWARD, years) is not None

    def _seek(self, start: date, direction: Direction, years: Sequence[int]) -> date | None:
        # Months come in only 28 shapes, so a search for a rare date works out few of them.
        days_by_shape: dict[tuple[int, int], Sequence[int]] = {}
        for year in years:
            months: Sequence[int] = self.months[::direction]
            if year == start.year:
                months = _onward(self.months, start.month, direction)
            for month in months:
                shape = monthrange(year, month)
                if (days := days_by_shape.get(shape)) is None:
                    days = days_by_shape[shape] = self._days((shape[0] + 1) % 7, shape[1])
                if year == start.year and month == start.month:
                    if days := _onward(days, start.day, direction):
                        return date(year, month, days[0])
                elif days:
                    return date(year, month, days[::direction][0])
        return None

    def _days(self, first_weekday: int, length: int) -> Sequence[int]:
        if not self.month_days and not self.weekdays:
            return range(1, length + 1)
        by_month = {
            day.within(first_weekday, length) for day in self.month_days if day.number <= length
        }
        by_week = {day for rule in self.weekdays for day in rule.within(first_weekday, length)}
        if self.month_days and self.weekdays and not self.either_day:
            return sorted(by_month & by_week)
        return sorted(by_month | by_week)


def _onward(ascending: Sequence[int], start: int, direction: Direction) -> Sequence[int]:
    if direction == FORWARD:
        return ascending[bisect_left(ascending, start) :]
    return ascending[: bisect_right(ascending, start)][::-1]
