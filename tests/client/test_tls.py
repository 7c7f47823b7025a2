"""TLS with a private authority and client certificates, in both directions."""

import grpc
import pytest

from tests.client.calls import attempt
from tests.support.certificates import Authority
from tocsin.client import CallError, Client, ExecutionState, Executor, ExecutorTls, Tls
from tocsin.v1.executor_pb2_grpc import ExecutorServiceStub

TOKEN = "an-admin-token-for-the-tls-tests"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def tls(authority):
    cert, key = authority.issue("peer")
    return Tls(ca=authority.ca, cert=cert, key=key)


@pytest.fixture(scope="module")
def server(start_shared_server, tls, secret_key):
    return start_shared_server(
        admin_token=TOKEN,
        secret_key=secret_key,
        tls_cert=tls.cert,
        tls_key=tls.key,
        tls_client_ca=tls.ca,
    )


async def test_a_detached_run_over_mutual_tls_set_up_by_the_environment(server, tls, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", server.address)
    monkeypatch.setenv("TOCSIN_TOKEN", f"{TOKEN}\n")
    monkeypatch.setenv("TOCSIN_CA_CERT", str(tls.ca))
    monkeypatch.setenv("TOCSIN_CLIENT_CERT", str(tls.cert))
    monkeypatch.setenv("TOCSIN_CLIENT_KEY", str(tls.key))
    reach = ExecutorTls(
        ca_certificate=tls.ca.read_text(),
        client_certificate=tls.cert.read_text(),
        client_key=tls.key.read_text(),
    )
    executor = Executor(secret="sesame", tls=tls, advertise_tls=reach)
    executor.behavior("job", detached=True)(lambda run: None)
    async with Client() as client, executor.serving("127.0.0.1:0"):
        done = await client.wait((await client.invoke("job")).execution_id)
    assert done.state is ExecutionState.SUCCEEDED


async def test_a_failed_handshake_names_its_cause(server, tls, executor):
    for address, mistaken, cause in (
        (server.address, Tls(cert=tls.cert, key=tls.key), "issuer certificate"),
        (executor.address, tls, "it does not use TLS"),
    ):
        async with Client(address, tls=mistaken) as client:
            with pytest.raises(CallError, match=f"cannot reach the server at {address}: .*{cause}"):
                await client.status()


async def test_an_executor_can_demand_a_certificate(tls):
    async with Executor(register=False, tls=tls).serving("127.0.0.1:0") as address:
        for caller, code in ((Tls(ca=tls.ca), "UNAVAILABLE"), (tls, "OK")):
            async with grpc.aio.secure_channel(address, caller.channel_credentials()) as channel:
                call = ExecutorServiceStub(channel).Execute(attempt("job"))
                assert (await call.code()).name == code


def test_an_unusable_file_is_named(authority, tls, tmp_path):
    _, other_key = authority.issue("other")
    for broken, cause in (
        (Tls(ca=tmp_path / "gone.pem"), "gone.pem.*No such file"),
        (Tls(ca=tls.key), "peer.key"),
        (Tls(cert=tls.cert, key=other_key), "other.key.*mismatch"),
        (Tls(cert=tls.cert), "together"),
    ):
        with pytest.raises(ValueError, match=cause):
            broken.channel_credentials()
