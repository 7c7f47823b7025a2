# Written by `make stubs`. Change client/watch.py, not this file.
"""A stream of events, one at a time."""

import logging
from collections import deque
from collections.abc import Generator
from typing import Any, Generic, Self, TypeVar

from tocsin.client.conversion import from_message
from tocsin.client.sync.connection import CallError, SyncConnection
from tocsin.v1.execution_pb2 import WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import WatchSchedulesRequest

_log = logging.getLogger("tocsin.client")


_EventT = TypeVar("_EventT")


class SyncWatch(Generic[_EventT]):
    """Iterate over it. Under `with`, it is watching from the moment the block starts."""

    def __init__(
        self,
        connection: SyncConnection,
        request: WatchExecutionsRequest | WatchSchedulesRequest,
        kind: type[_EventT],
    ) -> None:
        self.cursor = request.cursor
        """A new watch from here misses no later event, but may repeat the latest few."""
        self._connection = connection
        self._request = request
        self._kind = kind
        self._messages: Generator[Any, None] | None = None
        self._events: deque[_EventT] = deque()

    def __enter__(self) -> Self:
        self._receive()
        return self

    def __exit__(self, *_: object) -> None:
        if self._messages:
            self._messages.close()
            self._messages = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _EventT:
        while not self._events:
            self._receive()
        event = self._events.popleft()
        self._advance()
        return event

    def _receive(self) -> None:
        # An exception ends the generator, also a caller's timeout, so it is kept only on success.
        messages = self._messages or self._connection.watch(self._request, _log_retry)
        self._messages = None
        message = next(messages)
        self._messages = messages
        self._request.cursor = message.cursor
        self._events.extend(from_message(self._kind, event) for event in message.events)
        self._advance()

    def _advance(self) -> None:
        if not self._events:
            self.cursor = self._request.cursor


def _log_retry(error: CallError) -> None:
    _log.warning("%s; the watch will resume", error)
