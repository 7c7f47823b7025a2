"""An attempt is tried again only if somebody said that it failed, directly or behind nginx."""

from functools import partial
from threading import Event

import grpc
import pytest
from cryptography.fernet import Fernet

from tests.api.vocabulary import SECOND, Tocsin, now, state
from tests.delivery.hooks import burst, ended, register
from tests.faults.proxy import Proxy
from tests.support import PATIENCE, Executor, block, eventually
from tests.support.nginx import Nginx
from tests.support.receiver import Receiver, hang_up, reply, stall
from tocsin.delivery.proxies import PROMPT_SECONDS, hides_the_outcome

UNKNOWN = "FAILED/OUTCOME_UNKNOWN"
AT_ONCE = {"backoff": "BACKOFF_FIXED", "max_retries": 3}

both_ways = pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])


def only_attempt(tocsin):
    """The error of a run that had retries left, and took none."""
    (done,) = ended(tocsin, 1)
    assert (state(done), len(done.attempts)) == (UNKNOWN, 1)
    return done.attempts[0].error


@pytest.mark.parametrize(
    ("answer", "cause"), [(stall, "timeout"), (hang_up, "closed"), (reply(504), "HTTP 504")]
)
def test_a_webhook_that_may_be_at_work_is_not_called_again(tocsin, receiver, answer, cause):
    register(tocsin, receiver.url, timeout=SECOND)
    receiver.script(answer)
    burst(tocsin, 1, retry_policy=AT_ONCE)
    assert cause in only_attempt(tocsin)
    assert len(receiver.requests) == 1


def test_an_idempotent_one_is(tocsin, receiver):
    register(tocsin, receiver.url, idempotent=True)
    receiver.script(hang_up)
    burst(tocsin, 1, retry_policy=AT_ONCE)
    assert (state(ended(tocsin, 1)[0]), len(receiver.requests)) == ("SUCCEEDED", 2)


def test_a_shutdown_repeats_no_call_and_loses_none_that_had_not_left(start_server, receiver):
    flags = {"secret_key": Fernet.generate_key().decode(), "shutdown_grace": "100ms"}
    server = start_server(**flags)
    hook = Tocsin(server, None, "hook")
    register(hook, receiver.url)
    receiver.script(stall)
    burst(hook, 1, retry_policy=AT_ONCE)
    receiver.wait_for_requests()
    with Executor(options=[("grpc.max_concurrent_streams", 1)]) as narrow:
        queued = Tocsin(server, narrow, "queued")
        queued.register()
        queued.answer(block())
        burst(queued, 2)
        queued.calls(1)
        server.restart()
        assert "shut down" in only_attempt(hook)
        assert sorted(map(state, ended(queued, 2))) == [UNKNOWN, "SUCCEEDED"]
        assert (len(receiver.requests), len(narrow.calls)) == (1, 2)


@both_ways
@pytest.mark.parametrize("how", ["cut", "stopped", "deadline"])
def test_a_call_that_breaks_is_not_made_again(tocsin, executor, batch, how):
    with Proxy(executor.address) as network:
        tocsin.register(grpc={"address": network.url, "batch": batch})
        tocsin.answer(block())
        burst(tocsin, 1, retry_policy=AT_ONCE)
        (call,) = tocsin.calls(1)
        deadline = partial(call.release, grpc.StatusCode.DEADLINE_EXCEEDED)
        {"cut": network.cut, "stopped": executor.stop, "deadline": deadline}[how]()
        assert ("DEADLINE" if how == "deadline" else "broke off") in only_attempt(tocsin)


def test_a_status_for_a_batch_does_not_say_that_its_other_attempts_have_stopped(tocsin):
    tocsin.register(batch=True)
    tocsin.answer(then=block())
    burst(tocsin, 16, retry_policy=AT_ONCE)
    for call in tocsin.calls(16):
        call.release(grpc.StatusCode.INTERNAL)
    assert {state(done) for done in ended(tocsin, 16)} == {UNKNOWN}


def test_what_outlasts_nginxs_patience_is_not_run_again(tocsin, executor, receiver):
    hook = Tocsin(tocsin.server, None, f"{tocsin.id}-hook")
    with (
        Nginx(executor.address, directives="grpc_read_timeout 1s;") as front,
        Nginx(f"127.0.0.1:{receiver.port}", grpc=False, directives="proxy_read_timeout 1s;") as web,
    ):
        tocsin.register(grpc={"address": front.address})
        register(hook, web.url)
        tocsin.answer(block())
        receiver.script(stall)
        for each in (tocsin, hook):
            burst(each, 1, retry_policy=AT_ONCE)
        assert "HTTP 504" in only_attempt(tocsin)
        assert "HTTP 504" in only_attempt(hook)
    assert len(executor.calls) == len(receiver.requests) == 1


def test_a_502_that_comes_late_is_an_executor_that_died_at_work(tocsin, executor, receiver):
    hook, died = Tocsin(tocsin.server, None, f"{tocsin.id}-hook"), Event()
    with (
        Proxy(executor.address) as network,
        Nginx(network.url) as front,
        Nginx(f"127.0.0.1:{receiver.port}", grpc=False) as web,
    ):
        tocsin.register(grpc={"address": front.address})
        register(hook, web.url)
        tocsin.answer(block())
        receiver.script(lambda _: died.wait(PATIENCE))
        for each in (tocsin, hook):
            burst(each, 1, retry_policy=AT_ONCE)
        tocsin.calls(1)
        receiver.wait_for_requests()
        tocsin.passes(now() + PROMPT_SECONDS * SECOND)
        network.cut()
        died.set()
        assert "HTTP 502" in only_attempt(tocsin)
        assert "HTTP 502" in only_attempt(hook)


@pytest.mark.parametrize("kind", ["single", "batch", "webhook"])
def test_a_502_for_an_executor_that_is_down_is_named_and_outlasted(
    tocsin, executor, receiver, kind
):
    behind = receiver if kind == "webhook" else executor
    behind.stop()
    address = f"127.0.0.1:{receiver.port}" if kind == "webhook" else executor.address
    with Nginx(address, grpc=kind != "webhook") as front:
        if kind == "webhook":
            register(tocsin, front.url)
        else:
            tocsin.register(grpc={"address": front.address, "batch": kind == "batch"})
        burst(tocsin, 20, retry_policy={"retry_delay": SECOND / 2, "max_retries": 100})
        eventually(lambda: all(run.attempts and run.attempts[0].error for run in tocsin.history()))
        behind.start()
        done = ended(tocsin, 20)
    assert {(state(run), run.attempts[0].error[:8]) for run in done} == {("SUCCEEDED", "HTTP 502")}


ENVOY = "upstream connect error or disconnect/reset before headers. reset reason: "


@pytest.mark.parametrize(
    ("status", "text", "at_once", "late"),
    [
        (500, "", False, False),
        (502, "", False, True),
        (503, "busy", False, False),
        (503, "upstream connect error or disconnect/reset before headers", False, True),
        (503, f"{ENVOY}connection termination", True, True),
        (None, f"{ENVOY}remote reset", True, True),
        (503, f"{ENVOY}remote connection failure", False, True),
        (504, "", True, True),
        (None, "upstream request timeout", True, True),
    ],
)
def test_which_errors_hide_the_outcome(status, text, at_once, late):
    assert [hides_the_outcome(status, text, seconds) for seconds in (0, 60)] == [at_once, late]


def test_a_webhook_that_lets_only_the_probe_in_costs_no_attempt(tocsin, authority):
    class RefusesTheSecond:
        handshakes = 0

        def wrap_socket(self, connection, **options):
            self.handshakes += 1
            if self.handshakes == 2:
                raise ConnectionAbortedError
            return context.wrap_socket(connection, **options)

    context = authority.server_context("fickle")
    with Receiver(RefusesTheSecond()) as receiver:
        register(tocsin, receiver.url, tls={"ca_certificate": authority.ca.read_text()})
        burst(tocsin, 1)
        (done,) = ended(tocsin, 1)
    assert (state(done), len(done.attempts), len(receiver.requests)) == ("SUCCEEDED", 1, 1)
