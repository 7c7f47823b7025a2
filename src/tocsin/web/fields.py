"""What a form adds to the way that values are typed and shown everywhere."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC
from zoneinfo import ZoneInfo

from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.domain.errors import Invalid
from tocsin.v1.schedule_pb2 import Exclusion
from tocsin.wording.values import format_exclusion, format_labels, split_label, without_conflicts


def show_line(text: str) -> str:
    """A browser would drop a line break from an input, and the text would seem to be edited."""
    return re.sub("[\r\n]+", " ", text)


def show_time(time: Timestamp, zone: ZoneInfo) -> str:
    """With its offset, so that it stays the same moment if the zone is edited."""
    return time.ToDatetime(UTC).astimezone(zone).isoformat(" ")


def read_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Invalid(f"{text!r} is not a number: write it like 2 or 1.5") from None


def show_labels(labels: Mapping[str, str]) -> str:
    return "\n".join(map(show_line, format_labels(labels)))


def read_labels(lines: Iterable[str], stored: Mapping[str, str]) -> dict[str, str]:
    """A line that shows a `stored` label means that label, even with spaces or = in its key."""
    shown = {show_line(f"{key}={value}").strip(): (key, value) for key, value in stored.items()}
    pairs = []
    for line in filter(None, map(str.strip, lines)):
        key, value = shown.get(line) or map(str.strip, split_label(line))
        pairs.append((key, value))
    return without_conflicts(pairs)


def show_exclusions(exclusions: Iterable[Exclusion]) -> str:
    return "\n".join(map(format_exclusion, exclusions))
