"""Between messages and Python values, field by field as the descriptors and annotations say."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tocsin.client import arguments
from tocsin.descriptors import Kind, is_list, kind_of, oneof_of, short_names
from tocsin.structs import from_struct

_MessageT = TypeVar("_MessageT", bound=Message)
_RecordT = TypeVar("_RecordT")

_TYPES: dict[Kind, tuple[Any, str]] = {
    Kind.TEXT: (str, "a string"),
    Kind.DATE: (date, "a date"),
    Kind.BOOL: (bool, "True or False"),
    Kind.COUNT: (int, "an int"),
    Kind.NUMBER: ((int, float), "a number"),
    Kind.TIME: (datetime, "a datetime"),
    Kind.SPAN: (timedelta, "a timedelta"),
    Kind.MAP: (Mapping, "a dict"),
}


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
        # protobuf would keep the last of them, so `every` with `at` would run only once.
        if (oneof := oneof_of(field)) and (
            rivals := [f for f in oneof.fields if f.name in encoded]
        ):
            raise ValueError(f"{name} cannot be given with {rivals[0].name}")
        if is_list(field):
            items = _expect(field, value, (list, tuple, set, frozenset), "a list")
            encoded[name] = [_encode(field, item) for item in items]
        else:
            encoded[name] = _encode(field, value)
    return encoded


def _encode(field: FieldDescriptor, value: Any) -> Any:
    kind = kind_of(field)
    if kind in _TYPES:
        _expect(field, value, *_TYPES[kind])
    match kind:
        case Kind.ENUM:
            numbers = short_names(field.enum_type)
            if not isinstance(value, str) or value not in numbers:
                raise ValueError(f"{field.name} must be one of {', '.join(numbers)}, not {value!r}")
            return numbers[value]
        case Kind.COUNT if isinstance(value, bool) or abs(value) >= 2**31:
            raise ValueError(f"{field.name} must be a number under 2^31, not {value}")
        case Kind.TIME if value.utcoffset() is None:
            raise ValueError(f"{field.name} has no time zone: give it a tzinfo, such as UTC")
        case Kind.DATE:
            return value.isoformat()
        case Kind.JSON:
            return arguments.encode(value, field.name)
        case Kind.MAP:
            for text in (*value, *value.values()):
                _expect(field, text, str, "made of strings")
            return dict(value)
        case Kind.MESSAGE:
            values = vars(value) if dataclasses.is_dataclass(value) else value
            _expect(field, values, Mapping, "a record or a dict")
            return _encode_fields(field.message_type, values)
    return value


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
    if get_origin(hint) in (tuple, Sequence):
        read = _reader(field, get_args(hint)[0])
        return lambda items: tuple(map(read, items))
    match kind_of(field):
        case Kind.MAP:
            return dict
        case Kind.JSON:
            return from_struct
        case Kind.TIME:
            return lambda time: time.ToDatetime(UTC)
        case Kind.SPAN:
            return lambda span: span.ToTimedelta()
        case Kind.DATE:
            return lambda text: date.fromisoformat(text) if text else None
        case Kind.ENUM:
            return {number: hint[name] for name, number in short_names(field.enum_type).items()}.get
        case Kind.MESSAGE:
            return partial(from_message, hint)
    return lambda scalar: scalar
