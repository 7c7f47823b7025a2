"""A webhook's URL is sent as written, its tokens stay secret, and no secret follows a move."""

import json
import sys

import pytest
from cryptography.fernet import Fernet

from tests.api.vocabulary import Tocsin, invalid, state
from tests.delivery.hooks import SECRET, register, run
from tests.security.test_secrets import every_row
from tests.support import free_port, sql
from tests.support.manual import shell
from tests.support.receiver import Receiver, reply
from tocsin.domain.behavior import Secrets
from tocsin.store.vault import Vault

TOKEN, PATH = "a-token-in-the-query", "/hooks/a-token-in-the-path"
SHORT_SECRET = "whsec_QQ=="


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("/a%2Fb%3Ac%40d/../e?to=me%40x%2F%3a&plus=a+b%2B&flag&empty=", None),
        ("/ü/100%?q=é|#top", "/%C3%BC/100%25?q=%C3%A9%7C"),
        ("?a=1", "/?a=1"),
    ],
)
def test_the_path_and_query_are_sent_as_written(tocsin, receiver, written, sent):
    register(tocsin, receiver.url.replace("//", "//me:pass@") + written)
    run(tocsin)
    assert receiver.requests[0].path == (sent or written)


def test_tokens_show_nowhere_and_are_kept_by_their_stars(tocsin, receiver):
    shown = register(tocsin, f"{receiver.url}{PATH}?v=2&key={TOKEN}&{TOKEN}", secret_path=True)
    assert shown.webhook.url == f"{receiver.url}/***?v=***&key=***&***"
    register(tocsin, f"{receiver.url}/***?key=***&v=3", secret="", secret_path=True)
    receiver.script(
        lambda request: reply(404, f"Cannot POST {request.path} 3 times".encode())(request),
        reply(200, {"key": TOKEN}),
        reply(200, {"v": 3, "kind": "hooks"}),
    )
    assert run(tocsin).detail == "HTTP 404: Cannot POST ***?key=***&v=*** 3 times"
    assert "holds the behavior's secret" in run(tocsin).detail
    assert run(tocsin).result == {"v": 3, "kind": "hooks"}
    assert receiver.requests[0].path == f"{PATH}?key={TOKEN}&v=3"
    assert "a-token" not in f"{tocsin.server.output}{every_row(tocsin.server.database_url)}"

    for rest, secret_path, cause in (
        ("/***?other=***", True, "none is stored"),
        ("/***?key=***", False, "set webhook.secret_path"),
    ):
        with invalid(cause):
            register(tocsin, receiver.url + rest, secret_path=secret_path)


def test_files_name_the_tokens_and_never_show_them(start_server, receiver, tmp_path):
    def tocsin(command, **variables):
        return shell(f"tocsin {command}", tmp_path, TOCSIN_SERVER=server.address, **variables)

    server = start_server(secret_key=Fernet.generate_key().decode())
    hook = Tocsin(server, None, "hook")
    webhook = {"url": f"{receiver.url}{PATH}?key={TOKEN}", "secret_path": True}
    behavior = {"behavior_id": "hook", "webhook": webhook, "secret": {"env": "SECRET"}}
    (tmp_path / "clear.json").write_text(json.dumps({"behaviors": [behavior]}))
    shown = tocsin("diff clear.json || tocsin apply clear.json", SECRET=SECRET)
    tocsin("export > export.yaml && tocsin diff export.yaml")
    assert "/***?key=***" in shown
    assert "a-token" not in shown + (tmp_path / "export.yaml").read_text()

    hook.call("DeleteBehavior", behavior_id="hook")
    parts = {"TOCSIN_HOOK_PATH": PATH, "TOCSIN_HOOK_QUERY": f"key={TOKEN}"}
    tocsin("apply export.yaml && tocsin diff clear.json", TOCSIN_HOOK_SECRET=SECRET, **parts)
    run(hook)
    assert receiver.requests[0].path == f"{PATH}?key={TOKEN}"


def test_no_stored_secret_follows_a_webhook_to_another_origin(tocsin, receiver, authority):
    cert, key = (path.read_text() for path in authority.issue("tocsin"))
    whole = {"login": "me:pass", "path": PATH, "query": TOKEN, "secret": SECRET, "key": key}

    def put(port, **changed):
        given = whole | changed
        url = "https://{login}@127.0.0.1:{port}{path}?key={query}".format(port=port, **given)
        tls = {"client_certificate": cert, "client_key": given["key"]}
        register(tocsin, url, secret=given["secret"], tls=tls, secret_path=True)

    put(receiver.port)
    for left_out, name in (
        ({"secret": ""}, "send the secret again"),
        ({"login": "me:***"}, "password"),
        ({"path": "/***"}, "path"),
        ({"query": "***"}, "query"),
        ({"key": ""}, "client_key"),
    ):
        put(receiver.port, **left_out)
        with invalid("new address", name):
            put(free_port(), **left_out)
    put(free_port())


def test_nor_a_grpc_executor(tocsin):
    first, second, third = (f"127.0.0.1:{free_port()}" for _ in range(3))
    tocsin.register(grpc={"address": first, "tls": {}}, secret="hush")
    for moved in ({"address": second, "tls": {}}, {"address": first}):
        with invalid("send the secret again"):
            tocsin.register(grpc=moved)
    with invalid("send the secret again"):
        register(tocsin, f"https://{first}", secret="", format="VCF")
    tocsin.register(grpc={"address": f"{first},{second}"}, secret="hush")
    assert tocsin.register(grpc={"address": second, "batch": True}).has_secret
    with invalid("send the secret again"):
        tocsin.register(grpc={"address": f"{second},{third}"})


def test_a_new_signing_secret_needs_24_bytes(tocsin, receiver):
    with invalid("at least 24 bytes"):
        register(tocsin, receiver.url, secret=f"whsec_{'A' * 31}=")
    register(tocsin, receiver.url, secret=f"whsec_{'A' * 32}")


def test_what_the_first_release_stored_goes_on_and_is_sealed(start_server, receiver):
    key, url = Fernet.generate_key().decode(), f"{receiver.url}/run?key={TOKEN}"
    server = start_server(secret_key=key)
    tocsin = Tocsin(server, None, "old")
    executor = {"type": "webhook", "url": url}
    definition = json.dumps({"behavior_id": "old", "executor": executor, "has_secret": True})
    sealed = Vault([key], "").seal(Secrets(SHORT_SECRET)).hex()
    insert = f"INSERT INTO behaviors VALUES ('old', '{definition}', '\\x{sealed}', now(), now())"
    sql(server.database_url, insert)
    before = tocsin.call("GetBehavior", behavior_id="old").behavior
    assert before.webhook.url == f"{receiver.url}/run?key=***"
    run(tocsin)

    server.restart()
    assert TOKEN not in str(every_row(server.database_url))
    run(tocsin)
    assert [request.path for request in receiver.requests] == [f"/run?key={TOKEN}"] * 2
    assert register(tocsin, url, secret=SHORT_SECRET) == before


# Leaves the server with no folder for temporary files, as a read-only root does.
NO_TEMPORARY_FOLDER = """
import runpy, sys, tempfile
tempfile.tempdir = "/proc/none"
sys.argv = sys.argv[3:]
runpy.run_module("tocsin", run_name="__main__")
"""


def test_a_client_key_needs_no_temporary_folder(start_server, authority):
    launcher = [sys.executable, "-c", NO_TEMPORARY_FOLDER]
    server = start_server(launcher=launcher, secret_key=Fernet.generate_key().decode())
    tocsin = Tocsin(server, None, "hook")
    cert, key = (path.read_text() for path in authority.issue("tocsin"))
    tls = {"ca_certificate": authority.ca.read_text(), "client_certificate": cert}
    with Receiver(authority.server_context("receiver", client_ca=authority.ca)) as receiver:
        register(tocsin, receiver.url, tls=tls | {"client_key": key})
        assert state(run(tocsin)) == "SUCCEEDED"
