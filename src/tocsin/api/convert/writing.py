"""Writes a message from structs and plain values."""

from collections.abc import Callable
from datetime import date, datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.struct_pb2 import Struct

from tocsin.delivery import payloads
from tocsin.descriptors import Kind, info, is_list, kind_of, short_names
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.schedule import NO_ARGUMENTS

_MessageT = TypeVar("_MessageT", bound=Message)
_Writer = Callable[[Any], Any]


def to_message(kind: type[_MessageT], /, *sources: object, **values: Any) -> _MessageT:
    """A field is taken from `values`, else from the first source with an attribute of its name.

    None leaves a field unset, and a write-only field is never taken from a source.
    """
    writers = _writers(kind.DESCRIPTOR)
    for name, value in values.items():
        if value is not None and (write := writers[name]):
            values[name] = write(value)
    for source in sources:
        for name, write in _shared(kind.DESCRIPTOR, source.__class__):  # type: ignore[arg-type]
            if (value := getattr(source, name)) is not None and name not in values:
                values[name] = write(value) if write else value
    return kind(**values)


@cache
def _shared(message: Any, source: Any) -> list[tuple[str, _Writer | None]]:
    names = (f.name for f in message.fields if hasattr(source, f.name) and not info(f).write_only)
    return [(name, _writers(message)[name]) for name in names]


@cache
def _writers(message: Any) -> dict[str, _Writer | None]:
    """None for a field whose values protobuf takes as they are."""
    writers = {field: _writer(field) for field in message.fields}
    return {f.name: _for_each(w) if w and is_list(f) else w for f, w in writers.items()}


def _writer(field: Any) -> _Writer | None:
    match kind_of(field):
        case Kind.TIME:
            return _timestamp
        case Kind.SPAN:
            return payloads.duration_of
        case Kind.DATE:
            return date.isoformat
        case Kind.JSON:
            return _struct
        case Kind.ENUM:
            return short_names(field.enum_type).get
        case Kind.MESSAGE:
            kind = GetMessageClass(field.message_type)
            return lambda value: value if isinstance(value, kind) else to_message(kind, value)
    return None


# The events of a burst share their times. A dict costs a fraction of what a `Timestamp` does.
@lru_cache(maxsize=256)
def _timestamp(time: datetime) -> dict[str, int]:
    since = time - FIRST_TIME
    return {"seconds": since.days * 86_400 + since.seconds, "nanos": since.microseconds * 1000}


def _for_each(write: _Writer) -> _Writer:
    return lambda items: [write(item) for item in items]


def _struct(text: str) -> Struct | None:
    return payloads.struct_of(text) if text and text != NO_ARGUMENTS else None
