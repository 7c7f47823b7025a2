"""Times as a viewer reads them."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.domain.spans import roughly
from tocsin.domain.zones import load_zone

_MOMENT = timedelta(seconds=1)
_MINUTE = timedelta(minutes=1)
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


@dataclass(frozen=True)
class Clock:
    now: datetime
    zone: ZoneInfo

    def in_zone(self, name: str) -> "Clock":
        return Clock(self.now, load_zone(name or "UTC"))

    def local(self, time: Timestamp | datetime) -> datetime:
        moment = time if isinstance(time, datetime) else time.ToDatetime(UTC)
        return moment.astimezone(self.zone)

    def day(self, time: Timestamp | datetime) -> str:
        date, today = self.local(time).date(), self.local(self.now).date()
        if near := _NEAR_DAYS.get((date - today).days):
            return near
        year = "" if date.year == today.year else f" {date.year}"
        return f"{date:%a} {date.day} {date:%b}{year}"

    def time_of_day(self, time: Timestamp | datetime) -> str:
        return f"{self.local(time):%H:%M:%S}".removesuffix(":00")

    def phrase(self, time: Timestamp | datetime) -> str:
        """For the middle of a sentence."""
        return f"{self.day(time)} {self.time_of_day(time)}"

    def short(self, time: Timestamp | datetime) -> str:
        text = self.phrase(time)
        return text[0].upper() + text[1:]

    def exact(self, time: Timestamp | datetime) -> str:
        return f"{self.local(time):%Y-%m-%d %H:%M:%S %Z}"

    def has_passed(self, time: Timestamp) -> bool:
        return time.ToDatetime(UTC) <= self.now - _MOMENT

    def relative(self, time: Timestamp, past: str = "ago") -> str:
        distance = abs(time.ToDatetime(UTC) - self.now)
        if distance < _MOMENT:
            return "now"
        if distance > 2 * _MINUTE:
            distance = round(distance / _MINUTE) * _MINUTE
        return f"{roughly(distance)} {past}" if self.has_passed(time) else f"in {roughly(distance)}"
