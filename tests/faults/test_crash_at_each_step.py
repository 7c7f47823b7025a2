"""A replica or PostgreSQL crashes at each step of a run."""

import threading

import grpc
import pytest

from tests.faults.driving import SECOND, Watcher, create, ended, fate, now, serving
from tests.faults.proxy import Proxy
from tests.faults.steps import Step, started_on, strike_at
from tests.support import PATIENCE, Postgres, Server, block, eventually, succeed

AT_ONCE = {"backoff": "BACKOFF_FIXED"}
UNKNOWN = "FAILED/OUTCOME_UNKNOWN"


@pytest.fixture(scope="module")
def cluster():
    with (
        Postgres() as postgres,
        Proxy(postgres.create_database()) as proxy,
        Server(database_url=proxy.url, lease="2s") as server,
    ):
        yield postgres, proxy, server


def run_into(crash, recover, step, cluster, executor, name, **behavior):
    """Returns the states that a watcher saw after CREATED, and the attempts that arrived."""
    _, proxy, server = cluster
    crashed, struck = threading.Event(), []

    def strike(connection):
        struck.extend(started_on(connection))
        connection.cut()
        crash()
        crashed.set()

    with Watcher(server) as watcher:
        if step is Step.SENT:
            executor.script(name, block(), succeed())
        else:
            strike_at(step, proxy, strike)
        job = create(
            server, name, executor, behavior=behavior, retry_policy=AT_ONCE, at=now() + SECOND / 4
        )
        if step is Step.SENT:
            (call,) = executor.wait_for_calls(schedule_id=name)
            crash()
            call.release()
        else:
            assert crashed.wait(PATIENCE)
        recover()
        execution_id = job.future.execution_id
        assert (execution_id in struck) == (step in (Step.PREPARED, Step.CLAIMED, Step.COMMITTED))

        def answer():
            # A connection that was begun while the database was down may still fail a request.
            try:
                return ended(server, execution_id)
            except grpc.RpcError as error:
                assert error.code() is not grpc.StatusCode.UNAVAILABLE
                raise

        eventually(lambda: serving(server))
        final = fate(eventually(answer))
        eventually(lambda: watcher.fates(execution_id)[-1:] == [final])
    arrived = [call.request.attempt for call in executor.find_calls(schedule_id=name)]
    return watcher.fates(execution_id)[1:], arrived


ONCE = ["RUNNING", "SUCCEEDED"]
TWICE = ["RUNNING", "RETRYING", "RUNNING", "SUCCEEDED"]


@pytest.mark.parametrize(
    ("step", "idempotent", "states", "arrived"),
    [
        (Step.CLAIMED, False, ONCE, [1]),
        (Step.COMMITTED, False, ["RUNNING", UNKNOWN], []),
        (Step.COMMITTED, True, TWICE, [2]),
        (Step.SENT, False, ["RUNNING", UNKNOWN], [1]),
        (Step.ANSWERED, False, ["RUNNING", UNKNOWN], [1]),
        (Step.ANSWERED, True, TWICE, [1, 2]),
        (Step.RECORDED, True, ONCE, [1]),
    ],
)
def test_a_replica_is_killed(cluster, shared_executor, step, idempotent, states, arrived):
    server, name = cluster[2], f"killed-{step}-{idempotent}"
    found = run_into(
        server.kill, server.start, step, cluster, shared_executor, name, idempotent=idempotent
    )
    assert found == (states, arrived)


@pytest.mark.parametrize("step", [step for step in Step if step is not Step.PREPARED])
def test_postgres_crashes(cluster, shared_executor, step):
    """The replica lives, and knows what it has sent and heard, so the run succeeds once."""
    postgres = cluster[0]
    states, arrived = run_into(
        postgres.crash, postgres.start, step, cluster, shared_executor, f"crashed-{step}"
    )
    taken_back = ["RUNNING", "CREATED"] if step is Step.COMMITTED else []
    assert (states, arrived) == (taken_back + ONCE, [1])
