import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

import grpc
import pytest

from tests.support import PATIENCE, free_port
from tocsin.client import Client, Executor
from tocsin.v1.executor_pb2_grpc import ExecutorServiceStub


@pytest.fixture(autouse=True)
def no_default_server(monkeypatch):
    """An executor looks for Tocsin, and must not find one that the machine happens to run."""
    monkeypatch.setenv("TOCSIN_SERVER", f"127.0.0.1:{free_port()}")


@pytest.fixture(scope="session")
def secret_key():
    return "A" * 43 + "="


@pytest.fixture(scope="module")
def shared_server(start_shared_server, secret_key):
    return start_shared_server(secret_key=secret_key)


@pytest.fixture
async def client(shared_server):
    async with Client(shared_server.address) as client:
        yield client


@pytest.fixture
def name(request):
    """An id that no other test uses."""
    return request.node.name.removeprefix("test_")


@pytest.fixture
def kit():
    """An executor that the test calls itself, as Tocsin would."""
    return Executor(register=False, grace=timedelta(0))


@pytest.fixture
async def serve():
    """`await serve(executor)` returns a stub for it."""
    async with AsyncExitStack() as stack:

        async def start(executor):
            address = await stack.enter_async_context(executor.serving("127.0.0.1:0"))
            channel = await stack.enter_async_context(grpc.aio.insecure_channel(address))
            return ExecutorServiceStub(channel)

        yield start


@pytest.fixture
def set_soon():
    """`await set_soon(event)` waits for a `threading.Event` and leaves the loop free."""

    async def wait(event):
        assert await asyncio.to_thread(event.wait, PATIENCE)

    return wait
