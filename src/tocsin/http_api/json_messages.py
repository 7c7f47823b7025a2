"""Messages in protobuf's JSON form. A refusal names every field that cannot be read."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from string import ascii_uppercase
from typing import Any

import msgspec
from google.protobuf import json_format
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from tocsin.descriptors import Kind, is_list, kind_of, oneof_of
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.limits import JSON_DEPTH, MASK_PATHS, suggestion
from tocsin.http_api.requests import parse_json
from tocsin.structs import int_if_whole

FIELD_MASK = "google.protobuf.FieldMask"

_SNAKE_CASE = {ord(capital): f"_{capital.lower()}" for capital in ascii_uppercase}
_EXPECTED = {
    Kind.TEXT: "a string of valid Unicode",
    Kind.DATE: 'a date such as "2030-01-31"',
    Kind.BOOL: "true or false",
    Kind.COUNT: "a whole number that fits its type",
    Kind.NUMBER: "a number",
    Kind.TIME: 'a time such as "2030-01-31T09:00:00Z"',
    Kind.SPAN: 'seconds in a string, such as "90s" or "0.5s"',
    Kind.JSON: f"an object of up to {JSON_DEPTH} levels, with valid Unicode and no huge number",
    Kind.MAP: "an object whose values are strings",
    Kind.MESSAGE: "an object",
}
# For a value of the wrong type, protobuf lets the error of whatever it tried first escape.
_UNREADABLE = (
    json_format.ParseError,
    ArithmeticError,
    AttributeError,
    TypeError,
    ValueError,
    RecursionError,
)


def write_json(message: Message) -> bytes:
    return msgspec.json.encode(_with_ints(json_format.MessageToDict(message)))


def _with_ints(value: Any) -> Any:
    """protobuf writes the 3 in `arguments` as 3.0, which a shell or Go's `int` does not take."""
    if type(value) is dict:
        return {key: _with_ints(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_with_ints, value))
    return int_if_whole(value) if type(value) is float else value


def read_json(kind: type[Message], body: bytes) -> Message:
    message = kind()
    with Checks() as check:
        _fill(message, parse_json(body), "", check)
    for _, mask in message.ListFields():
        if isinstance(mask, FieldMask):
            mask.paths[:] = list(_meant_paths(mask, message))
    return message


def _meant_paths(mask: FieldMask, request: Message) -> Iterator[str]:
    """People write a label's key as it is, and generated clients `cost_center` as `costCenter`."""
    parts = (part for _, part in request.ListFields())
    sent = {f"labels.{key}" for part in parts for key in getattr(part, "labels", ())}
    for path in mask.paths:
        standard = path.translate(_SNAKE_CASE)
        spellings = {standard, path} if path.startswith("labels.") else {standard}
        yield from spellings & sent or spellings


def _fill(message: Message, values: dict[str, Any], parent: str, check: Checks) -> None:
    """protobuf's own reader stops at the first fault, names no field, and quotes secrets."""
    fields = _fields_by_either_name(message.DESCRIPTOR)
    given: dict[object, str] = {}
    for key, value in values.items():
        if not (field := fields.get(key)):
            path, advice = parent + key[:80], _advice(key[:80], message.DESCRIPTOR)
            check.add(Invalid(f"there is no field {path!r}{advice}", field=path))
        elif value is not None:
            path = parent + field.name
            if (rival := given.setdefault(oneof_of(field) or field, key)) != key:
                check.add(Invalid(f"{parent}{key} cannot be given with {rival}", field=path))
            else:
                check(_set, message, field, value, path, check)


def _set(message: Message, field: Any, value: Any, path: str, check: Checks) -> None:
    kind = kind_of(field)
    if is_list(field) and not isinstance(value, list):
        raise Invalid(f"{path} must be a list", field=path)
    try:
        for item in value if is_list(field) else [value]:
            _check_type(kind, item)
        # The first two are the most of any large request, and twice as quick without `ParseDict`.
        if kind is Kind.TEXT and isinstance(value, str):
            setattr(message, field.name, value)
        elif kind is Kind.JSON:
            getattr(message, field.name).SetInParent()
            getattr(message, field.name).update(value)
        elif kind is not Kind.MESSAGE:
            json_format.ParseDict({field.name: value}, message)
        elif field.message_type.full_name == FIELD_MASK:
            getattr(message, field.name).paths.extend(_split_mask(value))
        elif is_list(field):
            for index, item in enumerate(value):
                _fill(getattr(message, field.name).add(), item, f"{path}[{index}].", check)
        else:
            getattr(message, field.name).SetInParent()
            _fill(getattr(message, field.name), value, f"{path}.", check)
    except _UNREADABLE:
        subject = f"each item of {path}" if is_list(field) else path
        raise Invalid(f"{subject} must be {_expected(field)}", field=path) from None


def _split_mask(text: str) -> list[str]:
    if text.count(",") > MASK_PATHS:  # A string counts as one JSON value, however long it is.
        raise ValueError
    return [path.strip() for path in text.split(",") if path]


def _check_type(kind: Kind, item: Any) -> None:
    """protobuf would take `true` for 1, 1.5 for an enum's first value, and an offset of +99:99."""
    if isinstance(item, bool) and kind is not Kind.BOOL:
        raise TypeError
    if kind is Kind.ENUM and not (isinstance(item, int) or str.isascii(item)):
        raise ValueError
    if kind is Kind.TIME:
        datetime.fromisoformat(item)


def _advice(key: str, message: Any) -> str:
    for field in message.fields:
        if kind_of(field) is Kind.MESSAGE and key in _fields_by_either_name(field.message_type):
            return f"; put it under {field.json_name!r}"
    return suggestion(key, _fields_by_either_name(message))


def _expected(field: Any) -> str:
    if field.enum_type:
        return f"one of {', '.join(value.name for value in field.enum_type.values[1:])}"
    if field.message_type and field.message_type.full_name == FIELD_MASK:
        return f'up to {MASK_PATHS} names in one string, such as "cron,timeZone"'
    return _EXPECTED[kind_of(field)]


@cache
def _fields_by_either_name(message: Any) -> dict[str, Any]:
    return {name: field for field in message.fields for name in (field.json_name, field.name)}
