"""The connection to one IP address of a gRPC executor, and how many more calls it will take."""

import asyncio
import math
import re
import socket
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import grpc

from tocsin.delivery.link import CONNECT_SECONDS, LONGEST_RECONNECT_SECONDS, pause_between_tries
from tocsin.domain.behavior import Secrets, Tls

_State = grpc.ChannelConnectivity
_OPTIONS: dict[str, Any] = {
    # The link sends a refused call again itself, after another last check.
    "grpc.enable_retries": 0,
    # A proxy named in the environment would see secrets, and would be asked for loopback too.
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
    # Or a call past the executor's limit on streams would wait unseen, and be sent however late.
    "grpc.http.max_concurrent_streams_reject_on_client": 1,
    # The defaults would leave runs waiting for up to two minutes after an executor is back.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": LONGEST_RECONNECT_SECONDS * 1000,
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
# Servers built on gRPC's C core cancel calls at random once this many wait to be picked up, with
# a status that a running call could also get. Each of five replicas may fill a share.
_SERVERS_QUEUE = 1000
_SAMPLE_CALLS = 20
_MOST_NOT_PICKED_UP = _SERVERS_QUEUE // 5 - _SAMPLE_CALLS
_QUIET_SECONDS = 0.05
_RESAMPLE_SECONDS = 1
# After a refusal for being full, the calls allowed beyond that number double this often.
_DOUBLING_SECONDS = 0.5
_LONG_OUTAGE_SECONDS = 3
_PREAMBLE = re.compile(r".*(last error: (\w+: )?(ipv[46]:\S+ )?|to remote host: )", re.DOTALL)


class PeerAddress(NamedTuple):
    host: str
    """As the behavior has it, which is what its certificate must name."""
    port: int
    ip: str


class Peer:
    def __init__(
        self, address: PeerAddress, tls: Tls | None, secrets: Secrets, on_change: Callable[[], None]
    ) -> None:
        self._address = address
        self._new_channel = partial(_channel, address, tls, secrets)
        self.channel: Any = self._new_channel()
        self.problem: str | None = None
        """Why the last try to connect failed."""
        self.open_calls = 0
        self._on_change = on_change
        self._sent = self._picked_up = 0
        self._backed_up = asyncio.Event()
        self._stalled = False
        self._full_at = (-math.inf, 0)

    @property
    def connected(self) -> bool:
        return self.channel.get_state(try_to_connect=not self.problem) is _State.READY

    @property
    def capacity(self) -> int:
        """How many more calls it is thought to allow at once."""
        when, calls = self._full_at
        growth = int(2 ** min(20, (time.monotonic() - when) / _DOUBLING_SECONDS)) - 1
        return 0 if self._stalled else max(0, calls + growth - self.open_calls)

    @property
    def takes_a_call(self) -> bool:
        return not self._is_backed_up and self.capacity > 0 and self.connected

    @property
    def _is_backed_up(self) -> bool:
        return min(self._sent - self._picked_up, self.open_calls) >= _MOST_NOT_PICKED_UP

    def begin_call(self) -> int:
        """Returns its number."""
        self.open_calls += 1
        self._sent += 1
        if self._is_backed_up:
            self._backed_up.set()
        return self._sent

    def end_call(self) -> None:
        self.open_calls -= 1

    def note_answer(self, number: int) -> None:
        """A server picks calls up in order, so an answer also vouches for all earlier calls."""
        self._picked_up = max(self._picked_up, number)

    def note_full(self) -> None:
        """A call that is still counted as open was refused for being one too many."""
        self._full_at = (time.monotonic(), self.open_calls - 1)

    async def run(self) -> None:
        """Keeps it connected until it is cancelled, which cuts the calls that are open."""
        try:
            while True:
                async with asyncio.TaskGroup() as tasks:
                    telling = tasks.create_task(self._tell_long_calls_from_a_backlog())
                    await self._follow_until_long_gone()
                    telling.cancel()
                # gRPC's own tries cost several times as much, and a new channel makes none yet.
                old, self.channel = self.channel, self._new_channel()
                await old.close()
                while not await _accepts(self._address):
                    await pause_between_tries(LONGEST_RECONNECT_SECONDS)
        finally:
            await self.channel.close()

    async def _follow_until_long_gone(self) -> None:
        while True:
            state = self.channel.get_state(try_to_connect=True)
            if state is _State.READY:
                self.problem = None
            elif state is _State.TRANSIENT_FAILURE:
                # A channel that is down gives its reason only to a call, which fails at once.
                error = await self._check_health()
                details = (error.details() or "") if error else "it is only just back"
                self.problem = _PREAMBLE.sub("", details)
            self._on_change()
            changed = asyncio.ensure_future(self.channel.wait_for_state_change(state))
            try:
                if state is _State.TRANSIENT_FAILURE:
                    await asyncio.wait([changed], timeout=_LONG_OUTAGE_SECONDS)
                    back = changed.done() or await _accepts(self._address)
                    if not (back or changed.done() or self.open_calls):
                        return
                await changed
            finally:
                changed.cancel()

    async def _tell_long_calls_from_a_backlog(self) -> None:
        """Calls that stay unanswered for longer than any queue could last are being worked on."""
        while await self._backed_up.wait():
            picked_up, since, pause = self._picked_up, time.monotonic(), _QUIET_SECONDS
            while True:
                await asyncio.sleep(pause)
                if self._picked_up != picked_up or not self._is_backed_up:
                    break
                seconds = await self._time_to_empty_its_queue()
                self._stalled = seconds is None
                if seconds is None:
                    since = time.monotonic()
                elif (left := since + seconds - time.monotonic()) > 0:
                    pause = min(max(left, _QUIET_SECONDS), _RESAMPLE_SECONDS)
                elif self._picked_up == picked_up:
                    self._picked_up = self._sent
                    self._on_change()
                    break
            self._stalled = False
            if not self._is_backed_up:
                self._backed_up.clear()

    async def _time_to_empty_its_queue(self) -> float | None:
        """Judged by health checks, which take turns with that queue. None if it is not answering.

        A server without the health service answers that it has none, which will do.
        """
        began = time.monotonic()
        errors = await asyncio.gather(*(self._check_health() for _ in range(_SAMPLE_CALLS)))
        if any(error and error.code() is grpc.StatusCode.DEADLINE_EXCEEDED for error in errors):
            return None
        seconds_each = (time.monotonic() - began) / _SAMPLE_CALLS
        return seconds_each * (_SERVERS_QUEUE - _MOST_NOT_PICKED_UP)

    async def _check_health(self) -> grpc.aio.AioRpcError | None:
        try:
            await self.channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=1)
        except grpc.aio.AioRpcError as error:
            return error
        return None


async def _accepts(address: PeerAddress) -> bool:
    try:
        with socket.socket(socket.AF_INET6 if ":" in address.ip else socket.AF_INET) as probe:
            probe.setblocking(False)
            async with asyncio.timeout(CONNECT_SECONDS):
                await asyncio.get_running_loop().sock_connect(probe, (address.ip, address.port))
    except OSError:
        return False
    return True


def _channel(address: PeerAddress, tls: Tls | None, secrets: Secrets) -> grpc.aio.Channel:
    host, port, ip = address
    target = f"ipv6:[{ip}]:{port}" if ":" in ip else f"ipv4:{ip}:{port}"
    authority = (tls and tls.server_name) or f"{host}:{port}"
    options = [*_OPTIONS.items(), ("grpc.default_authority", authority)]
    if tls is None:
        return grpc.aio.insecure_channel(target, options)
    options.append(("grpc.ssl_target_name_override", tls.server_name or host.strip("[]")))
    credentials = grpc.ssl_channel_credentials(
        tls.ca_certificate.encode() or None,
        secrets.client_key.encode() or None,
        tls.client_certificate.encode() or None,
    )
    return grpc.aio.secure_channel(target, credentials, options)
