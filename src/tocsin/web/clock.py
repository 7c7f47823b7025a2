"""Times as a viewer reads them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.domain.zones import load_zone
from tocsin.web.wording import roughly

_NEAR_DAYS = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}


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

    def short(self, time: Timestamp | datetime) -> str:
        return f"{self.day(time)} {self.time_of_day(time)}"

    def exact(self, time: Timestamp | datetime) -> str:
        return f"{self.local(time):%Y-%m-%d %H:%M:%S %Z}"

    def relative(self, time: Timestamp) -> str:
        ahead = time.ToDatetime(UTC) - self.now
        if abs(ahead.total_seconds()) < 1:
            return "now"
        return f"in {roughly(ahead)}" if ahead.days >= 0 else f"{roughly(-ahead)} ago"
