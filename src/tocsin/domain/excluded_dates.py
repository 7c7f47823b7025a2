"""A set of excluded dates, in a form that is quick to search. A day is a date's ordinal."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date
from typing import Self

from msgspec import Struct

NEVER = date.max.toordinal() + 1


class ExcludedDates(Struct, frozen=True):
    calendar_id: str
    """Empty for a schedule's own exclusions."""
    edges: tuple[int, ...]
    """The days on which exclusions begin and cease, by turns."""
    weekends: bool = False
    unknown_from: int = NEVER
    """From this day on the holidays are not known, so every day may be one."""

    @classmethod
    def of(
        cls,
        ranges: Iterable[tuple[date, date]],
        calendar_id: str = "",
        *,
        weekends: bool = False,
        known_until: date = date.max,
    ) -> Self:
        edges: list[int] = []
        for first, last in sorted(ranges):
            begins, ceases = first.toordinal(), last.toordinal() + 1
            if edges and begins <= edges[-1]:
                edges[-1] = max(edges[-1], ceases)
            else:
                edges += [begins, ceases]
        return cls(calendar_id, tuple(edges), weekends, known_until.toordinal() + 1)

    def ceases(self, day: int) -> int:
        """The day after the range or weekend that `day` lies in, or else `day` itself."""
        if day >= self.unknown_from:
            return NEVER
        place = bisect_right(self.edges, day)
        return self.edges[place] if place % 2 else day + self.weekend_left(day)

    def weekend_left(self, day: int) -> int:
        """How many days of an excluded weekend there are from `day` on."""
        to_monday = (1 - day) % 7
        return to_monday if self.weekends and to_monday <= 2 else 0

    def begins(self, day: int) -> int:
        """The first excluded day after one that is not."""
        place = bisect_right(self.edges, day)
        next_range = self.edges[place] if place < len(self.edges) else NEVER
        saturday = day + (6 - day) % 7 if self.weekends else NEVER
        return min(next_range, saturday, self.unknown_from)

    def cause(self, day: int) -> str:
        """Why it excludes the day, in words."""
        if day >= self.unknown_from:
            return (
                f"calendar {self.calendar_id!r} does not know the holidays of "
                f"{date.fromordinal(day).year}: upgrade the holidays package, and put it again"
            )
        if self.calendar_id:
            return f"the date is excluded by calendar {self.calendar_id!r}"
        return "the date is among the schedule's exclusions"
