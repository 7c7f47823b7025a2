# Written by `make stubs`. Change client/watch.py, not this file.
"""A stream of events, one at a time."""

import logging
from collections import deque
from collections.abc import Generator
from typing import Self

from tocsin.client.conversion import from_message
from tocsin.client.records import Event
from tocsin.client.sync.connection import CallError, SyncConnection
from tocsin.v1.execution_pb2 import WatchExecutionsRequest, WatchExecutionsResponse

_log = logging.getLogger("tocsin.client")


class SyncWatch:
    """Iterate over it. Under `with`, it is watching from the moment the block starts."""

    def __init__(self, connection: SyncConnection, request: WatchExecutionsRequest) -> None:
        self.cursor = request.cursor
        """A new watch from here misses no later event, but may repeat the latest few."""
        self._connection = connection
        self._request = request
        self._messages: Generator[WatchExecutionsResponse, None] | None = None
        self._events: deque[Event] = deque()

    def __enter__(self) -> Self:
        self._receive()
        return self

    def __exit__(self, *_: object) -> None:
        if self._messages:
            self._messages.close()
            self._messages = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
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
        self._events.extend(from_message(Event, event) for event in message.events)
        self._advance()

    def _advance(self) -> None:
        if not self._events:
            self.cursor = self._request.cursor


def _log_retry(error: CallError) -> None:
    _log.warning("%s; the watch will resume", error)
