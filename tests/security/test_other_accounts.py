"""With no token or secret, the machine's other users are kept out, and the owner is not."""

import os
import socket
import stat
import struct
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import grpc
import pytest

from tests.api.vocabulary import refused
from tests.client.calls import attempt
from tests.security.other_account import USER_ID, as_other_account, needs_root
from tests.security.people import METRICS_TOKEN
from tests.support import Api, free_port
from tests.support.api import CHANNEL_OPTIONS
from tests.support.manual import shell
from tocsin.client import Client, Executor
from tocsin.client.connection import Connection
from tocsin.v1.cluster_pb2 import GetStatusRequest, HoldDispatchRequest
from tocsin.v1.execution_pb2 import HeartbeatExecutionRequest, WatchExecutionsRequest
from tocsin.v1.executor_pb2 import ExecuteBatchRequest
from tocsin.v1.executor_pb2_grpc import ExecutorServiceStub


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


IPV6 = pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6")


def http_status(address, path, form=None, **headers):
    request = Request(f"http://{address}{path}", form, {"Sec-Fetch-Site": "same-origin", **headers})
    try:
        with urlopen(request) as page:
            return page.status
    except HTTPError as error:
        return error.code


@pytest.fixture(scope="module", params=["127.0.0.1", pytest.param("[::1]", marks=IPV6)])
def open_server(request, start_shared_server):
    address = f"{request.param}:0"
    return start_shared_server(listen=address, http_listen=address)


def test_the_owner_needs_no_token(open_server):
    assert open_server.api.cluster.GetStatus(GetStatusRequest()).admin
    assert {http_status(open_server.http_address, path) for path in ("/", "/metrics")} == {200}


@needs_root
def test_another_account_is_refused_over_grpc(open_server):
    with as_other_account(open_server.address) as address, Api(address) as api:
        with refused("PERMISSION_DENIED", f"uid {USER_ID}"):
            api.cluster.HoldDispatch(HoldDispatchRequest())
        with refused("PERMISSION_DENIED", "TOCSIN_ADMIN_TOKEN"):
            next(api.executions.WatchExecutions(WatchExecutionsRequest()))
        # An executor under another account reports with its attempt's token, as it always may.
        with refused("UNAUTHENTICATED", "attempt_token"):
            api.executions.HeartbeatExecution(HeartbeatExecutionRequest(attempt_token="made-up"))
    assert not open_server.api.cluster.GetStatus(GetStatusRequest()).HasField("hold")
    assert open_server.wait_for_log("audit", outcome="refused", method="HoldDispatch")


@needs_root
def test_another_account_is_refused_over_http(open_server):
    with as_other_account(open_server.http_address) as address:
        assert {http_status(address, path) for path in ("/", "/events", "/metrics")} == {403}
        assert http_status(address, "/dispatch/release", b"") == 403
        with refused("PERMISSION_DENIED", "only its own account"):
            Api(address, over_http=True).cluster.GetStatus(GetStatusRequest())
        assert {http_status(address, path) for path in ("/healthz", "/readyz")} == {200}


@needs_root
def test_prometheus_under_another_account_needs_only_the_metrics_token(start_server):
    server, bearer = start_server(metrics_token=METRICS_TOKEN), f"Bearer {METRICS_TOKEN}"
    with as_other_account(server.http_address) as address:
        assert http_status(address, "/metrics", Authorization=bearer) == 200
        assert http_status(address, "/", Authorization=bearer) == 403


@pytest.mark.parametrize("host", ["127.0.0.1", pytest.param("::ffff:127.0.0.1", marks=IPV6)])
@pytest.mark.parametrize("reset", [False, True])
def test_a_connection_that_has_ended_is_nobodys(host, reset):
    """The kernel would name root for a closed socket, and the owner of a listener on its port."""
    from tocsin.local_accounts import user_at, user_of_socket

    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection((host, listener.getsockname()[1]))
        ends = client.getsockname()[:2], client.getpeername()[:2]
        with listener.accept()[0] as accepted:
            assert user_at(*ends) == user_of_socket(accepted) == os.geteuid()
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
            client.close()
            assert user_at(*ends) is user_of_socket(accepted) is None
        assert user_at(listener.getsockname(), ends[0]) is None


async def test_where_accounts_cannot_be_told_there_is_a_token_that_the_owner_finds(
    start_server, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text("import socket\ndel socket.AF_NETLINK\n")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    search_path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    server = start_server(env={"PYTHONPATH": search_path})
    with refused("UNAUTHENTICATED"):
        server.api.cluster.GetStatus(GetStatusRequest())
    assert http_status(server.http_address, "/") == 401
    path = Path(server.wait_for_log("made an admin token")["path"])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    shell("tocsin hold", TOCSIN_SERVER=server.address)

    first_token = path.read_text()
    async with Connection(server.address) as connection:
        server.stop()
        assert not path.exists()
        server.start()
        assert (await connection.cluster.GetStatus(GetStatusRequest())).HasField("hold")
    assert path.read_text() != first_token


def kit_that_counts(runs, **options):
    kit = Executor(grace=timedelta(0), **options)
    kit.behavior("count")(runs.append)
    return kit


async def call_both_ways(address, **options):
    """The status codes of `Execute` and `ExecuteBatch`."""
    async with grpc.aio.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        stub, attempts = ExecutorServiceStub(channel), [attempt("count")]
        single = stub.Execute(*attempts, **options)
        batch = stub.ExecuteBatch([ExecuteBatchRequest(attempts=attempts)], **options)
        with suppress(grpc.RpcError):
            await batch.read()
        return {(await call.code()).name for call in (single, batch)}


@needs_root
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", pytest.param("[::1]", marks=IPV6)])
async def test_a_kit_with_no_secret_runs_nothing_for_another_account(host):
    runs = []
    kit = kit_that_counts(runs, register=False, server=f"127.0.0.1:{free_port()}")
    async with kit.serving(f"{host}:0") as address:
        with as_other_account(address.replace("localhost", "127.0.0.1")) as relayed:
            assert (await call_both_ways(relayed), runs) == ({"UNAUTHENTICATED"}, [])
        assert (await call_both_ways(address), len(runs)) == ({"OK"}, 2)


@needs_root
async def test_a_server_under_another_account_gets_in_with_the_secret():
    kit = kit_that_counts([], register=False, server=f"127.0.0.1:{free_port()}", secret="hush")
    async with kit.serving("127.0.0.1:0") as address:
        with as_other_account(address) as relayed:
            metadata = [("authorization", "Bearer hush")]
            assert await call_both_ways(relayed, metadata=metadata) == {"OK"}


async def test_where_accounts_cannot_be_told_a_kit_has_a_secret(start_server, monkeypatch):
    server, runs = start_server(secret_key="A" * 43 + "="), []
    monkeypatch.delattr(socket, "AF_NETLINK")
    async with (
        kit_that_counts(runs, server=server.address).serving("127.0.0.1:0") as address,
        Client(server.address) as client,
    ):
        assert await call_both_ways(address) == {"UNAUTHENTICATED"}
        await client.wait((await client.invoke("count")).execution_id)
    assert len(runs) == 1
    with pytest.raises(ValueError, match="set TOCSIN_EXECUTOR_SECRET"):
        async with kit_that_counts(runs, register=False, server=server.address).serving(
            "127.0.0.1:0"
        ):
            pass


@pytest.mark.parametrize("peer", ["", "unknown", "ipv4:"])
def test_a_caller_that_has_hung_up_is_no_account(peer):
    """gRPC has no address for a call whose connection closed before it was served."""
    from tocsin.local_accounts import user_of_grpc_peer

    assert user_of_grpc_peer(peer, ("127.0.0.1", 1)) is None
