"""Prints for programs: the API's messages as JSON, under the API's field names."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message


def print_json(value: object, *, one_line: bool = False) -> None:
    """`value` is a message, or plain data that may hold messages."""
    print(json.dumps(value, indent=None if one_line else 2, default=to_plain), flush=True)


def to_plain(message: Message) -> dict[str, Any]:
    """Protobuf's JSON form, but with whole numbers as integers, and zeros not left out."""
    plain = MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    return _with_integers(plain, message.DESCRIPTOR.fields)


def _with_integers(plain: Mapping[str, Any], fields: Iterable[Any]) -> dict[str, Any]:
    by_name = {field.name: field for field in fields}
    names = [name for name in by_name if name in plain] or plain
    return {name: _value(plain[name], by_name.get(name)) for name in names}


def _value(value: Any, field: Any) -> Any:
    """`field` is None inside a `Struct` or a map, whose keys are the user's."""
    match value:
        case float() if value.is_integer():
            return int(value)
        case str() if field and field.type == FieldDescriptor.TYPE_INT64:
            return int(value)
        case list():
            return [_value(item, field) for item in value]
        case dict():
            ours = field and field.message_type.full_name.startswith("tocsin.")
            return _with_integers(value, field.message_type.fields if ours else ())
    return value
