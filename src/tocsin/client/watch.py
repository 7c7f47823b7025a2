"""A stream of events, one at a time."""

import logging
from collections import deque
from collections.abc import AsyncGenerator
from typing import Any, Generic, Self, TypeVar

from tocsin.client.connection import CallError, Connection
from tocsin.client.conversion import from_message
from tocsin.v1.execution_pb2 import WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import WatchSchedulesRequest

_log = logging.getLogger("tocsin.client")


_EventT = TypeVar("_EventT")


class Watch(Generic[_EventT]):
    """Iterate over it. Under `async with`, it is watching from the moment the block starts."""

    def __init__(
        self,
        connection: Connection,
        request: WatchExecutionsRequest | WatchSchedulesRequest,
        kind: type[_EventT],
    ) -> None:
        self.cursor = request.cursor
        """A new watch from here misses no later event, but may repeat the latest few."""
        self._connection = connection
        self._request = request
        self._kind = kind
        self._messages: AsyncGenerator[Any, None] | None = None
        self._events: deque[_EventT] = deque()

    async def __aenter__(self) -> Self:
        await self._receive()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._messages:
            await self._messages.aclose()
            self._messages = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> _EventT:
        while not self._events:
            await self._receive()
        event = self._events.popleft()
        self._advance()
        return event

    async def _receive(self) -> None:
        # An exception ends the generator, also a caller's timeout, so it is kept only on success.
        messages = self._messages or self._connection.watch(self._request, _log_retry)
        self._messages = None
        message = await anext(messages)
        self._messages = messages
        self._request.cursor = message.cursor
        self._events.extend(from_message(self._kind, event) for event in message.events)
        self._advance()

    def _advance(self) -> None:
        if not self._events:
            self.cursor = self._request.cursor


def _log_retry(error: CallError) -> None:
    _log.warning("%s; the watch will resume", error)
