"""Writes messages of the API in the form that files have."""

from collections.abc import Iterable, Iterator
from typing import Any

from tocsin.descriptors import Kind, info, is_list, kind_of, settable, short_names
from tocsin.domain.spans import format_span
from tocsin.files.scalars import written
from tocsin.structs import from_struct
from tocsin.wording.printable import printable

# A longer one needs a `?` before it.
_LONGEST_SIMPLE_KEY = 1000


def to_entry(message: Any) -> dict[str, Any]:
    """The fields that are set, but for secrets and those that the server sets."""
    return {
        field.name: [_value(field, v) for v in value] if is_list(field) else _value(field, value)
        for field, value in message.ListFields()
        if field.name in settable(message.DESCRIPTOR) and not info(field).write_only
    }


def to_yaml(document: dict[str, Any], remarks: Iterable[str] = ()) -> str:
    """The libraries are either slow, or cannot indent a list under its key."""
    lines = [*(f"# {printable(remark)}" for remark in remarks), *_lines(document)]
    return "\n".join([*lines, ""])


def _lines(value: object) -> Iterator[str]:
    if value and isinstance(value, dict):
        for key, item in value.items():
            if len(name := written(key)) > _LONGEST_SIMPLE_KEY:
                yield f"? {name}"
                name = ""
            if item and isinstance(item, dict | list):
                yield f"{name}:"
                yield from (f"  {line}" for line in _lines(item))
            else:
                yield f"{name}: {written(item)}"
    elif value and isinstance(value, list):
        for first, *others in map(_lines, value):
            yield f"- {first}"
            yield from (f"  {line}" for line in others)
    else:
        yield written(value)


def _value(field: Any, value: Any) -> object:
    match kind_of(field):
        case Kind.SPAN:
            return format_span(value.ToTimedelta())
        case Kind.TIME:
            return value.ToJsonString()
        case Kind.JSON:
            return from_struct(value)
        case Kind.NUMBER if value.is_integer():
            return int(value)
        case Kind.ENUM:
            return {n: name for name, n in short_names(field.enum_type).items()}.get(value, value)
        case Kind.MAP:
            return dict(sorted(value.items()))
        case Kind.MESSAGE:
            return to_entry(value)
    return value
