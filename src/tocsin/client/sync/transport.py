"""The steps of a call that wait, for threads. `client/transport.py` says what each must do.

They use gRPC's blocking calls and no event loop, since gRPC's asyncio cannot outlive a fork.
"""

import os
import threading
import time
from collections.abc import Sequence
from typing import Any

import grpc
from grpc import ChannelConnectivity

from tocsin.client.forks import inside_grpc

Channel = grpc.Channel
sleep = time.sleep
owner = os.getpid

_STATES = {state.value[0]: state for state in ChannelConnectivity}
# Otherwise a thread of gRPC's would read each stream, and be inside gRPC when the process forks.
_NO_READER = ("SingleThreadedUnaryStream", 1)


@inside_grpc()
def dial(
    target: str, credentials: grpc.ChannelCredentials | None, options: Sequence[tuple[str, Any]]
) -> Channel:
    if credentials:
        return grpc.secure_channel(target, credentials, [*options, _NO_READER])
    return grpc.insecure_channel(target, [*options, _NO_READER])


@inside_grpc()
def close(channel: Channel) -> None:
    channel.close()


def is_connected(channel: Channel) -> bool:
    return _state(channel) is ChannelConnectivity.READY


def connects(channel: Channel, seconds: float) -> bool:
    pending = (ChannelConnectivity.IDLE, ChannelConnectivity.CONNECTING)
    deadline = time.monotonic() + seconds
    while _state(channel, try_to_connect=True) in pending and time.monotonic() < deadline:
        sleep(0.005)
    return is_connected(channel)


@inside_grpc()
def call(method: Any, request: object, **options: Any) -> Any:
    return method(request, **options)


open_stream = call


@inside_grpc()
def next_message(stream: Any, seconds: float) -> Any:
    timer = threading.Timer(seconds, stream.cancel)
    timer.daemon = True
    timer.start()
    try:
        return next(stream, None)
    except grpc.RpcError:
        if stream.cancelled():
            raise TimeoutError from None
        raise
    finally:
        timer.cancel()


@inside_grpc()
def _state(channel: Any, *, try_to_connect: bool = False) -> ChannelConnectivity:
    """The public way, `subscribe`, starts a thread that stays inside gRPC."""
    try:
        return _STATES[channel._channel.check_connectivity_state(try_to_connect)]
    except ValueError:
        return ChannelConnectivity.SHUTDOWN
