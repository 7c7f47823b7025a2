"""When an alert sends what it has found, and when it looks for what no event tells of.

A time that lies further ahead than it could have been set is from before a step of the clock, and
counts as having come.
"""

from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain.notification import AlertCondition

_SECOND = timedelta(seconds=1)
# News that keeps coming at shorter gaps than this is taken for one outage.
_LONGEST_GAP = timedelta(seconds=5)
_LONGEST_EXTENSION = timedelta(seconds=40)
_LONGEST_WAIT_FOR_PEERS = timedelta(hours=1)


class Group(Struct, frozen=True):
    """The news of one condition that has not been sent."""

    first_time: datetime
    send_time: datetime


class Timers(Struct):
    groups: dict[AlertCondition, Group] = {}
    scans: dict[AlertCondition, datetime] = {}
    """A condition that is missing is looked for at once."""

    def note_news(self, condition: AlertCondition, group_for: timedelta, now: datetime) -> None:
        """An outage that takes a while to record keeps its group open, within a bound."""
        group = self.groups.get(condition)
        first = group.first_time if group else now
        end = first + group_for
        extended = min(now + min(group_for, _LONGEST_GAP), end + _LONGEST_EXTENSION)
        self.groups[condition] = Group(first, max(end, extended))

    def postpone(self, condition: AlertCondition, group_for: timedelta, now: datetime) -> None:
        pause = max(_SECOND, min(group_for, _LONGEST_GAP))
        self.groups[condition] = Group(self.groups[condition].first_time, now + pause)

    def groups_due(self, now: datetime) -> list[AlertCondition]:
        """A recovery comes after the trouble that it ends."""
        return [
            condition
            for condition in AlertCondition
            if (group := self.groups.get(condition))
            and not group.first_time <= now < group.send_time
        ]

    def scan_due(self, condition: AlertCondition, span: timedelta, now: datetime) -> bool:
        return not now < self.scans.get(condition, now) <= now + span

    @property
    def next_time(self) -> datetime | None:
        times = [*self.scans.values(), *(group.send_time for group in self.groups.values())]
        return min(times, default=None)


def next_scan(
    span: timedelta,
    repeat_every: timedelta,
    time_left: timedelta | None,
    now: datetime,
    *,
    any_overdue: bool,
    any_news: bool,
) -> datetime:
    """Nothing becomes overdue within `time_left`, so at rest scans are rare."""
    pause = time_left or span
    if any_overdue:
        pause = min(pause, repeat_every / 10)
    least = _SECOND if any_news else max(_SECOND, min(span, repeat_every) / 1000)
    return now + min(span, max(least, pause))


def peers_awaited_until(group: Group, group_for: timedelta, peers: int) -> datetime:
    """How long recoveries wait for the other schedules that were reported along with them.

    The wait grows with the number of messages that it may save.
    """
    return group.first_time + min(group_for * peers, _LONGEST_WAIT_FOR_PEERS)
