# Written by `make stubs`. Change client/calls.py, not this file.
"""Calls a method of a `SyncConnection`'s stubs with plain values as the fields of its request."""

from collections.abc import Iterator
from typing import Any, TypeVar

from tocsin.client.conversion import from_message, to_message
from tocsin.client.sync.connection import listed

_RecordT = TypeVar("_RecordT")


def send(method: Any, /, **fields: Any) -> Any:
    """Returns the reply as it came."""
    return method(to_message(method.request_type, **fields))


def fetch(kind: type[_RecordT], method: Any, /, **fields: Any) -> _RecordT:
    """The resource in the reply, which has it in its first field."""
    reply = send(method, **fields)
    return from_message(kind, getattr(reply, reply.DESCRIPTOR.fields_by_number[1].name))


def fetch_all(kind: type[_RecordT], method: Any, /, **fields: Any) -> Iterator[_RecordT]:
    """The resources of every page of a list."""
    for item in listed(method, to_message(method.request_type, **fields)):
        yield from_message(kind, item)
