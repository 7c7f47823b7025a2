"""Serves the gateway over gRPC, with reflection and health. Errors become status codes here."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from tocsin import local_accounts
from tocsin.api.admission import MOST_CALLS
from tocsin.api.authentication import Credentials, bearer_token
from tocsin.api.gateway import SERVICES, Gateway, Incoming
from tocsin.api.listening import ListenAddress, ServerTls, cannot_listen, hang_up
from tocsin.api.reflection import reflection_handlers
from tocsin.api.requests import parse_request
from tocsin.api.status import as_refusal, status_of
from tocsin.domain import errors, limits

Call = grpc.aio.ServicerContext[bytes, Any]

_CODES = {code.value[0]: code for code in grpc.StatusCode}
_OPTIONS = {
    # Or a second server would share the port in silence.
    "grpc.so_reuseport": 0,
    "grpc.max_receive_message_length": limits.REQUEST_BYTES,
    # By default, headers of over 8 KB are refused at random, and a JWT with many groups is larger.
    "grpc.max_metadata_size": limits.HEADER_BYTES,
    "grpc.absolute_max_metadata_size": limits.HEADER_BYTES,
    "grpc.server.max_pending_requests": MOST_CALLS,
    "grpc.server.max_pending_requests_hard_limit": MOST_CALLS,
    # Frees the streams of clients that have vanished.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5000,
}
_HEALTH_SECONDS = 0.2
_LAST_CALLS_SECONDS = 1


class GrpcServer:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._local = ("", 0)
        self._calls: set[asyncio.Task[Any]] = set()
        self._stopping = False
        self._server = grpc.aio.server(
            handlers=[
                grpc.method_handlers_generic_handler(
                    service.full_name, {m.name: self._handler(m) for m in service.methods}
                )
                for service in SERVICES
            ],
            options=list(_OPTIONS.items()),
            maximum_concurrent_rpcs=MOST_CALLS,
        )
        self._names = [service.full_name for service in SERVICES]
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self._server.add_generic_rpc_handlers(
            reflection_handlers([*self._names, health.SERVICE_NAME])
        )

    @asynccontextmanager
    async def listening(self, address: ListenAddress, tls: ServerTls | None) -> AsyncIterator[int]:
        try:
            if tls:
                port = self._server.add_secure_port(str(address), tls.grpc)
            else:
                port = self._server.add_insecure_port(str(address))
        except RuntimeError as error:
            raise cannot_listen("--listen", address, error) from None
        self._local = (address.host, port)
        await self._server.start()
        try:
            yield port
        finally:
            self._stopping = True
            if self._calls:
                await asyncio.wait(self._calls, timeout=_LAST_CALLS_SECONDS)
            # gRPC would answer CANCELLED, which no client retries, to calls that race its stop.
            hang_up(port)
            await self._server.stop(0)

    async def report_health(self, serving: Callable[[], bool]) -> None:
        """`liveness` ignores the database, since restarting a replica cannot bring that back."""
        status = health_pb2.HealthCheckResponse
        await self._health.set("liveness", status.SERVING)
        reported = None
        while True:
            if reported != serving():
                reported = serving()
                for name in ("", *self._names):
                    await self._health.set(name, status.SERVING if reported else status.NOT_SERVING)
            await asyncio.sleep(_HEALTH_SECONDS)

    def _handler(self, method: MethodDescriptor) -> Any:
        request_type, response_type = map(GetMessageClass, (method.input_type, method.output_type))

        # Requests are parsed here, since gRPC would answer a malformed one with INTERNAL.
        async def parse(data: bytes) -> Message:
            return parse_request(request_type, data)

        async def serve(_: object, call: Call) -> Any:
            request = Incoming(request_type, partial(_read, call), parse)
            try:
                credentials = self._admit(call)
                if not method.server_streaming:
                    return await self._gateway.call(request, response_type, credentials)
                stream = self._gateway.stream(request, response_type, credentials)
                async with aclosing(stream) as messages:
                    async for message in messages:
                        await call.write(message)
            except grpc.aio.BaseError:
                pass  # The client went away in the middle of a write.
            except Exception as error:
                await _refuse(call, as_refusal(error, method.name), request.message)

        # To gRPC the request is a stream of one, so that it is read after `_admit`. The read fails
        # if the caller has gone, and its port may belong to another account by now.
        serialize = response_type.SerializeToString
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(serve, response_serializer=serialize)
        return grpc.stream_unary_rpc_method_handler(serve, response_serializer=serialize)

    def _admit(self, call: Call) -> Credentials:
        if self._stopping:
            message = "this replica is stopping: try again"
            raise errors.Unavailable(message, reason=errors.ErrorReason.STOPPING)
        if task := asyncio.current_task():
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)
        address, _ = local_accounts.split_grpc_peer(call.peer())
        if not self._gateway.authenticates:
            user_id = local_accounts.user_of_grpc_peer(call.peer(), self._local)
            return Credentials(None, user_id=user_id, address=address)
        metadata = dict(tuple(call.invocation_metadata() or ()))
        token = bearer_token(str(metadata.get("authorization", "")))
        return Credentials(token, address=address)


async def _read(call: Call) -> bytes:
    data = await call.read()
    if not isinstance(data, bytes):
        raise errors.Invalid("the call has no request")
    return data


async def _refuse(call: Call, error: errors.TocsinError, request: Message | None) -> None:
    status = status_of(error, request)
    details = (("grpc-status-details-bin", status.SerializeToString()),)
    try:
        await call.abort(_CODES[status.code], status.message, details)
    except grpc.aio.AbortError as aborted:
        # The call keeps this error, and raises it again itself. The frames in it would keep the
        # call and its request in a cycle, and collecting a flood of those stalls the event loop.
        aborted.__traceback__ = aborted.__context__ = None
