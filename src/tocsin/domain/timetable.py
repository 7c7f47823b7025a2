"""The due times of one schedule, their jitter and their exclusions.

No step costs more for a time that is far away, so a year's outage is no more work than a minute's.
"""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from operator import itemgetter

from tocsin.domain.cron import parse_cron
from tocsin.domain.limits import FIRST_TIME, LAST_TIME
from tocsin.domain.schedule import Rules
from tocsin.domain.zones import load_zone

TICK = timedelta(microseconds=1)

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
    __slots__ = ("_anchor", "_edges", "_rules", "_schedule_id", "_spent")

    def __init__(
        self, schedule_id: str, rules: Rules, anchor: datetime, spent: Sequence[Span] = ()
    ) -> None:
        """`anchor` is any time in phase with `every`. Nothing is due within `spent`."""
        self._spent = spent
        self._schedule_id = schedule_id
        self._rules = rules
        self._anchor = anchor
        self._edges: list[int] | None = None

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
        """The last due time whose planned time is not after `moment`."""
        due = self.at_or_before(moment)
        if due is not None and self.planned(due) > moment:
            return self.at_or_before(due - TICK)
        return due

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

    def excluded_until(self, moment: datetime) -> datetime | None:
        """The end of the exclusion that `moment` lies in, if it lies in one."""
        if not self._rules.exclusions:
            return None
        place, edges = self._place(moment)
        return self._midnight(edges[place]) if place % 2 else None

    def next_exclusion(self, now: datetime) -> datetime:
        """When the next exclusion begins, seen from outside one, or else the end of time."""
        place, edges = self._place(now)
        return self._midnight(edges[place]) if place < len(edges) else LAST_TIME

    def _spent_from(self, moment: datetime) -> Span | None:
        """The first spent span that does not end before `moment`."""
        place = bisect_left(self._spent, moment, key=itemgetter(1))
        return self._spent[place] if place < len(self._spent) else None

    def _next(self, moment: datetime) -> datetime | None:
        rules = self._rules
        if rules.cron is not None:
            return _cron_after(rules.cron, rules.time_zone, moment)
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

    def _place(self, moment: datetime) -> tuple[int, list[int]]:
        """The days on which exclusions begin and cease, by turns, and how many have come."""
        if self._edges is None:
            self._edges = []
            for exclusion in sorted(self._rules.exclusions, key=lambda e: e.first_date):
                begins, ceases = (
                    exclusion.first_date.toordinal(),
                    exclusion.last_date.toordinal() + 1,
                )
                if self._edges and begins <= self._edges[-1]:
                    self._edges[-1] = max(self._edges[-1], ceases)
                else:
                    self._edges += [begins, ceases]
        day = moment.astimezone(load_zone(self._rules.time_zone)).toordinal()
        return bisect_right(self._edges, day), self._edges

    def _midnight(self, day: int) -> datetime:
        midnight = datetime.fromordinal(min(day, LAST_TIME.toordinal() + 1))
        return midnight.replace(tzinfo=load_zone(self._rules.time_zone)).astimezone(UTC)


# The schedules of a burst mostly ask the same question.
@lru_cache(maxsize=4096)
def _cron_after(cron: str, zone: str, moment: datetime) -> datetime | None:
    return parse_cron(cron).after(moment, load_zone(zone))


@lru_cache(maxsize=4096)
def _cron_at_or_before(cron: str, zone: str, moment: datetime) -> datetime | None:
    return parse_cron(cron).at_or_before(moment, load_zone(zone))


@lru_cache(maxsize=4096)
def _cron_count(cron: str, zone: str, first: datetime, last: datetime) -> int:
    return parse_cron(cron).count(first, last, load_zone(zone))
