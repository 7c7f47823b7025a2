"""Between an app's own types and the JSON that arguments and results travel as."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar

import msgspec
from google.protobuf.struct_pb2 import Struct

from tocsin.structs import to_struct

__all__ = ["Arguments"]

_T = TypeVar("_T")


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    def model_dump(self) -> Any: ...


Arguments = Mapping[str, Any] | _Dataclass | _PydanticModel | msgspec.Struct


def encode(values: Arguments, name: str = "arguments") -> Struct:
    """Raises `ValueError`, naming the place, for what cannot be sent."""
    return to_struct(values, name, partial(_as_json, for_handler=name == "arguments"))


def decode(values: Mapping[str, Any], kind: type[_T]) -> _T:
    """Raises `ValueError`, naming the place, for what does not fit."""
    try:
        return msgspec.convert(values, kind, str_keys=True, dec_hook=_read_model)
    except msgspec.ValidationError as error:
        name = getattr(kind, "__name__", kind)
        raise ValueError(f"the arguments do not fit {name}: {error}") from None


def _as_json(value: object, *, for_handler: bool) -> Any:
    # Bytes stay as they are, to be refused: a handler would take their base64 for text.
    binary = (bytes, bytearray, memoryview)
    write = partial(_write_model, for_handler=for_handler)
    return msgspec.to_builtins(value, str_keys=True, builtin_types=binary, enc_hook=write)


def _write_model(value: Any, *, for_handler: bool) -> Any:
    if not hasattr(value, "model_dump"):
        raise TypeError(f"JSON cannot hold the type {type(value).__name__}")
    dump = value.model_dump(mode="json", by_alias=True, round_trip=True)
    if for_handler and "*" * 10 in str(dump) and _has_secret(value.model_dump()):
        raise TypeError("pydantic would send a secret as asterisks: let the handler look it up")
    return dump


def _has_secret(value: Any) -> bool:
    if isinstance(value, dict | list | tuple | set):
        return any(map(_has_secret, value.values() if isinstance(value, dict) else value))
    return hasattr(value, "get_secret_value")


def _read_model(kind: Any, value: Any) -> Any:
    if not hasattr(kind, "model_validate_json"):
        raise TypeError(f"the type {kind.__name__} cannot be read from JSON")
    # A strict model takes a UUID or a time as text only from JSON.
    return kind.model_validate_json(msgspec.json.encode(value))
