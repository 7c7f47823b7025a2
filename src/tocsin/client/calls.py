"""Calls a method of a `Connection`'s stubs with plain values as the fields of its request."""

from collections.abc import AsyncIterator
from typing import Any, TypeVar

from tocsin.client.connection import listed
from tocsin.client.conversion import from_message, to_message

_RecordT = TypeVar("_RecordT")


async def send(method: Any, /, **fields: Any) -> Any:
    """Returns the reply as it came."""
    return await method(to_message(method.request_type, **fields))


async def fetch(kind: type[_RecordT], method: Any, /, **fields: Any) -> _RecordT:
    """The resource in the reply, which has it in its first field."""
    reply = await send(method, **fields)
    return from_message(kind, getattr(reply, reply.DESCRIPTOR.fields_by_number[1].name))


async def fetch_all(kind: type[_RecordT], method: Any, /, **fields: Any) -> AsyncIterator[_RecordT]:
    """The resources of every page of a list."""
    async for item in listed(method, to_message(method.request_type, **fields)):
        yield from_message(kind, item)
