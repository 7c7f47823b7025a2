"""The generated stubs, with a token, deadlines, plain errors and streams that resume."""

import copy
import os
import random
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from typing import Any, Protocol, Self, TypeVar, cast

from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode

from tocsin.client import transport
from tocsin.client.errors import CallError
from tocsin.client.replicas import Replicas
from tocsin.client.tls import Tls
from tocsin.local_accounts import token_path
from tocsin.v1.access_pb2_grpc import AccessServiceStub
from tocsin.v1.alert_pb2_grpc import AlertServiceStub
from tocsin.v1.behavior_pb2_grpc import BehaviorServiceStub
from tocsin.v1.calendar_pb2_grpc import CalendarServiceStub
from tocsin.v1.cluster_pb2 import ForecastDispatchRequest, ForecastDispatchResponse
from tocsin.v1.cluster_pb2_grpc import ClusterServiceStub
from tocsin.v1.execution_pb2 import (
    Execution,
    GetExecutionRequest,
    StreamLogRequest,
    StreamLogResponse,
    WaitExecutionRequest,
    WatchExecutionsRequest,
)
from tocsin.v1.execution_pb2_grpc import ExecutionServiceStub
from tocsin.v1.schedule_pb2 import WatchSchedulesRequest
from tocsin.v1.schedule_pb2_grpc import ScheduleServiceStub

__all__ = ["DEFAULT_SERVER", "CallError", "Connection", "Tls", "bearer", "pages", "pauses"]

DEFAULT_SERVER = "127.0.0.1:7420"
SILENCE_SECONDS = 15.0
"""An idle watch hears from the server every 5 s, so one that is quiet for this long is dead."""

_REPEATS = 4


class Connection:
    """Talks to Tocsin in protobuf messages: `await connection.schedules.GetSchedule(request)`.

    `server` is `host:port`, or several replicas with commas between them. What is not given is
    read from the environment. A bad address, token or TLS file is a `ValueError`, and a failed
    call a `CallError`. A call has `timeout` seconds unless it is given its own.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        timeout: float = 30,
    ) -> None:
        self.server = server or os.environ.get("TOCSIN_SERVER") or DEFAULT_SERVER
        token = (os.environ.get("TOCSIN_TOKEN", "") if token is None else token).strip()
        self._authorization = token and bearer(token, "the token")
        self._replicas = Replicas(self.server, tls or Tls.from_environment())
        self._token_path = token_path(self.server)
        self._timeout = timeout
        self._has_answered = False
        channel = cast(transport.Channel, _StubChannel(self._call))
        self.access = AccessServiceStub(channel)
        self.calendars = CalendarServiceStub(channel)
        self.alerts = AlertServiceStub(channel)
        self.behaviors = BehaviorServiceStub(channel)
        self.cluster = ClusterServiceStub(channel)
        self.executions = ExecutionServiceStub(channel)
        self.schedules = ScheduleServiceStub(channel)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._replicas.close()

    async def wait(self, execution_id: str) -> Execution:
        """Returns the execution once it is final, however long that takes and across restarts."""
        if not self._has_answered:  # A wrong address must not pass for an outage.
            await self.executions.GetExecution(GetExecutionRequest(execution_id=execution_id))
        request = WaitExecutionRequest(execution_id=execution_id)
        backoff = pauses()
        while True:
            try:
                return (await self.executions.WaitExecution(request)).execution
            except CallError as error:
                if not error.transient:
                    raise
            await transport.sleep(next(backoff))

    async def forecast(self, request: ForecastDispatchRequest) -> ForecastDispatchResponse:
        """Every page in one reply, all as of the first page's time."""
        request, whole = copy.deepcopy(request), ForecastDispatchResponse()
        while True:
            page = await self.cluster.ForecastDispatch(request)
            request.page_token, page.next_page_token = page.next_page_token, ""
            whole.MergeFrom(page)
            if not request.page_token:
                return whole
            request.time.CopyFrom(page.time)
            request.include_totals = False

    async def watch(
        self,
        request: WatchExecutionsRequest | WatchSchedulesRequest,
        on_retry: Callable[[CallError], object] | None = None,
    ) -> AsyncGenerator[Any, None]:
        """Yields every message, those without events too, and resumes after any outage.

        It raises when resuming could lose events or cannot work: the cursor has expired, the
        token is refused, or the stream failed before there was a cursor.
        """
        request = copy.deepcopy(request)
        stream = self._resuming(request, lambda: bool(request.cursor), on_retry)
        async with aclosing(stream) as messages:
            async for message in messages:
                request.cursor = message.cursor
                yield message

    async def log(self, request: StreamLogRequest) -> AsyncGenerator[StreamLogResponse, None]:
        """Yields every message, and resumes after any outage with nothing lost or doubled."""
        request = copy.deepcopy(request)
        stream = self._resuming(request, lambda: self._has_answered, ends=True)
        async with aclosing(stream) as messages:
            async for message in messages:
                request.attempt, request.offset = message.attempt, message.next_offset
                yield message

    async def _resuming(
        self,
        request: Message,
        may_resume: Callable[[], bool],
        on_retry: Callable[[CallError], object] | None = None,
        *,
        ends: bool = False,
    ) -> AsyncGenerator[Any, None]:
        """Calls again after an outage. The caller moves `request` on as it takes each message."""
        backoff, method = pauses(), request.DESCRIPTOR.name.removesuffix("Request")
        service = ScheduleServiceStub if method == "WatchSchedules" else ExecutionServiceStub
        while True:
            try:
                async with self._replicas.channel() as channel:
                    stub = service(channel)
                    call = transport.open_stream(
                        getattr(stub, method), request, metadata=self._metadata()
                    )
                    try:
                        while message := await transport.next_message(call, SILENCE_SECONDS):
                            self._has_answered, backoff = True, pauses()
                            yield message
                    finally:
                        call.cancel()
                if ends:
                    return
                raise CallError(StatusCode.UNAVAILABLE, "the server ended the watch")
            except CallError as error:
                if not (error.transient and may_resume()):
                    raise
                if on_retry:
                    on_retry(error)
            await transport.sleep(next(backoff))

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        authorization = self._authorization
        if not authorization:
            # A server that leaves a token makes a new one each time that it starts.
            with suppress(OSError):
                authorization = bearer(self._token_path.read_text(), str(self._token_path))
        return (("authorization", authorization),) if authorization else ()

    async def _call(
        self, bind: Callable[[transport.Channel], Any], request: Any, timeout: float | None = None
    ) -> Any:
        # Only a request id makes it safe to repeat a call that may have arrived.
        repeats = _REPEATS if getattr(request, "request_id", "") else 0
        backoff = pauses()
        while True:
            try:
                async with self._replicas.channel() as channel:
                    reply = await transport.call(
                        bind(channel),
                        request,
                        timeout=timeout or self._timeout,
                        metadata=self._metadata(),
                    )
                self._has_answered = True
                return reply
            except CallError as error:
                if error.code is not StatusCode.UNAVAILABLE or not repeats:
                    raise
            repeats -= 1
            await transport.sleep(next(backoff))


class _StubChannel:
    """Stands in for a channel, so that the typed stubs outlive the real ones."""

    def __init__(self, call: Callable[..., Awaitable[Any]]) -> None:
        self._call = call

    def unary_unary(self, method: str, **codecs: Any) -> Any:
        call: Any = partial(self._call, lambda channel: channel.unary_unary(method, **codecs))
        described = descriptor_pool.Default().FindMethodByName(method[1:].replace("/", "."))
        call.request_type = GetMessageClass(described.input_type)
        return call

    def unary_stream(self, method: str, **codecs: Any) -> None:
        """The streams are `Connection.watch` and `Connection.log`."""


class _PageRequest(Protocol):
    page_token: str


class _Page(Protocol):
    next_page_token: str


_RequestT = TypeVar("_RequestT", bound=_PageRequest)
_PageT = TypeVar("_PageT", bound=_Page)


async def pages(
    method: Callable[[_RequestT], Awaitable[_PageT]], request: _RequestT
) -> AsyncGenerator[_PageT, None]:
    """Every page of a list: `pages(connection.schedules.ListSchedules, request)`."""
    request = copy.deepcopy(request)
    while True:
        page = await method(request)
        yield page
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def items_of(page: Any) -> Sequence[Any]:
    """Every list's reply has them in its first field."""
    items: Sequence[Any] = getattr(page, page.DESCRIPTOR.fields_by_number[1].name)
    return items


async def listed(
    method: Callable[[_RequestT], Awaitable[_Page]], request: _RequestT
) -> AsyncGenerator[Any, None]:
    """The items of every page of a list."""
    async for page in pages(method, request):
        for item in items_of(page):
            yield item


def pauses(longest: float = 2) -> Iterator[float]:
    """Seconds to wait between tries: growing, and spread so that clients do not return together."""
    pause = 0.1
    while True:
        yield min(pause, longest) * random.uniform(0.5, 1)
        pause = min(pause * 2, longest)


def bearer(credential: str, name: str) -> str:
    if not (credential.isascii() and credential.isprintable()):
        raise ValueError(f"{name} must be printable ASCII")
    return f"Bearer {credential}"
