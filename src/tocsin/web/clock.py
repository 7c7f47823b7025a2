"""Times as a viewer reads them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tocsin.domain.zones import load_zone
from tocsin.wording.times import Moment, relative, stamp, utc

_MINUTE = timedelta(minutes=1)
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


@dataclass(frozen=True)
class ViewerClock:
    now: datetime
    zone: ZoneInfo

    def in_zone(self, name: str) -> "ViewerClock":
        return ViewerClock(self.now, load_zone(name or "UTC"))

    def local(self, time: Moment) -> datetime:
        return utc(time).astimezone(self.zone)

    def day(self, time: Moment) -> str:
        date, today = self.local(time).date(), self.local(self.now).date()
        if near := _NEAR_DAYS.get((date - today).days):
            return near
        year = "" if date.year == today.year else f" {date.year}"
        return f"{date:%a} {date.day} {date:%b}{year}"

    def time_of_day(self, time: Moment) -> str:
        return f"{self.local(time):%H:%M:%S}".removesuffix(":00")

    def phrase(self, time: Moment) -> str:
        """For the middle of a sentence."""
        return f"{self.day(time)} {self.time_of_day(time)}"

    def short(self, time: Moment) -> str:
        text = self.phrase(time)
        return text[0].upper() + text[1:]

    def exact(self, time: Moment) -> str:
        return stamp(time, self.zone)

    def has_passed(self, time: Moment) -> bool:
        return utc(time) <= self.now - timedelta(seconds=1)

    def relative(self, time: Moment, past: str = "ago") -> str:
        """To the minute once it is a few away, so that a live page does not keep changing."""
        ahead = utc(time) - self.now
        if abs(ahead) > 2 * _MINUTE:
            ahead = round(ahead / _MINUTE) * _MINUTE
        return relative(utc(time), utc(time) - ahead, past)
