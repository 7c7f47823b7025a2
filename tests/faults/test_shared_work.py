"""Two replicas act as one, on a direct connection and through PgBouncer's transaction mode."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest

from tests.faults.driving import (
    SECOND,
    Watcher,
    apply,
    cancel,
    ended,
    executions,
    fate,
    invoke,
    metric,
    now,
    register,
    time_of,
)
from tests.support import block, eventually, fail, free_port
from tests.support.tools import require
from tocsin.v1.cluster_pb2 import GetStatusRequest


@contextmanager
def pgbouncer(postgres, folder):
    port = free_port()
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=tocsin\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 5\n"
    )
    user = ["--user", "nobody"] if os.geteuid() == 0 else []

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([require("pgbouncer"), "-q", *user, folder / "pgbouncer.ini"]) as process:
        try:
            eventually(listens)
            yield port
        finally:
            process.kill()


@pytest.fixture(scope="module", params=["direct", "pgbouncer"])
def database(request, postgres, tmp_path_factory):
    url = postgres.create_database()
    if request.param == "direct":
        yield url
        return
    with pgbouncer(postgres, tmp_path_factory.mktemp("pgbouncer")) as port:
        yield postgres.url(url.rpartition("/")[2], port)


@pytest.fixture(scope="module")
def replicas(database, start_shared_server):
    # With so long a cycle, a replica that was told nothing would do nothing.
    flags = {"database_url": database, "schedule_cycle": "1h", "wait": False}
    replicas = [start_shared_server(**flags) for _ in range(2)]
    yield [replica.wait_until_serving() for replica in replicas]
    for replica in replicas:
        assert not replica.find_logs("call failed")
        assert replica.stop() == 0


def create_many(server, name, count):
    job = {"behavior_id": name, "at": now()}
    created = apply(server, [{"schedule_id": f"{name}-{n}", **job} for n in range(count)])
    return [schedule.future.execution_id for schedule in created]


def test_each_run_is_sent_once_and_seen_on_both(replicas, executor):
    register(replicas[0], "many", executor)
    with Watcher(replicas[0]) as one, Watcher(replicas[1]) as other:
        execution_ids = create_many(replicas[1], "many", 100)
        eventually(lambda: len(one.events) == len(other.events) == 300)
    assert one.events == other.events
    assert sorted(call.request.execution_id for call in executor.calls) == sorted(execution_ids)


@pytest.mark.parametrize("batch", [False, True], ids=["Execute", "ExecuteBatch"])
def test_cancelling_ends_a_call_that_another_replica_makes(replicas, executor, batch):
    register(replicas[0], "stuck", executor, batch=batch)
    executor.script("stuck", block())
    execution_id = invoke(replicas[0], "stuck")
    (call,) = executor.wait_for_calls()
    (idle,) = (r for r in replicas if not metric(r, "tocsin_attempts_in_flight"))
    assert fate(cancel(idle, execution_id)) == "CANCELLED/REQUESTED"
    eventually(lambda: call.cancelled)


def test_max_concurrency_holds_over_both(replicas, executor):
    register(replicas[0], "narrow", executor, max_concurrency=3)
    executor.script("narrow", then=block())
    execution_ids = [invoke(replicas[n % 2], "narrow") for n in range(12)]
    for done in range(12):
        executor.wait_for_calls(min(done + 3, 12))[done].release()
    for execution_id in execution_ids:
        assert fate(ended(replicas[0], execution_id)) == "SUCCEEDED"
    calls = executor.calls
    assert max(sum(c.time <= call.time < c.ended for c in calls) for call in calls) == 3


def test_max_starts_per_second_holds_over_both(replicas, executor):
    register(replicas[0], "paced", executor, max_starts_per_second=10)
    for execution_id in create_many(replicas[0], "paced", 22):
        assert fate(ended(replicas[1], execution_id)) == "SUCCEEDED"
    records = executions(replicas[0], behavior_id="paced")
    starts = sorted(time_of(record.attempts[0].start_time) for record in records)
    assert min(later - first for first, later in zip(starts, starts[10:], strict=False)) >= SECOND


def test_neither_starts_a_run_once_the_brake_is_on(replicas, executor):
    register(replicas[0], "braked", executor, max_concurrency=3, hold_after_failures={"count": 5})
    names = [f"braked-{n}" for n in range(30)]
    for name in names:
        executor.script(name, then=fail(permanent=True))
    apply(replicas[1], [{"schedule_id": n, "behavior_id": "braked", "at": now()} for n in names])

    def settled():
        records = executions(replicas[0], behavior_id="braked")
        return all(fate(r).startswith("FAILED") or "held" in r.detail for r in records) and records

    starts = [time_of(r.attempts[0].start_time) for r in eventually(settled) if r.attempts]
    (hold,) = replicas[1].api.cluster.GetStatus(GetStatusRequest()).holds
    # Two more may have been running when the fifth failed.
    assert 5 <= len(starts) <= 7
    assert max(starts) < time_of(hold.start_time)
