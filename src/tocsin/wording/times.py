"""Times for people. One that is shown in full always has its zone, and can be typed back in."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.domain.spans import roughly
from tocsin.domain.zones import load_zone
from tocsin.v1.schedule_pb2 import Schedule

Moment = datetime | Timestamp
Zone = tzinfo | None
"""None is this machine's zone."""


def zone_of(schedule: Schedule) -> ZoneInfo:
    return load_zone(schedule.time_zone or "UTC")


def utc(moment: Moment) -> datetime:
    return moment.ToDatetime(UTC) if isinstance(moment, Timestamp) else moment


def stamp(moment: Moment, zone: Zone = None) -> str:
    """`2026-03-01 02:00:00 CET`"""
    return f"{utc(moment).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def between(first: Moment, last: Moment, zone: Zone = None) -> str:
    """`2026-03-01 02:00:00 to 05:00:00 CET`, saying once what both ends share."""
    start, end = stamp(first, zone).split(), stamp(last, zone).split()
    same_day, same_zone = start[0] == end[0], start[-1] == end[-1]
    return " ".join([*(start[:-1] if same_zone else start), "to", *(end[1:] if same_day else end)])


def dated(moment: Moment, zone: Zone = None) -> str:
    """`Sun 2026-03-01 02:00:00 CET`"""
    return f"{utc(moment).astimezone(zone):%a} {stamp(moment, zone)}"


def when(moment: Moment, zone: Zone = None) -> str:
    """`Sun 2026-03-01 02:00:00 CET (in 3h10m)`, with the reader's own clock if that differs."""
    there, here = utc(moment).astimezone(zone), utc(moment).astimezone()
    day = "" if here.date() == there.date() else f"{here:%a} "
    local = "" if here.utcoffset() == there.utcoffset() else f", {day}{here:%H:%M %Z}"
    return f"{dated(moment, zone)} ({relative(moment)}{local})"


def relative(moment: Moment, now: datetime | None = None, past: str = "ago") -> str:
    """`in 3h10m`, `5s ago`"""
    ahead = utc(moment) - (now or datetime.now(UTC))
    if abs(ahead) < timedelta(seconds=1):
        return "now"
    return f"in {roughly(ahead)}" if ahead > timedelta() else f"{roughly(-ahead)} {past}"
