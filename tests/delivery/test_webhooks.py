"""What a real server sends to a webhook, and what it makes of the reply."""

import base64
import hashlib
import hmac
import json
import socket
import subprocess
import sys
import time
from email.utils import format_datetime, parsedate_to_datetime

import pytest
from cryptography.fernet import Fernet
from standardwebhooks import Webhook, WebhookVerificationError

from tests.api.vocabulary import HOUR, MINUTE, SECOND, Tocsin, invalid, now, state, when
from tests.delivery.hooks import SECRET, register, run
from tests.support import clean_environment, eventually, free_port
from tests.support.manual import block_with, blocks, shell
from tests.support.receiver import Receiver, hang_up, reply, stall

PAGE = "docs/how-to/webhooks.md"


def test_standard_is_verified_by_the_specifications_library(tocsin, receiver):
    register(tocsin, f"{receiver.url}/hook?team=ops")
    receiver.script(reply(500))
    future = tocsin.start(entity_id="vm-1", arguments={"name": "Zoë"}).future
    for number, request in enumerate(receiver.wait_for_requests(2), start=1):
        body = Webhook(SECRET).verify(request.body, dict(request.headers))
        assert body.pop("attempt_token")
        assert body == {
            "execution_id": future.execution_id,
            "attempt": number,
            "schedule_id": tocsin.id,
            "behavior_id": tocsin.id,
            "entity_id": "vm-1",
            "due_time": when(future.due_time).isoformat().replace("+00:00", "Z"),
            "trigger": "TRIGGER_SCHEDULED",
            "arguments": {"name": "Zoë"},
        }
        assert (request.method, request.path) == ("POST", "/hook?team=ops")
        assert request.headers["webhook-id"] == future.execution_id
        assert request.headers["content-type"] == "application/json"
        assert "authorization" not in request.headers
        with pytest.raises(WebhookVerificationError):
            Webhook(SECRET).verify(request.body + b" ", dict(request.headers))


def test_vcf_signs_four_lines(tocsin, receiver):
    secret = "pläin text"
    register(tocsin, f"{receiver.url}/a%20b/hook?x=1", format="VCF", secret=secret)
    done = run(tocsin, entity_id="urn:vm:1", arguments={"b": [1, 2]})
    (request,) = receiver.requests

    digest = "SHA-512=" + base64.b64encode(hashlib.sha512(request.body).digest()).decode()
    date = request.headers["date"]
    lines = f"host: 127.0.0.1\ndate: {date}\n(request-target): post /a%20b/hook\ndigest: {digest}"
    signature = hmac.new(secret.encode("utf-8"), lines.encode(), hashlib.sha512).digest()
    assert request.headers["x-vcloud-digest"] == digest
    assert request.headers["x-vcloud-signature"] == (
        'algorithm="hmac-sha512",headers="host date (request-target) digest",'
        f'signature="{base64.b64encode(signature).decode()}"'
    )
    assert date.endswith(" GMT")
    assert abs(parsedate_to_datetime(date) - when(done.attempts[0].start_time)) < MINUTE
    assert request.body == json.dumps(request.json, separators=(",", ":")).encode()
    body = request.json
    assert body.pop("_metadata")["executionId"] == done.execution_id
    assert body == {"entityId": "urn:vm:1", "arguments": {"b": [1, 2]}}

    names = {}
    exec(blocks(PAGE, "python")[1], names)
    for sent, good in ((request.body, True), (request.body + b" ", False)):
        assert names["is_signed"](secret, "127.0.0.1", "/a%20b/hook", request.headers, sent) is good


@pytest.mark.parametrize("format", ["STANDARD", "VCF"])
def test_whole_numbers_are_integers(tocsin, receiver, format):
    register(tocsin, receiver.url, format=format)
    run(tocsin, arguments={"a": 30, "b": [1.5, {"c": 2**53 - 1}]})
    assert b'{"a":30,"b":[1.5,{"c":9007199254740991}]}' in receiver.requests[0].body


def test_a_login_in_the_url_is_sent_as_basic_authentication(tocsin, receiver):
    shown = register(tocsin, receiver.url.replace("//", "//me:p%40ss€@")).webhook.url
    assert shown.startswith("http://me:***@127.0.0.1")
    register(tocsin, shown, secret="")
    assert state(run(tocsin)) == "SUCCEEDED"
    login = base64.b64encode("me:p@ss€".encode()).decode()
    assert receiver.requests[0].headers["authorization"] == f"Basic {login}"


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (200, b"thanks", ""),
        (202, b"[1]", ""),
        (204, b"", ""),
        (299, b"\xff", ""),
        (304, b"", "HTTP 304: redirects are not followed"),
        (404, b"", "HTTP 404"),
        (500, b"disk\0full\xff\n", "HTTP 500: disk\ufffdfull\ufffd"),
    ],
)
def test_only_2xx_succeeds(tocsin, receiver, status, body, error):
    register(tocsin, receiver.url)
    receiver.script(reply(status, body))
    done = run(tocsin)
    assert state(done) == ("FAILED/RETRIES_EXHAUSTED" if error else "SUCCEEDED")
    assert (done.attempts[0].error, done.HasField("result")) == (error, False)


def test_a_json_object_becomes_the_result(tocsin, receiver):
    register(tocsin, receiver.url)
    receiver.script(reply(200, {"freed": 7}))
    assert dict(run(tocsin).result) == {"freed": 7}


@pytest.mark.parametrize("status", [302, 307])
def test_no_redirect_is_followed(tocsin, receiver, status):
    register(tocsin, f"{receiver.url}/old")
    receiver.script(reply(status, location=f"{receiver.url}/new"))
    assert "redirects are not followed" in run(tocsin).detail
    assert [request.path for request in receiver.requests] == ["/old"]


@pytest.mark.parametrize(
    ("header", "wait"),
    [
        (lambda: "600", 10 * MINUTE),
        (lambda: format_datetime(now() + 10 * MINUTE, usegmt=True), 10 * MINUTE),
        (lambda: "9" * 400, 20 * MINUTE),
        (lambda: "1", 2 * MINUTE),
        (lambda: "soon", 2 * MINUTE),
    ],
    ids=["seconds", "date", "huge", "short", "nonsense"],
)
def test_retry_after_lengthens_the_wait(tocsin, receiver, header, wait):
    register(tocsin, receiver.url)
    receiver.script(lambda request: reply(429, retry_after=header())(request))
    policy = {"retry_delay": 2 * MINUTE, "max_retry_delay": 20 * MINUTE}
    retrying = tocsin.reaches("RETRYING", tocsin.start(retry_policy=policy).future)
    planned = when(retrying.next_attempt_time) - when(retrying.attempts[0].end_time)
    assert abs(planned - wait) < 30 * SECOND


@pytest.mark.parametrize("status", [200, 500])
def test_an_endless_reply_is_cut_off(tocsin, receiver, status):
    sent = []

    def flood(request):
        reply(status, content_length=2**40)(request)
        try:
            for _ in range(1000):
                sent.append(request.connection.sendall(b"x" * 65536))
        finally:
            request.abandoned = True

    register(tocsin, receiver.url)
    receiver.script(flood)
    done = run(tocsin)
    eventually(lambda: receiver.wait_for_requests()[0].abandoned)
    assert len(sent) < 1000
    if status == 200:
        assert (state(done), "too large" in done.detail) == ("SUCCEEDED", True)
    else:
        assert done.attempts[0].error == "HTTP 500: the reply was too large to keep"


@pytest.mark.parametrize("timeout", [SECOND, HOUR], ids=["timeout", "limit on a body"])
def test_a_body_that_stalls_leaves_the_status_to_decide(tocsin, receiver, timeout):
    def half(request):
        reply(200, b"{", content_length=2)(request)
        stall(request)

    register(tocsin, receiver.url, timeout=timeout)
    receiver.script(half)
    done = run(tocsin)
    assert (state(done), "too slow" in done.detail) == ("SUCCEEDED", True)
    eventually(lambda: receiver.wait_for_requests()[0].abandoned)


def test_no_reply_in_time_is_a_timeout(tocsin, receiver):
    register(tocsin, receiver.url, timeout=SECOND / 2)
    receiver.script(stall)
    assert run(tocsin).detail.startswith("timeout: the attempt was not done after")
    eventually(lambda: receiver.wait_for_requests()[0].abandoned)


def test_cancelling_hangs_up(tocsin, receiver):
    register(tocsin, receiver.url, timeout=HOUR)
    receiver.script(stall)
    execution = tocsin.invoke()
    (request,) = receiver.wait_for_requests()
    assert state(tocsin.cancel(execution)) == "CANCELLED/REQUESTED"
    eventually(lambda: request.abandoned, timeout=30)


def test_webhooks_of_one_origin_keep_their_own_paths_logins_and_secrets(tocsin, receiver):
    other = Tocsin(tocsin.server, None, f"{tocsin.id}-other")
    register(tocsin, receiver.url.replace("//", "//ann:pass@") + "/first")
    register(other, f"{receiver.url}/second", format="VCF")
    assert state(run(tocsin)) == state(run(other)) == "SUCCEEDED"
    seen = [
        (r.path, "authorization" in r.headers, "x-vcloud-digest" in r.headers)
        for r in receiver.requests
    ]
    assert seen == [("/first", True, False), ("/second", False, True)]


def test_a_host_name_is_resolved(tocsin, receiver):
    register(tocsin, f"http://localhost:{receiver.port}")
    assert state(run(tocsin)) == "SUCCEEDED"


def test_calls_leave_half_of_the_open_files_for_the_rest(start_server, receiver):
    limited = ["sh", "-c", 'ulimit -n 200; ulimit -S -n 64; exec "$@"', "sh"]
    server = start_server(launcher=limited, secret_key=Fernet.generate_key().decode())
    tocsin = Tocsin(server, None, "slow")
    register(tocsin, receiver.url)
    receiver.script(then=stall)
    jobs = [tocsin.definition(schedule_id=f"slow-{n}", at=now()) for n in range(100)]
    tocsin.call("ApplySchedules", schedules=jobs)
    receiver.wait_for_requests(100)
    tocsin.until(lambda seen: "as many calls" in seen.detail, tocsin.invoke())


def test_max_concurrency_holds(tocsin, receiver):
    register(tocsin, receiver.url, max_concurrency=1)
    receiver.script(stall)
    first = tocsin.invoke()
    receiver.wait_for_requests()
    second = tocsin.until(lambda seen: "max_concurrency" in seen.detail, tocsin.invoke())
    assert len(receiver.requests) == 1
    tocsin.cancel(first)
    assert state(tocsin.wait(second)) == "SUCCEEDED"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (hang_up, "the connection was closed before a reply"),
        (lambda request: request.connection.sendall(b"220 ready\r\n\r\n"), "not valid HTTP"),
    ],
    ids=["hang up", "not http"],
)
def test_a_request_is_sent_once_on_a_connection_of_its_own(tocsin, receiver, answer, cause):
    register(tocsin, receiver.url)
    receiver.script(reply(200, connection="keep-alive", set_cookie="a=b"), answer)
    run(tocsin)
    assert cause in run(tocsin).detail
    first, second = receiver.requests
    assert first.headers["connection"] == "close"
    assert "cookie" not in second.headers


def test_runs_wait_for_a_receiver_at_no_cost_and_start_when_it_is_back(tocsin, receiver):
    register(tocsin, f"{receiver.url}/private-path")
    receiver.stop()
    future = tocsin.start(retry_policy={"max_retries": 0}).future
    waiting = tocsin.until(lambda seen: "cannot be reached" in seen.detail, future)
    assert waiting.detail.endswith(f"{receiver.url} cannot be reached: Connection refused")
    receiver.start()
    back = time.monotonic()
    done = tocsin.wait(future)
    assert (state(done), len(done.attempts)) == ("SUCCEEDED", 1)
    assert receiver.requests[0].time - back < 3


def test_a_receiver_that_dies_in_a_request_costs_one_attempt(tocsin, receiver):
    register(tocsin, receiver.url, idempotent=True)
    receiver.script(lambda request: receiver.stop())
    future = tocsin.start().future
    tocsin.until(lambda seen: "cannot be reached" in seen.detail or seen.reason, future)
    receiver.start()
    done = tocsin.wait(future)
    assert (state(done), len(done.attempts)) == ("SUCCEEDED", 2)


class SlowToConnect:
    """Stands in for an `ssl.SSLContext`, and holds back every handshake after the probe's."""

    def __init__(self, context, until):
        self._context, self._until, self._probed = context, until, False

    def wrap_socket(self, *arguments, **options):
        if self._probed:
            self._until()
        self._probed = True
        return self._context.wrap_socket(*arguments, **options)


def test_a_slow_connection_does_not_carry_a_request_past_max_delay(tocsin, authority):
    slow = SlowToConnect(authority.server_context("slow"), lambda: tocsin.passes(now() + SECOND))
    with Receiver(slow) as receiver:
        register(tocsin, receiver.url, tls={"ca_certificate": authority.ca.read_text()})
        done = tocsin.wait(tocsin.start(max_delay=SECOND).future)
    assert (state(done), len(done.attempts), receiver.requests) == ("SKIPPED/OUTDATED", 0, [])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"secret": ""}, "secret is required"),
        ({"secret": "not base64!"}, "whsec_ and base64"),
        ({"url": "ftp://127.0.0.1/"}, "http or https"),
        ({"url": "http://me:pa/ss@127.0.0.1/"}, "http or https"),
        ({"url": "http://me:***@127.0.0.1/"}, "none is stored"),
        ({"tls": {}}, "needs an https URL"),
    ],
)
def test_a_webhook_that_could_not_work_is_refused(tocsin, receiver, fields, cause):
    with invalid(cause):
        register(tocsin, **{"url": receiver.url, **fields})


def test_the_manuals_receiver(shared_server, tmp_path):
    port = free_port()

    def follow(words):
        block = block_with(PAGE, words).replace("8080", str(port))
        return shell(block, tmp_path, TOCSIN_SERVER=shared_server.address)

    follow("openssl rand")
    program = blocks(PAGE, "python")[0].replace("8080", str(port))
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=tmp_path, env=clean_environment()) as process:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            assert "Hello, you!" in follow("behavior invoke greet")
        finally:
            process.kill()
