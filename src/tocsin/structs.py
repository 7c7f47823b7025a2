"""Between protobuf's `Struct` and plain Python values."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.struct_pb2 import NULL_VALUE, Struct, Value

MAX_DEPTH = 24
_FIRST_INEXACT = 2**53

_AsJson = Callable[[object], object] | None


def to_struct(values: object, name: str = "arguments", as_json: _AsJson = None) -> Struct:
    """Raises `ValueError`, naming the place, for what a `Struct` would not carry unchanged.

    `as_json` turns a value of any other type into plain ones, or raises `TypeError`.
    """
    root = Value()
    _fill(root, values, name, 1, as_json)
    if not root.HasField("struct_value"):
        raise ValueError(f"{name} must be a dict, not {type(values).__name__}")
    return root.struct_value


def from_struct(struct: Struct) -> dict[str, Any]:
    """Whole numbers come back as `int`. Keys are sorted, since a `Struct` keeps no order."""
    return {key: _plain(struct.fields[key]) for key in sorted(struct.fields)}


def int_if_whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < _FIRST_INEXACT else number


def _fill(target: Value, value: object, path: str, depth: int, as_json: _AsJson) -> None:
    match value:
        case None:
            target.null_value = NULL_VALUE
        case bool():
            target.bool_value = value
        case str():
            target.string_value = _checked_text(value, path)
        case int() if abs(value) >= _FIRST_INEXACT:
            raise ValueError(f"{path} is 2^53 or more and would be rounded: send it as a string")
        case float() if not math.isfinite(value):
            raise ValueError(f"{path} is {value}, which JSON cannot hold")
        case int() | float():
            target.number_value = value
        case Mapping() | list() | tuple() if depth > MAX_DEPTH:
            raise ValueError(f"{path} is nested more than {MAX_DEPTH} levels deep")
        case Mapping():
            target.struct_value.SetInParent()
            for key, item in value.items():
                if not isinstance(key, str):
                    raise ValueError(f"{path} has the key {key!r}, which is not a string")
                field = target.struct_value.fields[_checked_text(key, path)]
                _fill(field, item, f"{path}.{key}", depth + 1, as_json)
        case list() | tuple():
            target.list_value.SetInParent()
            for index, item in enumerate(value):
                _fill(target.list_value.values.add(), item, f"{path}[{index}]", depth + 1, as_json)
        case _ if as_json:
            try:
                converted = as_json(value)
            except (TypeError, RecursionError) as error:
                raise ValueError(f"{path} cannot be sent: {error}") from None
            _fill(target, converted, path, depth, None)
        case _:
            raise ValueError(f"{path} is of type {type(value).__name__}, which JSON cannot hold")


def _checked_text(text: str, path: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError(f"{path} has text that is not valid Unicode") from None
    return text


def _plain(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "number_value":
            return int_if_whole(value.number_value)
        case "bool_value":
            return value.bool_value
        case "struct_value":
            return from_struct(value.struct_value)
        case "list_value":
            return [_plain(item) for item in value.list_value.values]
    return None
