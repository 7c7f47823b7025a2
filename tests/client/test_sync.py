"""The sync client, in the places where the async one cannot go: threads, and forked processes."""

import asyncio
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from grpc import StatusCode

from tests.support import PATIENCE, clean_environment, eventually, free_port
from tocsin.client import CallError, Client, GrpcExecutor, SyncClient
from tocsin.client.sync import connection

DAILY = {"behavior_id": "job", "every": timedelta(days=1)}


@pytest.fixture(scope="module")
def client(shared_server, shared_executor):
    with SyncClient(f"127.0.0.1:{free_port()},{shared_server.address}") as client:
        client.register_behavior("job", GrpcExecutor(shared_executor.address))
        yield client


def test_it_has_every_method_of_the_async_client():
    def methods(kind):
        public = inspect.getmembers(kind, inspect.isfunction)
        return {n: list(inspect.signature(m).parameters) for n, m in public if n[0] != "_"}

    assert methods(SyncClient) == methods(Client)


def test_it_calls_lists_watches_and_waits(client, name):
    client.create_schedule(name, labels={"test": name}, **DAILY)
    assert [s.schedule_id for s in client.list_schedules(labels={"test": name})] == [name]
    with client.watch(schedule_id=name) as events:
        run = client.trigger(name)
        assert [next(events).state for _ in range(3)] == ["CREATED", "RUNNING", "SUCCEEDED"]
    assert client.wait(run.execution_id).state == "SUCCEEDED"
    assert list(client.log(run.execution_id, follow=True)) == []


def test_its_errors_are_those_of_the_async_client(client):
    with pytest.raises(CallError) as caught:
        client.create_schedule(behavior_id="job", cron="never")
    assert caught.value.code is StatusCode.INVALID_ARGUMENT
    assert [violation.field for violation in caught.value.violations] == ["schedule.cron"]

    with pytest.raises(ValueError, match="schedule_id must be a string, not int"):
        client.get_schedule(7)

    address = f"127.0.0.1:{free_port()}"
    with SyncClient(address) as lost:
        for call in (lost.status, lost.watch().__enter__):
            with pytest.raises(CallError, match=f"cannot reach the server at {address}: Conn"):
                call()


def test_a_silent_watch_is_resumed(client, name, monkeypatch, caplog):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.5)
    with ThreadPoolExecutor() as pool, client.watch(schedule_id=name) as events:
        first = pool.submit(next, events)
        try:
            eventually(lambda: "did not answer in time; the watch will resume" in caplog.text)
        finally:
            monkeypatch.undo()
            client.create_schedule(name, **DAILY)
        assert first.result(PATIENCE).schedule_id == name


def test_threads_share_it_while_it_fails_over(shared_server):
    with (
        SyncClient(f"127.0.0.1:{free_port()},{shared_server.address}") as client,
        ThreadPoolExecutor(16) as pool,
    ):
        assert all(pool.map(lambda _: client.status().version, range(48)))


def test_an_async_client_outlives_its_first_event_loop(shared_server):
    client = Client(shared_server.address)
    assert asyncio.run(client.status()).version == asyncio.run(client.status()).version
    asyncio.run(client.close())


FORKING = """
import os, signal, sys, threading
from tocsin.client import SyncClient
from tocsin.client import forks

client = SyncClient()

def fork():
    if pid := os.fork():
        return os.waitpid(pid, 0)
    signal.alarm(60)
    try:
        client.status()
        client.close()
        print("works", flush=True)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)

def call_until(done):
    while not done.is_set():
        client.status()

fork()  # Before the first call.
with client.watch(schedule_id="forked") as events:
    fork()
    done = threading.Event()
    threads = [threading.Thread(target=call_until, args=[done]) for _ in range(3)]
    forks._SECONDS_FOR_CALLS_TO_END = 60
    for thread in threads:
        thread.start()
    for _ in range(5):
        fork()
    done.set()
    client.create_schedule("forked", behavior_id="job", cron="@daily")
    print(next(events).state, flush=True)
    for thread in threads:
        thread.join()

with forks.inside_grpc():
    forks._SECONDS_FOR_CALLS_TO_END = 0
    fork()
forks.turn_off_grpc_handlers()
fork()
"""


def test_forked_processes_share_it_or_say_why_they_cannot(client, shared_server):
    env = clean_environment(TOCSIN_SERVER=shared_server.address)
    del env["GRPC_ENABLE_FORK_SUPPORT"]
    done = subprocess.run([sys.executable, "-c", FORKING], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    *children, event, busy, turned_off = done.stdout.splitlines()
    assert (children, event) == (["works"] * 7, "CREATED")
    assert "while another thread was in a call" in busy
    assert "from an executor, a worker" in turned_off
