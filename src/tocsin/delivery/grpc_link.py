"""A channel to a gRPC executor, and calls through `Execute`."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import grpc

from tocsin.delivery import payloads
from tocsin.delivery.call import Call, Target
from tocsin.delivery.link import CONNECT_SECONDS, RECONNECT_SECONDS, Link, LinkContext
from tocsin.domain.behavior import GrpcExecutor, Secrets
from tocsin.domain.gate import Obstacle
from tocsin.domain.outcome import Failure, Outcome
from tocsin.domain.settling import timed_out
from tocsin.offloading import aside_if_large
from tocsin.v1.executor_pb2 import ExecuteRequest

SERVICE = "/tocsin.v1.ExecutorService"

_State = grpc.ChannelConnectivity
_OPTIONS: dict[str, Any] = {
    # An attempt is sent once.
    "grpc.enable_retries": 0,
    "grpc.service_config_disable_resolution": 1,
    "grpc.use_local_subchannel_pool": 1,
    # Or a call past the executor's limit on streams would wait unseen, and be sent however late.
    "grpc.http.max_concurrent_streams_reject_on_client": 1,
    # The defaults would leave runs waiting for up to two minutes after an executor is back.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": int(RECONNECT_SECONDS * 1000),
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    # Despite its name, this is the time that one try to connect may take.
    "grpc.min_reconnect_backoff_ms": CONNECT_SECONDS * 1000,
    # Finds a dead peer during a long call. Servers hang up on more than a ping in five minutes.
    "grpc.keepalive_time_ms": 330_000,
    "grpc.http2.max_pings_without_data": 0,
    # An oversize result or error is dropped or cut later, and must not fail the call here.
    "grpc.max_receive_message_length": 256 * 1024 * 1024,
    "grpc.max_metadata_size": 4 * 1024 * 1024,
    "grpc.absolute_max_metadata_size": 4 * 1024 * 1024,
}
# No status code tells that refusal, which is made before anything is sent, from an executor's.
_NO_STREAM = "subchannel at max number of connections, but no quota to send RPC"
_STREAM_WAIT_SECONDS = 1
_PREAMBLE = re.compile(r".*(last error: (\w+: )?(ipv[46]:\S+ )?|to remote host: )", re.DOTALL)

T = TypeVar("T")


class NoStream(Exception):
    """The executor's connection has as many calls open as it allows."""


class GrpcLink(Link):
    def __init__(self, executor: GrpcExecutor, secrets: Secrets, context: LinkContext):
        super().__init__(executor.address, context)
        self._channel = _channel(executor, secrets)
        self._execute: Any = self._channel.unary_unary(
            f"{SERVICE}/Execute", ExecuteRequest.SerializeToString, payloads.LazyResponse.FromString
        )
        self._waiting_for_stream = 0
        self._stream_freed = asyncio.Semaphore(0)

    @property
    def room(self) -> int:
        return 0 if self._waiting_for_stream else super().room

    async def run(self) -> None:
        async with self._channel:
            while True:
                state = self._channel.get_state(try_to_connect=True)
                if state is _State.READY:
                    self._found(None)
                elif state is _State.TRANSIENT_FAILURE:
                    self._found(await self._cause())
                elif not self.down:
                    self.tried.clear()
                await self._channel.wait_for_state_change(state)

    def obstacle(self) -> Obstacle | None:
        if self._channel.get_state(try_to_connect=True) is _State.READY:
            return None
        return self.down or self._connecting

    def send(self, calls: list[Call]) -> None:
        self._send_each(calls, lambda call: self._when_a_stream_is_free(lambda: self._call(call)))

    async def _when_a_stream_is_free(self, send: Callable[[], Awaitable[T]]) -> T:
        while True:
            with suppress(NoStream):
                result = await send()
                if self._waiting_for_stream:
                    self._stream_freed.release()
                return result
            self._waiting_for_stream += 1
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_STREAM_WAIT_SECONDS):
                        await self._stream_freed.acquire()
            finally:
                self._waiting_for_stream -= 1

    async def _call(self, call: Call) -> Outcome | None:
        request = await payloads.request_of(call)
        metadata = metadata_of(call.target)
        if call.traceparent:
            metadata += (("traceparent", call.traceparent),)
        loop, timeout = asyncio.get_running_loop(), call.target.behavior.timeout
        deadline = loop.time() + timeout.total_seconds() - 0.01
        # grpc.aio sends from a task of its own. This puts the last check right before that task.
        loop.call_soon(lambda: call.may_send(self._context.now()) or rpc.cancel())
        rpc: Any = self._execute(request, timeout=timeout.total_seconds(), metadata=metadata)
        try:
            response = await rpc
        except grpc.aio.AioRpcError as error:
            failure = failure_of(error)
            # At the deadline, the executor's side may be the first to hang up.
            return timed_out(timeout) if loop.time() >= deadline else failure
        if response is None:
            return Failure("its reply is malformed")
        return await aside_if_large(len(response.result), partial(payloads.outcome_of, response))

    async def _cause(self) -> str:
        """A channel that is down gives its reason only to a call, which fails at once."""
        check: Any = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        try:
            await check(b"", timeout=1)
        except grpc.aio.AioRpcError as error:
            return _PREAMBLE.sub("", error.details() or "")
        return "it is only just back"


def metadata_of(target: Target) -> tuple[tuple[str, str], ...]:
    secret = target.secrets.secret
    return (("authorization", f"Bearer {secret}"),) if secret else ()


def failure_of(error: grpc.aio.AioRpcError) -> Failure:
    """Raises `NoStream` if the call never left."""
    exhausted = error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    if exhausted and (error.details() or "").endswith(_NO_STREAM):
        raise NoStream
    return Failure(f"{error.code().name}: {error.details() or 'no reason was given'}")


def _channel(executor: GrpcExecutor, secrets: Secrets) -> grpc.aio.Channel:
    # With the scheme spelled out, a host that is named "unix" is still a host.
    address, tls, options = f"dns:///{executor.address}", executor.tls, list(_OPTIONS.items())
    if tls is None:
        return grpc.aio.insecure_channel(address, options)
    if tls.server_name:
        options.append(("grpc.ssl_target_name_override", tls.server_name))
    credentials = grpc.ssl_channel_credentials(
        tls.ca_certificate.encode() or None,
        secrets.client_key.encode() or None,
        tls.client_certificate.encode() or None,
    )
    return grpc.aio.secure_channel(address, credentials, options)
