# Written by `make stubs`. Change client/replicas.py, not this file.
"""Keeps a channel to one working replica, and moves on when that one fails."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import grpc
from grpc import StatusCode

from tocsin.client.errors import UNREACHABLE, CallError
from tocsin.client.forks import fork_lock
from tocsin.client.sync import transport
from tocsin.client.tls import Tls

_CONNECT_SECONDS = 3
_OPTIONS = (
    # gRPC would send every call, and its token, through whatever `http_proxy` names.
    ("grpc.enable_http_proxy", 0),
    # Without this a new channel would share the very connection that it is meant to replace.
    ("grpc.use_local_subchannel_pool", 1),
    # Spreads new channels over the addresses of one name.
    (
        "grpc.service_config",
        '{"loadBalancingConfig": [{"pick_first": {"shuffleAddressList": true}}]}',
    ),
)
_PLAINER = {
    "WRONG_VERSION_NUMBER": "it does not use TLS",
    "Socket closed": "it hung up; it may be stopping, or need TLS or a client certificate",
}


class SyncReplicas:
    def __init__(self, server: str, tls: Tls | None) -> None:
        self._server = server
        self._addresses = [address.strip() for address in server.split(",")]
        for address in self._addresses:
            split_address(address)
        self._credentials = tls.channel_credentials() if tls else None
        self._current: transport.Channel | None = None
        self._owner: object = None
        self._calls: Counter[transport.Channel] = Counter()

    @contextmanager
    def channel(self) -> Iterator[transport.Channel]:
        """A channel for one call. gRPC's errors and `TimeoutError` leave it as `CallError`."""
        for untried in reversed(range(len(self._addresses))):
            with self._borrow() as channel:
                # Nothing has been sent yet, so any call may move on to the next address.
                if untried and not transport.connects(channel, _CONNECT_SECONDS):
                    self._retire(channel)
                    continue
                try:
                    yield channel
                except (grpc.RpcError, TimeoutError) as error:
                    explained = self._explain(error, channel)
                    if explained.transient:
                        self._retire(channel)
                    raise explained from None
                return

    def close(self) -> None:
        with fork_lock:
            self._current, channels = None, list(self._calls)
        for channel in channels:
            transport.close(channel)

    @contextmanager
    def _borrow(self) -> Iterator[transport.Channel]:
        with fork_lock:
            if not self._current or self._owner != transport.owner():
                target = f"dns:///{self._addresses[0]}"
                self._current = transport.dial(target, self._credentials, _OPTIONS)
                self._owner = transport.owner()
            channel = self._current
            self._calls[channel] += 1
        try:
            yield channel
        finally:
            with fork_lock:
                self._calls[channel] -= 1
                unused = [
                    c for c in list(self._calls) if not (self._calls[c] or c is self._current)
                ]
                for retired in unused:
                    del self._calls[retired]
            for retired in unused:
                transport.close(retired)

    def _retire(self, channel: transport.Channel) -> None:
        """A frozen replica's connection looks healthy for ever, so a failed one is not reused."""
        with fork_lock:
            if channel is self._current:
                self._current = None
                self._addresses.append(self._addresses.pop(0))

    def _explain(
        self, error: grpc.RpcError | TimeoutError, channel: transport.Channel
    ) -> CallError:
        if isinstance(error, TimeoutError) or error.code() is StatusCode.DEADLINE_EXCEEDED:
            message = f"the server at {self._server} did not answer in time"
            return CallError(StatusCode.DEADLINE_EXCEEDED, message)
        refusal = CallError.of(error)
        connected = transport.is_connected(channel)
        if refusal.code is StatusCode.UNAVAILABLE and not (connected or refusal.reason):
            message = f"cannot reach the server at {self._server}: {_root_cause(refusal.message)}"
            return CallError(refusal.code, message, UNREACHABLE)
        return refusal


def split_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):([0-9]{1,5})", address)
    if not match or int(match[2]) > 65_535:
        raise ValueError(f"{address!r} is not an address: write host:port, like 127.0.0.1:7420")
    return match[1], int(match[2])


def _root_cause(details: str) -> str:
    """gRPC gives a chain of causes, of which the last says most."""
    last = details.removesuffix(": OK").rpartition(": ")[2].rstrip("]")
    return next((plain for sign, plain in _PLAINER.items() if sign in last), last)
