"""How each kind of value is shown in a form, and read back from what was typed."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.domain.errors import Invalid
from tocsin.structs import to_struct
from tocsin.v1.schedule_pb2 import Exclusion


def show_line(text: str) -> str:
    """A browser would drop a line break from an input, and the text would seem to be edited."""
    return re.sub("[\r\n]+", " ", text)


def show_time(time: Timestamp, zone: ZoneInfo) -> str:
    """With its offset, so that it stays the same moment if the zone is edited."""
    return time.ToDatetime(UTC).astimezone(zone).isoformat(" ")


def read_time(text: str, zone: ZoneInfo) -> datetime:
    try:
        time = datetime.fromisoformat(text)
        if time.tzinfo is None:
            time = time.replace(tzinfo=zone)
            if time.utcoffset() != time.replace(fold=1).utcoffset():
                raise Invalid(
                    f"the clocks change at {text} in {zone}: add an offset, as in "
                    f"{time.isoformat(' ')}"
                )
        return time.astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"{text!r} is not a time: write it like 2030-03-01 02:00") from None


def read_count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise Invalid(f"{text!r} is not a whole number from 0 to 999999999")
    return int(text)


def read_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Invalid(f"{text!r} is not a number: write it like 2 or 1.5") from None


def read_arguments(text: str) -> Struct:
    try:
        values = json.loads(text, object_pairs_hook=_without_repeats)
        if not isinstance(values, dict):
            raise Invalid('write a JSON object, such as {"days": 30}')
        return to_struct(values)
    except json.JSONDecodeError as error:
        raise Invalid(f"this is not valid JSON: {error}") from None
    except RecursionError:
        raise Invalid("this is nested too deeply") from None
    except ValueError as error:
        raise Invalid(str(error)) from None


def show_labels(labels: Mapping[str, str]) -> str:
    return "\n".join(show_line(f"{key}={value}") for key, value in sorted(labels.items()))


def read_labels(lines: Iterable[str], stored: Mapping[str, str]) -> dict[str, str]:
    """A line that shows a `stored` label means that label, even with spaces or = in its key."""
    shown = {show_line(f"{key}={value}").strip(): (key, value) for key, value in stored.items()}
    pairs = []
    for line in filter(None, map(str.strip, lines)):
        key, equals, value = line.partition("=")
        if not equals:
            raise Invalid(f"{line!r} is not a label: write it like team=storage")
        pairs.append(shown.get(line, (key.strip(), value.strip())))
    return _without_repeats(pairs)


def show_exclusions(exclusions: Iterable[Exclusion]) -> str:
    return "\n".join(
        dates.first_date
        if dates.last_date in ("", dates.first_date)
        else f"{dates.first_date}..{dates.last_date}"
        for dates in exclusions
    )


def read_exclusions(text: str) -> list[Exclusion]:
    ranges = (line.partition("..") for line in text.splitlines() if line.strip())
    return [Exclusion(first_date=a.strip(), last_date=b.strip()) for a, _, b in ranges]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise Invalid(f"{key!r} is given {times} times: keep one")
    return dict(pairs)
