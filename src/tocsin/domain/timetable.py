"""The due times of one schedule, their jitter, their exclusions and their moves.

No step costs more for a time that is far away, so a year's outage is no more work than a minute's.
"""

import hashlib
import itertools
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from operator import itemgetter

from tocsin.domain.cron import parse_cron
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.limits import FIRST_TIME, LAST_TIME, TICK
from tocsin.domain.schedule import Exclusion, OnExcluded, RunSpec
from tocsin.domain.zones import load_zone

_DAY = timedelta(days=1)

Span = tuple[datetime, datetime]
"""Its first and its last moment."""


def merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with no two that overlap."""
    result: list[Span] = []
    for first, last in sorted(spans):
        if result and first <= result[-1][1]:
            result[-1] = result[-1][0], max(result[-1][1], last)
        else:
            result.append((first, last))
    return tuple(result)


class Timetable:
    __slots__ = ("_anchor", "_calendars", "_excluded", "_rules", "_schedule_id", "_spent")

    def __init__(
        self, schedule_id: str, spec: RunSpec, anchor: datetime, spent: Sequence[Span] = ()
    ) -> None:
        """`anchor` is any time in phase with `every`. Nothing is due within `spent`."""
        self._spent = spent
        self._schedule_id = schedule_id
        self._rules = spec.rules
        self._calendars = spec.calendar_dates
        self._anchor = anchor
        self._excluded: tuple[ExcludedDates, ...] | None = None

    def first(self, now: datetime) -> datetime | None:
        """The first due time of a schedule that is planned from now."""
        return self.after(now - TICK if now == self._rules.start_time else now)

    def after(self, moment: datetime) -> datetime | None:
        rules = self._rules
        if rules.start_time and moment < rules.start_time:
            moment = rules.start_time - TICK
        due = self._next(moment)
        while due and self._spent and (span := self._spent_from(due)) and span[0] <= due:
            due = self._next(span[1])
        if due is None or due >= LAST_TIME or (rules.end_time and due > rules.end_time):
            return None
        return due

    def at_or_before(self, moment: datetime) -> datetime | None:
        rules = self._rules
        due = self._latest(min(moment, rules.end_time or moment))
        while due and self._spent and (span := self._spent_from(due)) and span[0] <= due:
            due = self._latest(span[0] - TICK)
        return None if due is None or (rules.start_time and due < rules.start_time) else due

    def latest_planned_by(self, moment: datetime) -> datetime | None:
        """The last due time whose planned time, with any move, is not after `moment`."""
        if (due := self.at_or_before(moment)) is None:
            return None
        planned = self.planned(due)
        late = (self.start_time(due, planned) or planned) > moment
        return self.at_or_before(due - TICK) if late else due

    def unbroken_until(self, first: datetime, last: datetime) -> datetime:
        """The latest due time from `first` through `last` that has no spent time before it."""
        span = self._spent_from(first)
        return (self.at_or_before(span[0]) or first) if span and first < span[0] <= last else last

    def count(self, first: datetime, last: datetime) -> int:
        """How many times the timing names from the due time `first` through the due time `last`."""
        rules = self._rules
        if rules.cron is not None:
            return _cron_count(rules.cron, rules.time_zone, first, last)
        return (last - first) // rules.every + 1 if rules.every else 1

    def period(self, now: datetime) -> timedelta | None:
        """The gap between the due times on either side of now."""
        before, after = self._latest(now), self._next(now)
        return after - before if before and after else None

    def planned(self, due: datetime) -> datetime:
        """The due time plus its jitter, which comes from identity and not from chance."""
        rules = self._rules
        if not rules.jitter:
            return due
        room = rules.jitter
        for bound in (self._next(due), rules.end_time):
            if bound is not None:
                room = min(room, bound - due)
        identity = f"{self._schedule_id} {(due - FIRST_TIME) // TICK}".encode()
        draw = int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest())
        return due + TICK * (max(0, room // TICK) * draw >> 64)

    def is_excluded(self, moment: datetime) -> bool:
        return self.excluded_until(moment, horizon=moment) is not None

    def excluded_until(self, moment: datetime, horizon: datetime = LAST_TIME) -> datetime | None:
        """The end of the excluded dates that `moment` lies in, if it lies in any.

        Thousands of ranges may adjoin, so it may stop at any end of one that is past `horizon`.
        """
        if not (self._rules.exclusions or self._calendars):
            return None
        first = day = self._day(moment)
        last = max(first, self._day(horizon))
        while day <= last and (later := max(it.ceases(day) for it in self._all_excluded())) > day:
            day = later
        return self._midnight(day) if day > first else None

    def next_exclusion(self, now: datetime) -> datetime:
        """When the next exclusion begins, seen from outside one, or else the end of time."""
        day = self._day(now)
        return self._midnight(min(dates.begins(day) for dates in self._all_excluded()))

    def why_excluded(self, *moments: datetime) -> str:
        """Of the first of these that is excluded."""
        return next(
            dates.cause(day)
            for day in map(self._day, moments)
            for dates in sorted(self._all_excluded(), key=lambda dates: dates.unknown_from)
            if dates.ceases(day) > day
        )

    def on_excluded_weekend(self, moment: datetime) -> bool:
        return any(dates.weekend_left(self._day(moment)) for dates in self._calendars)

    def holidays_unknown(self, moment: datetime) -> bool:
        return any(dates.unknown_from <= self._day(moment) for dates in self._calendars)

    def start_time(self, due: datetime, planned: datetime) -> datetime | None:
        """When a run that is planned for then may start, or None if excluded dates drop it.

        A run never moves back, so a date that is allowed again fires nothing.
        """
        moved = self.moved_due(due, planned)
        jitter = planned - moved
        while self.is_excluded(moved) or self.is_excluded(planned):
            if self._rules.on_excluded is not OnExcluded.NEXT_DAY:
                return None
            following = self._next(due) or LAST_TIME
            until = self.excluded_until(moved, following) or self.excluded_until(planned, following)
            moved = self._days_later(
                due, round((moved - due) / _DAY) + max(1, ((until or planned) - planned) // _DAY)
            )
            planned = moved + jitter
            end_time = self._rules.end_time or LAST_TIME
            if planned >= following or planned > end_time:
                return None
        return planned

    def moved_due(self, due: datetime, planned: datetime) -> datetime:
        """The due time, on the date to which a run that is planned for then has been moved."""
        if self._rules.on_excluded is not OnExcluded.NEXT_DAY:
            return due
        return self._days_later(due, round((planned - self.planned(due)) / _DAY))

    def next_daily_chance(self, due: datetime, now: datetime) -> datetime:
        """The first time after now to which its run would move, if that date were allowed."""
        jitter = self.planned(due) - due
        days = itertools.count(max(1, (now - jitter - due) // _DAY))
        return next(time for day in days if (time := self._days_later(due, day) + jitter) > now)

    def _spent_from(self, moment: datetime) -> Span | None:
        """The first spent span that does not end before `moment`."""
        place = bisect_left(self._spent, moment, key=itemgetter(1))
        return self._spent[place] if place < len(self._spent) else None

    def _next(self, moment: datetime) -> datetime | None:
        rules = self._rules
        if rules.cron is not None:
            return cron_after(rules.cron, rules.time_zone, moment)
        if rules.every is not None:
            return moment + rules.every - (moment - self._anchor) % rules.every
        return rules.at if rules.at and rules.at > moment else None

    def _latest(self, moment: datetime) -> datetime | None:
        rules = self._rules
        if rules.cron is not None:
            return _cron_at_or_before(rules.cron, rules.time_zone, moment)
        if rules.every is not None:
            return moment - (moment - self._anchor) % rules.every
        return rules.at if rules.at and rules.at <= moment else None

    def _all_excluded(self) -> tuple[ExcludedDates, ...]:
        if self._excluded is None:
            self._excluded = _own_dates(self._rules.exclusions), *self._calendars
        return self._excluded

    def _day(self, moment: datetime) -> int:
        return moment.astimezone(load_zone(self._rules.time_zone)).toordinal()

    def _days_later(self, due: datetime, days: int) -> datetime:
        """At the same wall time."""
        if days <= 0:
            return due
        return (due.astimezone(load_zone(self._rules.time_zone)) + days * _DAY).astimezone(UTC)

    def _midnight(self, day: int) -> datetime:
        midnight = datetime.fromordinal(min(day, LAST_TIME.toordinal() + 1))
        return midnight.replace(tzinfo=load_zone(self._rules.time_zone)).astimezone(UTC)


@lru_cache(maxsize=64)
def _own_dates(exclusions: tuple[Exclusion, ...]) -> ExcludedDates:
    return ExcludedDates.of((it.first_date, it.last_date) for it in exclusions)


# The schedules of a burst mostly ask the same question.
@lru_cache(maxsize=4096)
def cron_after(cron: str, zone: str, moment: datetime) -> datetime | None:
    return parse_cron(cron).after(moment, load_zone(zone))


@lru_cache(maxsize=4096)
def _cron_at_or_before(cron: str, zone: str, moment: datetime) -> datetime | None:
    return parse_cron(cron).at_or_before(moment, load_zone(zone))


@lru_cache(maxsize=4096)
def _cron_count(cron: str, zone: str, first: datetime, last: datetime) -> int:
    return parse_cron(cron).count(first, last, load_zone(zone))
