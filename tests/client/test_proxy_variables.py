"""A proxy that is set for the web never sees a call to Tocsin, or its token."""

import asyncio
import socket
import sys
from datetime import timedelta

import pytest

from tocsin.client import Client, Executor


@pytest.fixture(params=["http_proxy", "https_proxy", "grpc_proxy"])
def proxy(request, shared_server, monkeypatch):
    """Listens where the variable points. The server has already started, without it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for name in ("no_proxy", "no_grpc_proxy", "http_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(request.param, f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield listener


async def test_the_client_the_kit_and_the_cli_connect_directly(shared_server, proxy):
    executor = Executor(server=shared_server.address, grace=timedelta(0))
    executor.behavior("direct", detached=True)(lambda run: {"done": True})
    async with Client(shared_server.address, timeout=5) as client:
        await client.status()
        async with executor.serving("127.0.0.1:0"):
            done = await client.wait((await client.invoke("direct")).execution_id)
        await client.delete_behavior("direct")
    command = ("-m", "tocsin", "status", "--server", shared_server.address)
    cli = await asyncio.create_subprocess_exec(sys.executable, *command)

    assert (done.result, await cli.wait()) == ({"done": True}, 0)
    with pytest.raises(BlockingIOError):
        proxy.accept()
