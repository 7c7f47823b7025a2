"""Times, spans, enums and arguments. Reading one checks it, and names the field."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, Generic, TypeVar

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.delivery import payloads
from tocsin.domain.errors import Invalid
from tocsin.domain.schedule import NO_ARGUMENTS
from tocsin.domain.spans import LONGEST
from tocsin.structs import from_struct

E = TypeVar("E", bound=StrEnum)


class Enumeration(Generic[E]):
    """Pairs an enum with its protobuf twin, by name. None stands for UNSPECIFIED."""

    def __init__(self, kind: type[E], twin: Any) -> None:
        prefix = twin.Name(0).removesuffix("UNSPECIFIED")
        self._members = {n: kind(name.removeprefix(prefix)) for name, n in twin.items() if n}
        self._numbers: dict[E | None, int] = {member: n for n, member in self._members.items()}

    def number(self, member: E | None) -> Any:
        return self._numbers.get(member, 0)

    def read(self, number: int, field: str) -> E | None:
        return self.require(number, field) if number else None

    def read_all(self, numbers: Iterable[int], field: str) -> list[E]:
        return [self.require(number, field) for number in set(numbers)]

    def require(self, number: int, field: str) -> E:
        if number not in self._members:
            raise Invalid(f"{field} must be one of {', '.join(self._members.values())}")
        return self._members[number]


def read_time(message: Message, field: str) -> datetime | None:
    if not message.HasField(field):
        return None
    try:
        time: datetime = getattr(message, field).ToDatetime(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"{field} is not a valid time") from None
    return time


def read_span(message: Message, field: str, parent: str = "") -> timedelta | None:
    if not message.HasField(field):
        return None
    span: Duration = getattr(message, field)
    if span.seconds < 0 or not 0 <= span.nanos < 10**9:
        raise Invalid(f"{parent}{field} is negative or malformed")
    if span.seconds > LONGEST.total_seconds():
        raise Invalid(f"{parent}{field} is longer than the limit of 100 years")
    return timedelta(seconds=span.seconds, microseconds=span.nanos // 1000)


def read_arguments(arguments: Struct) -> str:
    try:
        payloads.check_size(arguments.ByteSize(), "arguments")
        values = from_struct(arguments)
        text = payloads.json_of(values, "arguments")
    except ValueError as error:
        raise Invalid(str(error)) from None
    if (place := _rounded_number(values)) is not None:
        raise Invalid(f"arguments{place} is 2^53 or more, so it was rounded: send it as a string")
    return text


def _rounded_number(value: object) -> str | None:
    """The path to a number that is too large for a double to have carried it exactly."""
    if isinstance(value, float):
        return "" if abs(value) >= 2**53 else None
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if (rest := _rounded_number(item)) is not None:
                return f".{key}{rest}" if isinstance(key, str) else f"[{key}]{rest}"
    return None


def timestamp(time: datetime | None) -> Timestamp | None:
    return payloads.timestamp_of(time) if time else None


def duration(span: timedelta | None) -> Duration | None:
    return None if span is None else payloads.duration_of(span)


def struct(text: str | None) -> Struct | None:
    return payloads.struct_of(text) if text and text != NO_ARGUMENTS else None
