"""What a server refuses to start with, and its own TLS."""

import json
import ssl
from urllib.request import Request, urlopen

import grpc
import pytest

from tests.security.people import ADMIN_TOKEN
from tests.support import ServerExited
from tests.support.certificates import Authority
from tests.support.manual import block_with, launcher, shell
from tests.support.tools import require
from tocsin.api.listening import free_address, server_tls
from tocsin.domain.errors import StartupError
from tocsin.settings import Settings
from tocsin.v1.cluster_pb2 import GetStatusRequest

PAGE = "docs/how-to/security.md"


@pytest.mark.parametrize("address", ["0.0.0.0:0", ":0", "[::]:0"])
def test_beyond_loopback_needs_an_admin_token(address):
    with pytest.raises(StartupError, match=r"beyond loopback.*TOCSIN_ADMIN_TOKEN"):
        free_address("--listen", address, Settings())


def test_a_database_with_tokens_needs_an_admin_token(admin, start_server):
    admin.person("ann")
    with pytest.raises(ServerExited, match=r"holds API tokens.*TOCSIN_ADMIN_TOKEN"):
        start_server(database_url=admin.server.database_url)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"admin_token": " "}, "empty"),
        ({"admin_token": "pässword"}, "printable ASCII"),
        ({"admin_token": "a"}, "ADMIN_TOKEN must have at least 16 characters"),
        ({"admin_token": f" {'a' * 15} "}, "at least 16 characters"),
        ({"admin_token": ADMIN_TOKEN, "metrics_token": "a"}, "METRICS_TOKEN must have at least 16"),
        ({"oidc_issuer": "https://id.test", "oidc_audience": "x"}, "needs TOCSIN_ADMIN_TOKEN"),
        ({"oidc_issuer": "https://id.test", "admin_token": "x" * 16}, "needs --oidc-audience"),
        ({"oidc_issuer": "http://id.test"}, "must be an https URL"),
        ({"oidc_issuer": "http://localhost.id.test"}, "must be an https URL"),
        ({"oidc_issuer": "https://me:hunter2@id.test"}, "no password"),
        ({"tls_client_ca": "ca.pem"}, "needs --tls-cert"),
    ],
)
def test_settings_that_would_protect_less_than_they_seem_to(settings, cause):
    with pytest.raises(StartupError, match=cause):
        Settings(**settings)


def test_unusable_tls_files_are_named(authority, tmp_path):
    (cert, key), (_, other_key) = authority.issue("one"), authority.issue("two")
    (empty := tmp_path / "empty.pem").touch()
    for files, cause in (
        ({"tls_key": other_key}, "matching"),
        ({"tls_key": tmp_path / "gone.key"}, "gone.key: No such file"),
        ({"tls_key": key, "tls_client_ca": empty}, "--tls-client-ca"),
    ):
        with pytest.raises(StartupError, match=cause):
            server_tls(Settings(tls_cert=cert, **files))


def test_client_certificates_guard_both_ports_and_replace_no_token(
    start_server, authority, tmp_path
):
    cert, key = authority.issue("server")
    tls = {"tls_cert": cert, "tls_key": key, "tls_client_ca": authority.ca}
    server = start_server(admin_token=ADMIN_TOKEN, **tls)

    def over_grpc(pair, token=ADMIN_TOKEN):
        files = [path.read_bytes() for path in (authority.ca, *reversed(pair))]
        api = server.connect(token, grpc.ssl_channel_credentials(*files))
        return api.cluster.GetStatus.future(GetStatusRequest()).code().name

    def over_http(pair):
        context = ssl.create_default_context(cafile=authority.ca)
        if pair:
            context.load_cert_chain(*pair)
        headers = {"authorization": f"Bearer {ADMIN_TOKEN}"}
        request = Request(f"https://{server.http_address}/metrics", headers=headers)
        with urlopen(request, context=context) as page:
            return page.status

    known = authority.issue("client")
    assert (over_grpc(known), over_grpc(known, None)) == ("OK", "UNAUTHENTICATED")
    assert over_http(known) == 200
    for pair in ((), Authority(tmp_path).issue("stranger")):
        assert over_grpc(pair) == "UNAVAILABLE"
        with pytest.raises(OSError, match=r"SSL|closed|reset|Broken pipe"):
            over_http(pair)
    assert server.api.cluster.GetStatus.future(GetStatusRequest()).code().name == "UNAVAILABLE"


def test_the_manual(start_server, executor, tmp_path):
    require("grpcurl")
    server = start_server(launcher=launcher(block_with(PAGE, "> admin.token"), tmp_path))

    def follow(*blocks):
        script = "".join(block_with(PAGE, words) for words in blocks)
        script = script.replace("127.0.0.1:7420", server.address)
        script = script.replace("127.0.0.1:7500", executor.address)
        return shell(script, tmp_path, TOCSIN_SERVER=server.address)

    assert "group:ops" in follow("tocsin token create", "tocsin grant set")
    server.kill()
    tls = launcher(block_with(PAGE, "--tls-cert"), tmp_path)
    server = start_server(database_url=server.database_url, launcher=tls)
    listed, end = json.JSONDecoder().raw_decode(output := follow("grpcurl -cacert"))
    assert [schedule["updated_by"] for schedule in listed["schedules"]] == ["ann"]
    assert "nightly" in output[end:]
