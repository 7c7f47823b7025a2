"""Serves the gateway over gRPC, with reflection and health. Errors become status codes here."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
import structlog
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from tocsin.api.gateway import SERVICES, Gateway
from tocsin.api.listening import Address, ServerTls, cannot_listen
from tocsin.domain import errors, limits

log = structlog.get_logger()

Call = grpc.aio.ServicerContext[bytes, Any]

_CODES = {
    errors.Invalid: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFound: grpc.StatusCode.NOT_FOUND,
    errors.AlreadyExists: grpc.StatusCode.ALREADY_EXISTS,
    errors.StaleEtag: grpc.StatusCode.ABORTED,
    errors.WrongState: grpc.StatusCode.FAILED_PRECONDITION,
    errors.Unauthenticated: grpc.StatusCode.UNAUTHENTICATED,
    errors.Denied: grpc.StatusCode.PERMISSION_DENIED,
    errors.CursorExpired: grpc.StatusCode.OUT_OF_RANGE,
    errors.Overloaded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.Unavailable: grpc.StatusCode.UNAVAILABLE,
}
_MOST_CALLS = 5000
_OPTIONS = {
    # Or a second server would share the port in silence.
    "grpc.so_reuseport": 0,
    # Well over every limit on a field, so that those are refused by name.
    "grpc.max_receive_message_length": 16 * 1024 * 1024,
    "grpc.server.max_pending_requests": _MOST_CALLS,
    "grpc.server.max_pending_requests_hard_limit": _MOST_CALLS,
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
        self._server = grpc.aio.server(
            handlers=[
                grpc.method_handlers_generic_handler(
                    service.full_name, {m.name: self._handler(m) for m in service.methods}
                )
                for service in SERVICES
            ],
            options=list(_OPTIONS.items()),
            maximum_concurrent_rpcs=_MOST_CALLS,
        )
        self._names = [service.full_name for service in SERVICES]
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )

    @asynccontextmanager
    async def listening(self, address: Address, tls: ServerTls | None) -> AsyncIterator[int]:
        try:
            if tls:
                port = self._server.add_secure_port(str(address), tls.grpc)
            else:
                port = self._server.add_insecure_port(str(address))
        except RuntimeError as error:
            raise cannot_listen("--listen", address, error) from None
        await self._server.start()
        try:
            yield port
        finally:
            await self._server.stop(_LAST_CALLS_SECONDS)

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
        def parse(data: bytes) -> Any:
            try:
                return request_type.FromString(data)
            except DecodeError:
                raise errors.Invalid(
                    f"the request is not a valid {method.input_type.name}, or is nested deeper "
                    f"than the limit of {limits.JSON_DEPTH} levels"
                ) from None

        async def unary(data: bytes, call: Call) -> Any:
            async with _as_status(call, method):
                return await self._gateway.call(parse(data), response_type, _token_of(call))

        async def stream(data: bytes, call: Call) -> None:
            async with (
                _as_status(call, method),
                aclosing(self._gateway.watch(parse(data), _token_of(call))) as messages,
            ):
                async for message in messages:
                    await call.write(message)

        serialize = response_type.SerializeToString
        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(stream, response_serializer=serialize)
        return grpc.unary_unary_rpc_method_handler(unary, response_serializer=serialize)


@asynccontextmanager
async def _as_status(call: Call, method: MethodDescriptor) -> AsyncIterator[None]:
    try:
        yield
    except errors.TocsinError as error:
        # A long message, once percent-encoded, would arrive as another error altogether.
        await call.abort(_CODES[type(error)], limits.cut_error(str(error)))
    except grpc.aio.BaseError:
        return  # The client went away in the middle of a write.
    except Exception:
        log.exception("call failed", method=method.name)
        await call.abort(grpc.StatusCode.INTERNAL, "a fault in Tocsin: its log has the details")


def _token_of(call: Call) -> str | None:
    for key, value in call.invocation_metadata() or ():
        scheme, _, token = str(value).partition(" ")
        if key == "authorization" and scheme.lower() == "bearer":
            return token.strip()
    return None
