"""Counts, spans, labels, exclusions and arguments, as they are typed and as they are shown."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from google.protobuf.duration_pb2 import Duration
from google.protobuf.struct_pb2 import Struct

from tocsin.domain.errors import Invalid
from tocsin.domain.spans import format_span, parse_span
from tocsin.structs import from_struct, to_struct
from tocsin.v1.schedule_pb2 import Exclusion

_T = TypeVar("_T")

_UNIT_WORD = re.compile(r"(?<![a-z])(sec(ond)?|min(ute)?|hour|hr|day|week)s?(?![a-z])", re.I)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Puts the name of a flag or a field before a refusal of its value."""
    try:
        yield
    except Invalid as error:
        raise error.within(name) from None


def parse_count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text.strip()):
        raise Invalid(f"{text!r} is not a whole number from 0 to 999999999")
    return int(text)


def parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Invalid(f"{text!r} is not a number: write it like 2 or 1.5") from None


def counted(number: int, noun: str = "", *, more: bool = False) -> str:
    """`1 run`, `1,200 runs`, or with `more`, `200+ runs`."""
    plural = "s" if noun and (more or number != 1) else ""
    return f"{number:,}{'+' if more else ''} {noun}{plural}".strip()


def parse_typed_span(text: str) -> timedelta:
    """Like `parse_span`, but units may be spelled out: `2 hours`, `1 day 30 min`."""
    return parse_span(_UNIT_WORD.sub(lambda unit: unit[0][0].lower(), text))


def format_duration(duration: Duration) -> str:
    return format_span(duration.ToTimedelta())


def split_label(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise Invalid(f"{text!r} has no name and value: write it like team=ops")
    return key, value


def parse_labels(texts: Iterable[str]) -> dict[str, str]:
    return without_conflicts([split_label(text) for text in texts])


def format_labels(labels: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in sorted(labels.items())]


def parse_exclusion(text: str) -> Exclusion:
    """`2026-12-24`, or `2026-12-24..2026-12-26`. The API checks the dates."""
    first, _, last = map(str.strip, text.partition(".."))
    return Exclusion(first_date=first, last_date=last or first)


def format_exclusion(dates: Exclusion) -> str:
    one_day = dates.last_date in ("", dates.first_date)
    return dates.first_date if one_day else f"{dates.first_date}..{dates.last_date}"


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_conflicts)
    except ValueError as error:
        raise Invalid(f"this is not valid JSON: {error}") from None
    except RecursionError:
        raise Invalid("this is nested too deeply") from None


def parse_object(text: str | bytes) -> dict[str, Any]:
    if not isinstance(values := parse_json(text), dict):
        raise Invalid('write a JSON object, such as {"days": 30}')
    return values


def to_arguments(values: Mapping[str, Any]) -> Struct:
    try:
        return to_struct(values)
    except ValueError as error:
        raise Invalid(str(error)) from None


def format_struct(struct: Struct, indent: int | None = None) -> str:
    """As JSON, or as nothing if it is empty."""
    values = from_struct(struct)
    return json.dumps(values, indent=indent, ensure_ascii=False) if values else ""


def without_conflicts(pairs: Sequence[tuple[str, _T]]) -> dict[str, _T]:
    """Refuses a key that is given different values, since all but one would be lost."""
    values: dict[str, _T] = {}
    for key, value in pairs:
        if key in values and repr(values[key]) != repr(value):  # In Python, 1 == True.
            times = sum(other == key for other, _ in pairs)
            raise Invalid(f"{key!r} is given {times} times: keep one")
        values[key] = value
    return values
