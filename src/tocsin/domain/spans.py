"""Spans of time as people write them: `10s`, `5m`, `1h30m`, `30d`."""

import re
from datetime import timedelta

from tocsin.domain.errors import Invalid

LONGEST = timedelta(days=36_525)

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,9})?) ?(ms|[smhdw]) ?"


def parse_span(text: str) -> timedelta:
    text = text.strip()
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise Invalid(f"{text!r} is not a span of time: write it like 10s, 5m, 1h30m or 30d")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))
    if seconds > LONGEST.total_seconds():
        raise Invalid(f"{text!r} is longer than the limit of 100 years")
    return timedelta(seconds=seconds)


def format_span(span: timedelta) -> str:
    """The spelling that `parse_span` reads back as the same span."""
    minutes, seconds = divmod(span.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    parts = [f"{n}{unit}" for n, unit in ((span.days, "d"), (hours, "h"), (minutes, "m")) if n]
    if seconds or span.microseconds or not parts:
        parts.append(f"{seconds}.{span.microseconds:06d}".rstrip("0").rstrip(".") + "s")
    return "".join(parts)


def roughly(span: timedelta) -> str:
    """To two units at most."""
    seconds = max(span.total_seconds(), 0)
    if seconds < 1:
        return f"{round(seconds * 1000)}ms"
    step = 1 if seconds < 600 else 60 if seconds < 86_400 else 3600 if seconds < 864_000 else 86_400
    return format_span(timedelta(seconds=round(seconds / step) * step))
