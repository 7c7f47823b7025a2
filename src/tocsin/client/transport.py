"""The steps of a call that wait, on asyncio. `sync/transport.py` has the same for threads."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import grpc
from grpc import ChannelConnectivity

Channel = grpc.aio.Channel
sleep = asyncio.sleep


def owner() -> object:
    """A channel works only for the owner that dialled it."""
    return asyncio.get_running_loop()


def dial(
    target: str, credentials: grpc.ChannelCredentials | None, options: Sequence[tuple[str, Any]]
) -> Channel:
    if credentials:
        return grpc.aio.secure_channel(target, credentials, options)
    return grpc.aio.insecure_channel(target, options)


async def close(channel: Channel) -> None:
    await channel.close()


def is_connected(channel: Channel) -> bool:
    return channel.get_state() is ChannelConnectivity.READY


async def connects(channel: Channel, seconds: float) -> bool:
    pending = (ChannelConnectivity.IDLE, ChannelConnectivity.CONNECTING)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (state := channel.get_state(try_to_connect=True)) in pending:
                await channel.wait_for_state_change(state)
    return is_connected(channel)


async def call(method: Any, request: object, **options: Any) -> Any:
    """Returns the reply."""
    return await method(request, **options)


def open_stream(method: Any, request: object, **options: Any) -> Any:
    return method(request, **options)


async def next_message(stream: Any, seconds: float) -> Any:
    """`None` at the end of the stream, and `TimeoutError` if it is silent for so long."""
    async with asyncio.timeout(seconds):
        return await stream.read() or None
