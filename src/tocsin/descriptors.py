"""What the protos say about a field. Their options are explained in `options.proto`."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from tocsin.v1 import options_pb2


class Kind(Enum):
    """What a field holds or, if it is a list, what each item is."""

    TEXT = auto()
    DATE = auto()
    BOOL = auto()
    COUNT = auto()
    NUMBER = auto()
    ENUM = auto()
    TIME = auto()
    SPAN = auto()
    JSON = auto()
    MAP = auto()
    MESSAGE = auto()


_SCALARS = {
    FieldDescriptor.TYPE_STRING: Kind.TEXT,
    FieldDescriptor.TYPE_BOOL: Kind.BOOL,
    FieldDescriptor.TYPE_INT32: Kind.COUNT,
    FieldDescriptor.TYPE_INT64: Kind.COUNT,
    FieldDescriptor.TYPE_DOUBLE: Kind.NUMBER,
    FieldDescriptor.TYPE_ENUM: Kind.ENUM,
}
_MEMBERS = ("service", "method", "message_type", "field", "oneof_decl", "enum_type", "value")
_WELL_KNOWN = {
    "google.protobuf.Timestamp": Kind.TIME,
    "google.protobuf.Duration": Kind.SPAN,
    "google.protobuf.Struct": Kind.JSON,
}


@cache
def info(field: Any) -> options_pb2.FieldInfo:
    found: options_pb2.FieldInfo = field.GetOptions().Extensions[options_pb2.field]
    return found


@cache
def kind_of(field: Any) -> Kind:
    if message := field.message_type:
        is_map = message.GetOptions().map_entry
        return Kind.MAP if is_map else _WELL_KNOWN.get(message.full_name, Kind.MESSAGE)
    return Kind.DATE if info(field).format == options_pb2.TEXT_FORMAT_DATE else _SCALARS[field.type]


def is_list(field: Any) -> bool:
    return bool(field.is_repeated) and kind_of(field) is not Kind.MAP


def oneof_of(field: Any) -> Any:
    """None for an `optional` field, which protobuf marks by giving it a oneof to itself."""
    oneof = field.containing_oneof
    return oneof if oneof and len(oneof.fields) > 1 else None


@cache
def settable(message: Any) -> dict[str, Any]:
    """The fields that a definition may set, by name. An etag is sent too, but defines nothing."""
    return {f.name: f for f in message.fields if not info(f).output_only and f.name != "etag"}


@cache
def short_names(enum: Any) -> dict[str, int]:
    """An enum's values without their prefix, and without UNSPECIFIED."""
    unspecified, *values = enum.values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix): value.number for value in values}


def comment_places(
    parent: Any, name: str, path: tuple[int, ...] = ()
) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each full name in a `FileDescriptorProto`, after its path of field numbers and indexes."""
    yield path, name if path else ""
    for field, members in parent.ListFields():
        for index, member in enumerate(members if field.name in _MEMBERS else ()):
            yield from comment_places(member, f"{name}.{member.name}", (*path, field.number, index))
