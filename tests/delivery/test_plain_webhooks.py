"""Any HTTP endpoint as a behavior, and receivers that detach a run."""

import json

import pytest
from cryptography.fernet import Fernet

from tests.api.vocabulary import Tocsin, invalid, refused, state
from tests.delivery.hooks import SECRET, register_as, run, scheduled_run
from tests.security.test_secrets import every_row
from tests.support.manual import shell
from tests.support.receiver import Receiver, hang_up, reply

TOKEN = "a-token-for-the-header"


def test_the_request_is_the_users_own(tocsin, receiver):
    headers = {"X-Team": "db", "Content-Type": "application/merge-patch+json", "User-Agent": "me"}
    url = receiver.url + "/vms/{entity_id}?again={entity_id}"
    register_as(tocsin, "PLAIN", url, TOKEN, method="patch", headers=headers)
    receiver.script(reply(200, {"on": True}))
    execution = run(tocsin, entity_id="a/b?c&é#", arguments={"power": "on", "wait": 7})
    (request,) = receiver.requests
    entity = "a%2Fb%3Fc%26%C3%A9%23"
    assert (request.method, request.path) == ("PATCH", f"/vms/{entity}?again={entity}")
    assert (request.body, execution.result) == (b'{"power":"on","wait":7}', {"on": True})
    headers |= {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": execution.execution_id}
    assert all(request.headers.get_all(name) == [headers[name]] for name in headers)
    assert "tocsin-attempt-token" not in request.headers


def test_it_needs_only_a_url_and_a_bare_get_has_no_body(tocsin, receiver):
    for method in ("", "GET"):
        register_as(tocsin, "PLAIN", receiver.url, method=method)
        assert state(run(tocsin)) == "SUCCEEDED"
    sent = [(r.method, r.body, r.headers["content-type"]) for r in receiver.requests]
    assert sent == [("POST", b"{}", "application/json"), ("GET", b"", None)]
    assert "authorization" not in receiver.requests[0].headers


@pytest.mark.parametrize("entity", ["", "..", "a/../b"])
def test_no_entity_leads_to_another_path(tocsin, receiver, entity):
    register_as(tocsin, "PLAIN", receiver.url + "/vms/{entity_id}", method="DELETE")
    execution = scheduled_run(tocsin, entity_id=entity)
    assert (len(execution.attempts), receiver.requests) == (1, [])
    assert "entity" in execution.detail


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (408, 2), (429, 2), (500, 2)])
def test_most_client_errors_are_permanent(tocsin, receiver, status, requests):
    register_as(tocsin, "PLAIN", receiver.url)
    receiver.script(reply(status))
    keys = [scheduled_run(tocsin).execution_id] * requests
    assert [request.headers["idempotency-key"] for request in receiver.requests] == keys


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_a_request_that_breaks_is_not_sent_again(tocsin, receiver, method):
    register_as(tocsin, "PLAIN", receiver.url, method=method)
    receiver.script(hang_up)
    assert (state(scheduled_run(tocsin)), len(receiver.requests)) == ("FAILED/OUTCOME_UNKNOWN", 1)


def test_credentials_in_headers_show_nowhere_and_follow_no_move(tocsin, receiver):
    options = {"secret_header": "X-Mine", "headers": {"Authorization": f"Token {TOKEN}", "A": "b"}}
    shown = register_as(tocsin, "PLAIN", receiver.url, "a-token-as-secret", **options).webhook
    assert shown.headers == {"Authorization": "***", "A": "b"}
    options["headers"] = dict(shown.headers)
    register_as(tocsin, "PLAIN", receiver.url + "/v2", **options)
    receiver.script(reply(401, f"{TOKEN} is wrong".encode()))
    assert run(tocsin).detail == "HTTP 401: *** is wrong"
    sent = receiver.requests[0].headers
    assert (sent["authorization"], sent["x-mine"]) == (f"Token {TOKEN}", "a-token-as-secret")
    assert "a-token" not in f"{tocsin.server.output}{every_row(tocsin.server.database_url)}"
    with Receiver() as other, invalid("never follows", "headers"):
        register_as(tocsin, "PLAIN", other.url, "new", **options)


def test_a_signing_key_never_becomes_a_token(tocsin, receiver):
    register_as(tocsin, "STANDARD", receiver.url, SECRET)
    assert not register_as(tocsin, "PLAIN", receiver.url).has_secret


def test_files_name_a_headers_credential(start_server, receiver, tmp_path):
    def tocsin(command, **variables):
        return shell(f"tocsin {command}", tmp_path, TOCSIN_SERVER=server.address, **variables)

    server = start_server(secret_key=Fernet.generate_key().decode())
    hook = Tocsin(server, None, "hook")
    plain = {"url": receiver.url, "format": "plain", "headers": {"X-Api-Key": TOKEN, "A": "b"}}
    chat = {"url": f"{receiver.url}/{TOKEN}", "format": "slack"}
    both = [{"behavior_id": "hook", "webhook": plain}, {"behavior_id": "chat", "webhook": chat}]
    (tmp_path / "clear.json").write_text(json.dumps({"behaviors": both}))
    shown = tocsin("diff clear.json || tocsin apply clear.json && tocsin export | tee export.yaml")
    assert "TOCSIN_HOOK_HEADER_X_API_KEY" in shown
    assert TOKEN not in shown

    hook.call("DeleteBehavior", behavior_id="hook")
    tocsin("apply export.yaml", TOCSIN_HOOK_HEADER_X_API_KEY="another")
    run(hook)
    assert [receiver.requests[0].headers[name] for name in ("x-api-key", "a")] == ["another", "b"]


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("PLAIN", {"method": "CONNECT"}, "webhook.method must be one of"),
        ("PLAIN", {"headers": {"A": "b\r\nC: d"}}, "one line"),
        ("PLAIN", {"headers": {"X-Key": "b\nC: d"}}, "one line"),
        ("PLAIN", {"headers": {"A: b": ""}}, "no header can have"),
        ("PLAIN", {"headers": {"Host": "b"}}, "only Tocsin may set"),
        ("PLAIN", {"headers": {"A": "b", "a": "c"}}, "twice"),
        ("PLAIN", {"headers": {"X-Key": "***"}}, "none is stored"),
        ("PLAIN", {"headers": {"Authorization": "b"}, "secret": "c"}, "twice"),
        ("PLAIN", {"url": "http://me:pass@127.0.0.1", "secret": "c"}, "twice"),
        ("PLAIN", {"url": "http://{entity_id}.localhost/"}, "webhook.url"),
        ("PLAIN", {"secret_header": "X-Key"}, "secret is required"),
        ("PLAIN", {"secret": "a\nb"}, "printable"),
        ("SLACK", {"url": "http://me:pass@127.0.0.1", "secret": "c"}, "twice"),
        ("SLACK", {"method": "PUT"}, "needs the format PLAIN"),
        ("PAGERDUTY", {}, "Integration Key"),
        ("PAGERDUTY", {"detach_on_202": True, "secret": "a"}, "never completes"),
        (None, {}, "choose the format PLAIN"),
    ],
)
def test_a_bad_definition_is_refused_and_not_stored(tocsin, receiver, format, options, cause):
    with invalid(cause):
        register_as(tocsin, format, **{"url": receiver.url} | options)
    with refused("NOT_FOUND"):
        tocsin.call("GetBehavior", behavior_id=tocsin.id)


@pytest.mark.parametrize("format", ["STANDARD", "VCF", "PLAIN"])
def test_after_a_202_the_receiver_completes_the_run(tocsin, receiver, format):
    def accept_and_see_off(request):
        reply(202)(request)
        request.connection.recv(1)
        request.abandoned = True

    register_as(tocsin, format, receiver.url, SECRET, detach_on_202=True)
    receiver.script(accept_and_see_off)
    execution = tocsin.invoke()
    (request,) = receiver.wait_for_requests()
    tocsin.until(lambda _: request.abandoned, execution)
    token = request.headers["tocsin-attempt-token"]
    beat = tocsin.call("HeartbeatExecution", attempt_token=token)
    assert float(request.headers["tocsin-lease"]) == beat.lease.ToTimedelta().total_seconds()
    assert tocsin.call("CompleteExecution", attempt_token=token, result={"rows": 3}).recorded
    assert tocsin.wait(execution).result == {"rows": 3}
    assert state(run(tocsin)) == "SUCCEEDED"
