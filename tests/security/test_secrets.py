"""Secrets stay secret, and their key can be rotated or lost."""

import base64
import secrets
from urllib.request import Request, urlopen

import grpc
import pytest

from tests.api.vocabulary import Tocsin, refused, state
from tests.delivery.hooks import SECRET, register, run
from tests.security.people import ADMIN_TOKEN, DATABASE_PASSWORD, METRICS_TOKEN
from tests.support import ServerExited, accept, fail, sql, succeed
from tests.support.manual import block_with, launcher, shell
from tests.support.receiver import Receiver, hang_up, reply
from tocsin.domain.behavior import Secrets
from tocsin.domain.errors import StartupError, WrongState
from tocsin.store.vault import Vault, key_from_file

PAGE = "docs/how-to/security.md"
PASSWORD = "the-password-in-the-url"
LOGIN = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
KEY = SECRET.removeprefix("whsec_")


def test_no_secret_shows_anywhere_even_if_the_executor_repeats_it(admin, authority):
    cert, client_key = (path.read_text() for path in authority.issue("tocsin"))
    ann, server = admin.person("ann", "INVOKE"), admin.server
    stream = admin.call("WatchExecutions", behavior_id=admin.id)
    shown = [next(stream), admin.register(secret=SECRET)]

    admin.answer(fail(f"refused {SECRET}"), succeed(sent=SECRET), accept())
    assert run(ann).detail == "refused ***"
    assert "holds the behavior's secret" in run(ann).detail
    detached, token = ann.invoke(), admin.calls(3)[-1].request.attempt_token
    admin.call("CompleteExecution", attempt_token=token, failure={"message": SECRET})
    assert ann.wait(detached).detail == "***"

    ca = authority.ca.read_text()
    tls = {"ca_certificate": ca, "client_certificate": cert, "client_key": client_key}
    with Receiver(authority.server_context("receiver")) as receiver:
        url = receiver.url.replace("//", f"//me:{PASSWORD}@")
        shown.append(register(admin, url, tls=tls))
        answers = [
            reply(401, f"{KEY} {PASSWORD} Basic {LOGIN}".encode()),
            reply(500, b"x" * 2025 + SECRET.encode()),
            reply(200, {"authorization": f"Basic {LOGIN}"}),
            reply(200, {"password": PASSWORD}),
            reply(200, {PASSWORD: 2**60}),
            lambda request: request.connection.sendall(f"{PASSWORD}\r\n\r\n".encode()),
            hang_up,
        ]
        receiver.script(*answers)
        shown += [run(ann) for _ in answers]
        assert len(receiver.requests) == len(answers)
    shown.append(last := run(ann))
    for bad in ({"url": f"{url}:x"}, {"url": url, "secret": f"{SECRET}!"}):
        with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT") as caught:
            register(admin, **bad)
        shown.append(caught.value)

    while not any(event.execution_id == last.execution_id for event in shown[0].events):
        shown.insert(0, next(stream))
    stream.cancel()
    shown += [admin.history(), admin.call("ListBehaviors"), admin.call("ListTokens")]
    shown.append(shell("tocsin export", TOCSIN_SERVER=server.address, TOCSIN_TOKEN=ADMIN_TOKEN))
    metrics = Request(
        f"{server.http_url}/metrics", None, {"authorization": f"Bearer {METRICS_TOKEN}"}
    )
    with urlopen(metrics) as page:
        shown.append(page.read())
    admin.audit()
    everything = f"{shown}{server.output}{every_row(server.database_url)}"
    assert f"me:***@127.0.0.1:{receiver.port}" in everything
    tokens = ann.token, ADMIN_TOKEN, METRICS_TOKEN, server.flags["secret_key"]
    for value in (KEY[:10], PASSWORD, LOGIN, client_key.split("\n")[2], DATABASE_PASSWORD, *tokens):
        assert value not in everything


def every_row(url):
    """As a dump has them, with bytes as they are."""
    tables = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return [tuple(row) for (table,) in tables for row in sql(url, f"TABLE {table}")]


def test_a_key_is_rotated_and_a_lost_one_is_got_over(start_server, executor, tmp_path):
    def start(words, **options):
        script = launcher(block_with(PAGE, words), tmp_path)
        server = start_server(database_url=keyless.database_url, launcher=script, **options)
        return Tocsin(server, executor, "job")

    def bearer(tocsin):
        assert state(run(tocsin)) == "SUCCEEDED"
        return tocsin.calls()[-1].metadata["authorization"]

    keyless = start_server()
    without = Tocsin(keyless, executor, "job")
    without.register()
    with refused("FAILED_PRECONDITION", "needs TOCSIN_SECRET_KEY"):
        without.register(secret="first")

    first = start("> old.key")
    first.register(secret="first")
    first.server.kill()
    assert "cannot be read: TOCSIN_SECRET_KEY is not set" in run(without).detail
    with refused("FAILED_PRECONDITION", "is not set"):
        without.register(secret="second")
    assert executor.calls == []
    keyless.kill()

    rotated = start("> new.key")
    rotated.server.wait_for_log("secrets moved to the first key", count=1)
    assert bearer(rotated) == "Bearer first"
    rotated.server.kill()
    ((sealed,),) = sql(keyless.database_url, "SELECT sealed_secrets FROM behaviors")
    assert Vault([(tmp_path / "new.key").read_text()], "").open("job", sealed).secret == "first"
    with pytest.raises(ServerExited, match=r"not the key that it was .*--allow-unreadable-secrets"):
        start("> old.key")

    lost = start("--allow-unreadable-secrets")
    lost.server.wait_for_log("unreadable secret", behavior_id="job")
    future = lost.start(retry_policy={"max_retries": 0}).future
    lost.until(lambda seen: "cannot be read" in seen.detail, future)
    with refused("FAILED_PRECONDITION", "send the secret again"):
        lost.register()
    lost.register(secret="second")
    assert state(lost.wait(future)) == "SUCCEEDED"
    sent = [call.metadata["authorization"] for call in executor.calls]
    assert sent == ["Bearer first", "Bearer second"]


def test_any_key_opens_and_the_first_seals():
    old, new = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    sealed = Vault([new, old], "").seal(Secrets("s"))
    assert Vault([old, f" {new}="], "").open("job", sealed) == Secrets("s")
    with pytest.raises(WrongState, match="the key is not the key"):
        Vault([old], "the key").open("job", sealed)


@pytest.mark.parametrize("key", ["", "hunter2", "ü" * 43, "ab" * 32], ids=len)
def test_a_malformed_key_is_named_but_not_quoted(key):
    with pytest.raises(StartupError, match=r"^the key must be 32 bytes in URL-safe base64; make"):
        Vault([key], "the key")


def test_the_private_databases_key_is_made_once_and_for_its_owner_alone(tmp_path):
    path = tmp_path / "secret.key"
    assert key_from_file(path) == key_from_file(path)
    assert path.stat().st_mode & 0o777 == 0o600
