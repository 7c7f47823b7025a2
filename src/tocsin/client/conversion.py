"""Between messages and Python values, field by field as the descriptors and annotations say."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from enum import Enum
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from tocsin.structs import from_struct, to_struct

_MessageT = TypeVar("_MessageT", bound=Message)
_RecordT = TypeVar("_RecordT")


def to_message(kind: type[_MessageT], /, **values: Any) -> _MessageT:
    """Leaves out what is `None`, and raises a `ValueError` that names a field that is wrong."""
    return kind(**_encode_fields(kind.DESCRIPTOR, values))


def from_message(kind: type[_RecordT], message: Message) -> _RecordT:
    values = {
        name: None if has_presence and not message.HasField(name) else read(getattr(message, name))
        for name, has_presence, read in _readers(kind, message.DESCRIPTOR)  # type: ignore[arg-type]
    }
    return kind(**values)


def _encode_fields(descriptor: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    encoded: dict[str, Any] = {}
    for name, value in values.items():
        field = descriptor.fields_by_name.get(name)
        if field is None:
            raise ValueError(f"{descriptor.name} has no field {name!r}")
        if value is None:
            continue
        if _is_map(field):
            encoded[name] = dict(_expect(field, value, Mapping, "a dict"))
            for text in (*value, *value.values()):
                _expect(field, text, str, "made of strings")
        elif field.is_repeated:
            items = _expect(field, value, (list, tuple, set, frozenset), "a list")
            encoded[name] = [_encode(field, item) for item in items]
        else:
            encoded[name] = _encode(field, value)
    return encoded


def _encode(field: FieldDescriptor, value: Any) -> Any:
    if field.enum_type:
        numbers = _enum_numbers(field.enum_type)
        if not isinstance(value, str) or value not in numbers:
            raise ValueError(f"{field.name} must be one of {', '.join(numbers)}, not {value!r}")
        return numbers[value]
    match field.message_type and field.message_type.name:
        case None if field.name.endswith("_date"):
            return _expect(field, value, date, "a date").isoformat()
        case None if field.type == field.TYPE_STRING:
            return _expect(field, value, str, "a string")
        case None if field.type == field.TYPE_DOUBLE:
            return _expect(field, value, (int, float), "a number")
        case None if field.type == field.TYPE_BOOL:
            return _expect(field, value, bool, "True or False")
        case None:
            if isinstance(value, bool) or abs(_expect(field, value, int, "an int")) >= 2**31:
                raise ValueError(f"{field.name} must be a number under 2^31, not {value}")
            return value
        case "Timestamp":
            if _expect(field, value, datetime, "a datetime").utcoffset() is None:
                raise ValueError(f"{field.name} has no time zone: give it a tzinfo, such as UTC")
            return value
        case "Duration":
            return _expect(field, value, timedelta, "a timedelta")
        case "Struct":
            return to_struct(value, field.name)
    values = vars(value) if dataclasses.is_dataclass(value) else value
    return _encode_fields(field.message_type, _expect(field, values, Mapping, "a record or a dict"))


def _expect(field: FieldDescriptor, value: Any, kind: Any, words: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{field.name} must be {words}, not {type(value).__name__}")
    return value


@cache
def _readers(kind: type, descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any]]]:
    readers = []
    for name, hint in get_type_hints(kind).items():
        field = descriptor.fields_by_name[name]
        optional = isinstance(hint, UnionType)
        read = _reader(field, get_args(hint)[0] if optional else hint)
        readers.append((name, optional and field.has_presence, read))
    return readers


def _reader(field: FieldDescriptor, hint: Any) -> Callable[[Any], Any]:
    if get_origin(hint) is tuple:
        read = _reader(field, get_args(hint)[0])
        return lambda items: tuple(map(read, items))
    if get_origin(hint) is dict:
        return dict if _is_map(field) else from_struct
    if hint is datetime:
        return lambda time: time.ToDatetime(UTC)
    if hint is timedelta:
        return lambda span: span.ToTimedelta()
    if hint is date:
        return lambda text: date.fromisoformat(text) if text else None
    if issubclass(hint, Enum):
        return {number: hint[name] for name, number in _enum_numbers(field.enum_type).items()}.get
    if dataclasses.is_dataclass(hint):
        return partial(from_message, hint)  # type: ignore[arg-type]
    return lambda scalar: scalar


@cache
def _enum_numbers(enum: EnumDescriptor) -> dict[str, int]:
    unspecified, *values = enum.values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix): value.number for value in values}


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)
