"""Errors, tokens, and what the client does when a replica fails."""

import asyncio
import subprocess
import sys
from datetime import timedelta

import grpc
import pytest
from grpc import StatusCode

from tests.support import free_port
from tocsin.client import CallError, Client, Connection, GrpcExecutor, connection
from tocsin.v1 import execution_pb2, execution_pb2_grpc


def test_importing_the_package_loads_nothing_heavy():
    check = "import sys, tocsin.client; assert not {'grpc', 'asyncio'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    ("server", "token", "cause"),
    [
        ("http://127.0.0.1:1", "", "write host:port"),
        ("127.0.0.1:1,127.0.0.1", "", "write host:port"),
        ("127.0.0.1:1", "“quoted”", "the token must be printable ASCII"),
    ],
)
def test_bad_settings_are_refused_before_any_call(server, token, cause):
    with pytest.raises(ValueError, match=cause):
        Connection(server, token=token)


async def test_a_server_that_is_not_there_is_named():
    address = f"127.0.0.1:{free_port()}"
    async with Client(address) as client:
        for call in (client.status, client.watch().__aenter__, lambda: client.wait("any")):
            with pytest.raises(CallError) as caught:
                await call()
            assert str(caught.value) == f"cannot reach the server at {address}: Connection refused"


async def test_a_call_goes_to_the_replica_that_is_there(shared_server):
    async with Client(f"127.0.0.1:{free_port()}, {shared_server.address}") as client:
        assert (await client.status()).version


async def test_a_frozen_replica_holds_up_no_watch_and_no_call_for_ever(
    start_server, shared_server, executor, monkeypatch
):
    first, second = start_server(database_url=shared_server.database_url), shared_server
    async with (
        Client(f"{first.address},{second.address}") as watcher,
        Client(first.address, timeout=0.2) as impatient,
        Client(second.address) as writer,
        watcher.watch() as events,
    ):
        await writer.register_behavior("job", GrpcExecutor(executor.address))
        monkeypatch.setattr(connection, "SILENCE_SECONDS", 1)
        first.freeze()
        await writer.create_schedule("daily", behavior_id="job", every=timedelta(days=1))
        assert (await anext(events)).schedule_id == "daily"
        with pytest.raises(CallError, match="did not answer in time"):
            await impatient.status()


class Unsteady(execution_pb2_grpc.ExecutionServiceServicer):
    """Fails in ways that are hard to time on a real server."""

    def __init__(self):
        self.requests = []

    async def InvokeBehavior(self, request, context):
        self.requests.append(request)
        if len(self.requests) == 1:
            await context.abort(StatusCode.UNAVAILABLE, "the reply was lost")
        return execution_pb2.InvokeBehaviorResponse()

    CancelExecution = InvokeBehavior

    async def WatchExecutions(self, request, context):
        self.requests.append(request)
        yield execution_pb2.WatchExecutionsResponse(cursor=request.cursor + "+")
        if request.cursor == "+":
            await context.abort(StatusCode.UNAVAILABLE, "stopping")
        if request.cursor == "++":
            await context.abort(StatusCode[request.schedule_id], "for good")


@pytest.fixture
async def unsteady():
    servicer, server = Unsteady(), grpc.aio.server()
    execution_pb2_grpc.add_ExecutionServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    async with Client(f"127.0.0.1:{port}") as client:
        yield client, servicer.requests
    await server.stop(None)


async def test_a_manual_run_is_asked_for_again_under_the_same_id(unsteady):
    client, requests = unsteady
    await client.invoke("job")
    assert len(requests) == 2
    assert requests[0].request_id == requests[1].request_id != ""


async def test_a_call_without_a_request_id_is_sent_once(unsteady):
    client, requests = unsteady
    with pytest.raises(CallError, match=r"^the reply was lost$"):
        await client.cancel("any")
    assert len(requests) == 1


@pytest.mark.parametrize("code", ["OUT_OF_RANGE", "UNAUTHENTICATED", "PERMISSION_DENIED"])
async def test_a_watch_resumes_until_that_could_lose_events(unsteady, code):
    client, requests = unsteady
    with pytest.raises(CallError, match="for good") as caught:
        async with asyncio.timeout(60):
            await anext(client.watch(schedule_id=code))
    assert caught.value.code.name == code
    assert [request.cursor for request in requests] == ["", "+", "++"]
