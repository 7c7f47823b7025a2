"""TLS towards executors of every kind. Their certificates are always verified."""

from contextlib import ExitStack

import grpc
import pytest

from tests.api.vocabulary import invalid, state
from tests.delivery.hooks import register, run
from tests.support import Executor
from tests.support.certificates import Authority
from tests.support.receiver import Receiver


@pytest.fixture(params=["grpc", "batch", "webhook"])
def serve(request, tocsin, authority):
    """Starts an executor. Returns what registers it with TLS options, and what it receives."""

    def webhook(host, client_ca):
        context = authority.server_context("executor", host, client_ca=client_ca)
        receiver = stack.enter_context(Receiver(context))
        return lambda **tls: register(tocsin, receiver.url, tls=tls), receiver.requests

    def over_grpc(host, client_ca):
        cert, key = (path.read_bytes() for path in authority.issue("executor", host))
        clients = client_ca and client_ca.read_bytes()
        credentials = grpc.ssl_server_credentials([(key, cert)], clients, bool(clients))
        tocsin.executor = executor = stack.enter_context(Executor(credentials))
        place = {"address": executor.address, "batch": request.param == "batch"}
        return lambda **tls: tocsin.register(grpc={**place, "tls": tls}), executor.calls

    with ExitStack() as stack:
        start = webhook if request.param == "webhook" else over_grpc
        yield lambda host=None, client_ca=None: start(host, client_ca)


def test_only_the_named_authority_and_name_are_trusted(tocsin, serve, authority, tmp_path):
    use, received = serve("executor.test")
    ca, other_ca = authority.ca.read_text(), Authority(tmp_path).ca.read_text()
    mistakes = [
        {"server_name": "executor.test"},
        {"server_name": "executor.test", "ca_certificate": other_ca},
        {"server_name": "other.test", "ca_certificate": ca},
        {"ca_certificate": ca},
    ]
    runs = []
    for tls in mistakes:
        # A behavior for each, so that their runs can wait together.
        tocsin.id += "+"
        use(**tls)
        runs.append(tocsin.invoke())
    for done in map(tocsin.wait, runs):
        assert state(done) == "FAILED/UNREACHABLE"
        assert "verif" in done.detail.lower()
    assert not received
    use(server_name="executor.test", ca_certificate=ca)
    assert state(run(tocsin)) == "SUCCEEDED"


def test_a_client_certificate_is_presented_and_its_key_is_write_only(tocsin, serve, authority):
    use, received = serve(client_ca=authority.ca)
    ca = authority.ca.read_text()
    cert, key = (path.read_text() for path in authority.issue("tocsin"))
    use(ca_certificate=ca)
    assert state(run(tocsin)).startswith("FAILED")
    assert not received
    assert "PRIVATE" not in str(use(ca_certificate=ca, client_certificate=cert, client_key=key))
    use(ca_certificate=ca, client_certificate=cert)
    assert state(run(tocsin)) == "SUCCEEDED"


def test_unusable_material_is_refused_by_name(tocsin, authority, receiver):
    cert, other_key = authority.issue("one")[0].read_text(), authority.issue("two")[1].read_text()
    for tls, cause in (
        ({"ca_certificate": "nonsense"}, "tls.ca_certificate"),
        ({"ca_certificate": "ü"}, "tls.ca_certificate"),
        ({"client_certificate": cert}, "go together"),
        ({"client_certificate": cert, "client_key": other_key}, "matching"),
        ({"server_name": "a b"}, "tls.server_name"),
    ):
        with invalid(cause):
            register(tocsin, receiver.url.replace("http", "https"), tls=tls)
