"""Executors that refuse calls, cannot keep up, or are many."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import grpc
import pytest

from tests.api.vocabulary import Tocsin, invalid, now, state
from tests.delivery.hooks import burst, ended, run
from tests.examples.test_examples import node
from tests.faults.proxy import Proxy
from tests.support import PATIENCE, Executor, block, eventually, free_port, succeed
from tests.support.nginx import Nginx

SERVICE = "tocsin.v1.ExecutorService"

both_ways = pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])

# Runs the server with the addresses of every name read from the file $HOSTS.
OWN_NAMES = """
import os, pathlib, runpy, sys
from tocsin.delivery import grpc_link

async def look_up(host):
    return set(pathlib.Path(os.environ["HOSTS"]).read_text().split())

grpc_link.look_up = look_up
grpc_link._LOOK_UP_SECONDS = grpc_link._LOOK_UP_WHILE_DOWN_SECONDS = 0.1
sys.argv = sys.argv[3:]
runpy.run_module("tocsin", run_name="__main__")
"""


def all_succeed_at_the_first_attempt(tocsin, count):
    done = ended(tocsin, count)
    assert {(state(run), len(run.attempts), run.detail) for run in done} == {("SUCCEEDED", 1, "")}
    return done


@pytest.fixture(scope="module")
def aging_executor(tmp_path_factory):
    command = node(tmp_path_factory.mktemp("node"))("aging")
    shutil.copy(Path(__file__).with_name("aging.js"), command[1])
    address, log = f"127.0.0.1:{free_port()}", command[1].with_suffix(".log")
    with log.open("w") as output, subprocess.Popen([*command, address], stdout=output) as process:
        yield address, log
        process.kill()


@both_ways
def test_a_call_that_a_goaway_refused_is_sent_again(tocsin, aging_executor, batch):
    address, log = aging_executor
    tocsin.register(grpc={"address": address, "batch": batch}, max_starts_per_second=500)
    burst(tocsin, 400)
    done = all_succeed_at_the_first_attempt(tocsin, 400)
    received = log.read_text().split()
    assert {received.count(run.execution_id) for run in done} == {1}


def test_a_call_that_breaks_after_a_goaway_is_not(tocsin):
    with (
        Executor(options=[("grpc.max_connection_age_ms", 500)]) as executor,
        Proxy(executor.address) as network,
    ):
        tocsin.executor = executor
        tocsin.register(grpc={"address": network.url})
        tocsin.answer(block())
        execution = tocsin.invoke()
        tocsin.calls(1)
        connections = len(network.connections)
        eventually(lambda: len(network.connections) > connections)
        network.cut()
        done = tocsin.wait(execution)
    assert "GOAWAY" in done.detail
    assert (state(done), len(executor.calls)) == ("FAILED/OUTCOME_UNKNOWN", 1)


def test_a_server_that_is_slow_to_pick_calls_up_is_not_overrun(tocsin):
    limits = [(f"grpc.server.max_pending_requests{end}", 560) for end in ("", "_hard_limit")]
    go_on = Event()
    with Executor(options=limits) as executor:
        # Each name has a link of its own, as each replica would.
        both = {
            host: Tocsin(tocsin.server, executor, f"{tocsin.id}-{host}")
            for host in ("127.0.0.1", "localhost")
        }
        for host, each in both.items():
            each.register(grpc={"address": executor.address.replace("127.0.0.1", host)})
            # This keeps the executor's event loop from picking up the next call.
            each.answer(then=lambda _: go_on.wait(PATIENCE) and (time.sleep(0.001) or succeed()))
        for each in both.values():
            burst(each, 350)
            eventually(lambda each=each: all(run.attempts for run in each.history(page_size=1000)))
        go_on.set()
        for each in both.values():
            all_succeed_at_the_first_attempt(each, 350)
    assert len(executor.calls) == 700


def test_long_calls_are_not_taken_for_a_backlog(tocsin):
    tocsin.register()
    tocsin.answer(then=block())
    burst(tocsin, 250)
    assert not any(call.ended for call in tocsin.calls(250))


def test_a_limit_on_concurrent_calls_costs_no_attempt(tocsin):
    received = []
    execute = grpc.unary_unary_rpc_method_handler(lambda sent, _: received.append(sent) or b"")
    service = grpc.method_handlers_generic_handler(SERVICE, {"Execute": execute})
    server = grpc.server(ThreadPoolExecutor(1), [service], maximum_concurrent_rpcs=2)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        tocsin.register(grpc={"address": address})
        burst(tocsin, 30)
        all_succeed_at_the_first_attempt(tocsin, 30)
    finally:
        server.stop(None)
    assert len(received) == 30


@both_ways
def test_runs_are_spread_over_the_listed_addresses_that_are_up(tocsin, batch):
    with Executor() as first, Executor() as second, Executor() as late:
        late.stop()
        address = f"{first.address},{second.address}, {late.address}"
        tocsin.register(grpc={"address": address, "batch": batch})
        eventually(lambda: state(run(tocsin)) == "SUCCEEDED" and first.calls and second.calls)
        late.start()
        eventually(lambda: state(run(tocsin)) == "SUCCEEDED" and late.calls)
    assert {state(run) for run in tocsin.history()} == {"SUCCEEDED"}


def test_a_burst_in_batches_is_spread_by_a_proxy(tocsin):
    with Executor() as a, Executor() as b, Executor() as c:
        with Nginx(a.address, b.address, c.address) as front:
            tocsin.register(grpc={"address": front.address, "batch": True})
            burst(tocsin, 24)
            all_succeed_at_the_first_attempt(tocsin, 24)
        assert min(len(executor.calls) for executor in (a, b, c)) >= 6


@pytest.mark.parametrize("allowed", [False, True])
def test_behaviors_with_one_timeout_share_a_batch_if_their_executor_allows_it(tocsin, allowed):
    tocsin.executor.batch_headers = [("tocsin-mixed-batches", "true")] * allowed
    timeouts = {f"{tocsin.id}-{number}": 30 + number % 2 for number in range(24)}
    for name, seconds in timeouts.items():
        tocsin.register(behavior_id=name, batch=True, timeout={"seconds": seconds})
    # Once connected, so that one round starts them all.
    tocsin.register(batch=True)
    run(tocsin)
    due = {"at": now()}
    schedules = [{"schedule_id": name, "behavior_id": name, **due} for name in timeouts]
    tocsin.call("ApplySchedules", schedules=schedules)
    tocsin.executor.wait_for_calls(1 + len(timeouts))
    batches = [[call.request for call in calls] for calls in tocsin.executor.batches]
    assert any(len({it.behavior_id for it in batch}) > 1 for batch in batches) == allowed
    assert all(len({it.timeout.seconds for it in batch}) <= 1 for batch in batches)


def test_a_name_is_followed_as_its_addresses_change(start_server, tmp_path):
    hosts, port = tmp_path / "hosts", free_port()

    def publish(ips):
        (tmp_path / "next").write_text(ips)
        (tmp_path / "next").replace(hosts)

    publish("127.0.0.2")
    old, new = Executor(), Executor()
    old.address, new.address = f"127.0.0.2:{port}", f"127.0.0.3:{port}"
    server = start_server(launcher=[sys.executable, "-c", OWN_NAMES], env={"HOSTS": str(hosts)})
    with old, new:
        tocsin = Tocsin(server, old, "job")
        tocsin.register(grpc={"address": f"executors.test:{port}"})
        tocsin.answer(block())
        long_run, (long_call,) = tocsin.invoke(), tocsin.calls(1)
        publish("127.0.0.2 127.0.0.3")
        eventually(lambda: run(tocsin) and new.calls and len(old.calls) > 1)

        def only_the_new_one_is_called():
            before = len(new.calls)
            return run(tocsin) and run(tocsin) and len(new.calls) == before + 2

        publish("127.0.0.3")
        eventually(only_the_new_one_is_called)
        long_call.release()
        assert state(tocsin.wait(long_run)) == "SUCCEEDED"


def test_a_real_name_is_looked_up_and_is_what_the_certificate_must_have(tocsin, authority):
    cert, key = (path.read_bytes() for path in authority.issue("named", "localhost"))
    with Executor(grpc.ssl_server_credentials([(key, cert)])) as executor:
        tocsin.executor, tls = executor, {"ca_certificate": authority.ca.read_text()}
        address = executor.address.replace("127.0.0.1", "localhost")
        tocsin.register(grpc={"address": address, "tls": tls})
        assert state(run(tocsin)) == "SUCCEEDED"


@pytest.mark.parametrize("address", ["a:1,", "a:1,b", "a:1,\nb:2", ",".join(["a:1"] * 33)], ids=len)
def test_a_bad_list_of_addresses_is_refused(tocsin, address):
    with invalid("grpc.address"):
        tocsin.register(grpc={"address": address})


def test_a_proxy_in_the_environment_is_not_used(start_server, executor, receiver):
    proxies = dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], receiver.url)
    server = start_server(env=proxies | {"no_proxy": "", "no_grpc_proxy": ""})
    tocsin = Tocsin(server, executor, "job")
    tocsin.register()
    assert state(run(tocsin)) == "SUCCEEDED"
