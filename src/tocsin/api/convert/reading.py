"""Reads a struct from a message. A value that cannot be read is refused, by its field's name."""

import copy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp
from msgspec.structs import fields

from tocsin.delivery import payloads
from tocsin.descriptors import Kind, info, is_list, kind_of, short_names
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.schedule import NO_ARGUMENTS, Exclusion
from tocsin.domain.spans import LONGEST
from tocsin.structs import from_struct

_StructT = TypeVar("_StructT", bound=msgspec.Struct)
_MessageT = TypeVar("_MessageT", bound=Message)
_Reader = Callable[[Any], Any]


def from_message(
    kind: type[_StructT], message: Message, parent: str = "", /, **given: object
) -> _StructT:
    """Each field that is not `given` is read from the message's field of the same name.

    One that is not set, or is output only, keeps the struct's default. So give a default to
    every field that may be None.
    """
    values = dict(given)
    present = {field.name for field, _ in message.ListFields()}

    def take(name: str, read: _Reader) -> None:
        values[name] = read(getattr(message, name))

    with Checks() as check:
        for name, has_default, read in _readers(kind, message.DESCRIPTOR, parent):
            if (name in present or not has_default) and name not in given:
                check(take, name, read)
    return kind(**values)


@contextmanager
def naming_every_wrong_field(
    message: _MessageT, *checks: Callable[[_MessageT], object]
) -> Iterator[None]:
    """If the block cannot read the message, its readable fields are checked too."""
    try:
        yield
    except Invalid as unreadable:
        rest = copy.deepcopy(message)
        with Checks() as found:
            found.add(unreadable)
            for check in checks:
                size = None
                while size != (size := rest.ByteSize()):
                    try:
                        check(rest)
                    except Invalid as error:
                        found.add(error)
                        for violation in error.violations:
                            _clear(rest, violation.field)


def _clear(message: Message, path: str) -> None:
    name, _, inner = path.partition(".")
    for field, value in message.ListFields():
        if field.name == name:
            _clear(value, inner) if inner else message.ClearField(name)


def read_field(message: Message, name: str, hint: Any, parent: str = "") -> Any:
    read = _reader(message.DESCRIPTOR.fields_by_name[name], hint, parent + name)
    return read(getattr(message, name))


def read_time(message: Message, name: str) -> datetime | None:
    return _time(name, getattr(message, name)) if message.HasField(name) else None


def read_span(message: Message, name: str) -> timedelta | None:
    return _span(name, getattr(message, name)) if message.HasField(name) else None


@cache
def _readers(kind: Any, descriptor: Any, parent: str) -> list[tuple[str, bool, _Reader]]:
    return [
        (own.name, not own.required, _reader(field, own.type, parent + own.name))
        for own in fields(kind)
        if (field := descriptor.fields_by_name.get(own.name)) and not info(field).output_only
    ]


def _reader(field: Any, hint: Any, path: str) -> _Reader:
    if not is_list(field):
        return _item_reader(field, get_args(hint)[0] if isinstance(hint, UnionType) else hint, path)
    collect, read = get_origin(hint), _item_reader(field, get_args(hint)[0], path)
    if field.enum_type:
        return lambda numbers: collect(map(read, dict.fromkeys(numbers)))
    return lambda items: collect(map(read, items))


def _item_reader(field: Any, hint: Any, path: str) -> _Reader:
    match kind_of(field):
        case Kind.TIME:
            return partial(_time, path)
        case Kind.SPAN:
            return partial(_span, path)
        case Kind.DATE:
            return partial(_date, path)
        case Kind.JSON:
            return partial(_json, path)
        case Kind.MAP:
            return dict
        case Kind.ENUM:
            members = {number: hint(name) for name, number in short_names(field.enum_type).items()}
            return partial(_member, path, members)
        case Kind.MESSAGE if hint is Exclusion:
            return partial(_date_range, path)
        case Kind.MESSAGE:
            return lambda message: from_message(hint, message, f"{path}.")
    return lambda scalar: scalar


def _time(path: str, time: Timestamp) -> datetime:
    try:
        return time.ToDatetime(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"{path} is not a valid time", field=path) from None


def _span(path: str, span: Duration) -> timedelta:
    if span.seconds < 0 or not 0 <= span.nanos < 10**9:
        raise Invalid(f"{path} is negative or malformed", field=path)
    if span.seconds > LONGEST.total_seconds():
        raise Invalid(f"{path} is longer than the limit of 100 years", field=path)
    return timedelta(seconds=span.seconds, microseconds=span.nanos // 1000)


def _date(path: str, text: str) -> date:
    if re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise Invalid(f"{path}: {text[:40]!r} is not a date: write it as YYYY-MM-DD", field=path)


def _date_range(path: str, dates: Any) -> Exclusion:
    first = _date(path, dates.first_date)
    return Exclusion(first, _date(path, dates.last_date) if dates.last_date else first)


def _member(path: str, members: dict[int, str], number: int) -> str:
    if number not in members:
        raise Invalid(f"{path} must be one of {', '.join(members.values())}", field=path)
    return members[number]


def _json(path: str, struct: Struct) -> str:
    if not struct.fields:
        return NO_ARGUMENTS
    try:
        payloads.check_size(struct.ByteSize(), path)
        values = from_struct(struct)
        text = payloads.json_of(values, path)
    except ValueError as error:
        raise Invalid(str(error), field=path) from None
    if (place := _rounded_number(values)) is not None:
        raise Invalid(
            f"{path}{place} is 2^53 or more, so it was rounded: send it as a string", field=path
        )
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
