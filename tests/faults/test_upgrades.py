"""An older replica beside a newer one, and the first release's data under today's code."""

import asyncio
import shutil
from pathlib import Path

import asyncpg
import grpc
import pytest

import tocsin
from tests.faults.driving import (
    HOUR,
    SECOND,
    Watcher,
    apply,
    create,
    ended,
    execution,
    fate,
    invoke,
    metric,
    now,
    refusal,
    register,
    serving,
    sleep_until,
)
from tests.support import accept, eventually, fail, first_release, sql, succeed
from tocsin.v1 import access_pb2, cluster_pb2, execution_pb2, schedule_pb2

OUTDATED = "a newer Tocsin has migrated the database"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return first_release.unpack(tmp_path_factory.mktemp("released"))


@pytest.fixture
def future_release(tmp_path):
    """Today's code with one more migration."""
    package = shutil.copytree(Path(tocsin.__file__).parent, tmp_path / "tocsin")
    (package / "store/migrations/9999_next.sql").write_text("ALTER TABLE agendas ADD rule text")
    return {"PYTHONPATH": str(tmp_path)}


def begin(server, executor, name, answer=None, **fields):
    """The first call of a new schedule, which by default is left unanswered."""
    executor.script(name, answer)
    create(server, name, executor, **fields)
    return executor.wait_for_calls(schedule_id=name)[0]


def end_of(server, call):
    return ended(server, call.request.execution_id)


def due_once_alone(new, executor):
    """Stops the new replica, and leaves behind a run that is due."""
    new.api.cluster.HoldDispatch(cluster_pb2.HoldDispatchRequest())
    due = create(new, "due", executor).future
    eventually(lambda: "held" in execution(new, due.execution_id).detail)
    new.stop()
    sql(new.database_url, "DELETE FROM holds")
    sql(new.database_url, "UPDATE cluster SET hold_time = NULL")
    sql(new.database_url, "UPDATE agendas SET wake_time = now() WHERE schedule_id = 'due'")
    return due


def assert_outdated(call, *arguments):
    error = refusal(call, *arguments)
    assert error.code() is grpc.StatusCode.UNAVAILABLE
    assert OUTDATED in error.details()


def test_a_replica_that_finds_a_newer_schema_starts_nothing_drains_and_says_why(
    start_server, executor, future_release
):
    old = start_server(lease="2s")
    running = begin(old, executor, "running")
    with Watcher(old) as watcher:
        new = start_server(database_url=old.database_url, lease="2s", env=future_release)
        eventually(lambda: not serving(old) and watcher.breaks)
    (problem,) = old.api.cluster.GetStatus(cluster_pb2.GetStatusRequest()).problems
    assert problem.cause == cluster_pb2.PROBLEM_CAUSE_REPLICA_OUTDATED
    assert OUTDATED in problem.detail
    assert metric(old, "tocsin_problem", cause="replica_outdated") == 1
    assert_outdated(invoke, old, "running")

    due = due_once_alone(new, executor)
    # A replica looks at a waiting run every second, and nothing tells that it has passed one by.
    sleep_until(now() + 1.5 * SECOND)
    running.release(succeed())
    eventually(lambda: fate(execution(old, running.request.execution_id)) == "SUCCEEDED")
    assert fate(execution(old, due.execution_id)) == "CREATED"
    assert serving(old, "liveness")
    assert old.stop() == 0


def test_the_first_release_only_finishes_its_attempts_beside_a_newer_replica(
    released, start_server, database_url, executor
):
    old = start_server(database_url=database_url, env=released, lease="2s", schedule_cycle="1s")
    succeeds, fails, breaks = (begin(old, executor, n) for n in ("succeeds", "fails", "breaks"))
    repeatable = begin(old, executor, "repeatable")
    detached = begin(old, executor, "detached")
    with Watcher(old):
        new = start_server(database_url=old.database_url, lease="10m")
        register(new, "repeatable", executor, idempotent=True)
        assert_outdated(invoke, old, "succeeds")
        assert_outdated(register, old, "another", executor)
        assert_outdated(old.api.cluster.ReleaseDispatch, cluster_pb2.ReleaseDispatchRequest())
        assert "newer Tocsin" in old.api.cluster.GetStatus(cluster_pb2.GetStatusRequest()).hold.note
        assert_outdated(apply, old, [{"schedule_id": "x", "behavior_id": "fails", "every": HOUR}])

        # With the new replica away, whatever starts or is recorded is the old one's doing.
        due_once_alone(new, executor)
        detached.release(accept())
        old.wait_for_log("interrupted", loop="dispatch")
        succeeds.release(succeed(kept=True))
        fails.release(fail("it broke"))
        breaks.release(grpc.StatusCode.DEADLINE_EXCEEDED)
        repeatable.release(grpc.StatusCode.DEADLINE_EXCEEDED)
        eventually(lambda: fate(execution(old, succeeds.request.execution_id)) == "SUCCEEDED")
        for call in (fails, breaks, repeatable):
            eventually(lambda c=call: fate(execution(old, c.request.execution_id)) == "RETRYING")
        old.wait_for_log("interrupted", loop="sweep")
        assert fate(execution(old, detached.request.execution_id)) == "RUNNING"
        assert len(executor.calls) == 5

        new.start()
        assert fate(end_of(new, breaks)) == "FAILED/OUTCOME_UNKNOWN"
        assert fate(end_of(new, fails)) == fate(end_of(new, repeatable)) == "SUCCEEDED"
        executor.wait_for_calls(schedule_id="due")
        failing = new.api.schedules.ListSchedules(schedule_pb2.ListSchedulesRequest(failing=True))
        assert [found.schedule_id for found in failing.schedules] == ["breaks"]
        assert len(executor.find_calls(schedule_id="breaks")) == 1
        old.wait_for_log("interrupted", loop="feed")

    report = execution_pb2.CompleteExecutionRequest(
        attempt_token=detached.request.attempt_token, result={}
    )
    assert old.api.executions.CompleteExecution(report).recorded
    assert old.stop() == 0


async def test_a_migration_gives_way_to_a_transaction_that_locks_in_another_order(
    released, start_server, database_url
):
    old = start_server(database_url=database_url, env=released)
    connection = await asyncpg.connect(old.database_url)
    try:
        await connection.execute("BEGIN; SELECT FROM open_executions")
        new = start_server(database_url=old.database_url, wait=False)
        await asyncio.to_thread(new.wait_for_log, "waiting to migrate")
        await connection.execute("SELECT FROM agendas FOR UPDATE; COMMIT")
    finally:
        await connection.close()
    new.wait_until_serving()
    assert old.stop() == 0


def test_a_replica_that_refuses_to_start_leaves_the_older_ones_at_work(
    released, start_server, database_url, executor
):
    old = start_server(database_url=database_url, env=released, secret_key="a" * 43)
    register(old, "job", executor, secret="the-secret-of-the-behavior")
    new = start_server(database_url=old.database_url, wait=False)
    assert new.wait() != 0
    assert "TOCSIN_SECRET_KEY" in new.output[-1]
    assert fate(ended(old, invoke(old, "job"))) == "SUCCEEDED"


def test_a_data_directory_of_the_first_release_opens_whole_and_goes_on(
    released, start_server, executor, tmp_path
):
    flags = {"data_dir": tmp_path / "data", "admin_token": "the-admin-token-of-the-release"}
    old = start_server(env=released, shutdown_grace="1s", **flags)
    cursor = next(old.api.executions.WatchExecutions(execution_pb2.WatchExecutionsRequest())).cursor
    secret = {"secret": "the-secret-of-the-behavior"}
    detached = begin(old, executor, "detached", accept())
    cut_short = begin(old, executor, "cut-short")
    retrying = begin(old, executor, "retrying", behavior=secret)
    old.api.cluster.HoldDispatch(cluster_pb2.HoldDispatchRequest())
    retrying.release(fail())
    waiting = create(old, "waiting", executor, behavior=secret).future
    eventually(lambda: "held" in execution(old, waiting.execution_id).detail)
    eventually(lambda: "held" in execution(old, retrying.request.execution_id).detail)
    grant = {"principal": "reader", "schedule_id": "waiting", "level": "ACCESS_LEVEL_READ"}
    old.api.access.SetGrant(access_pb2.SetGrantRequest(grant=grant))
    token = old.api.access.CreateToken(access_pb2.CreateTokenRequest(principal="reader")).token
    assert old.stop() == 0

    new = start_server(**flags)
    listed = new.connect(token).schedules.ListSchedules(schedule_pb2.ListSchedulesRequest())
    assert [found.schedule_id for found in listed.schedules] == ["waiting"]
    assert execution(new, waiting.execution_id).detail == "waiting: dispatch is held"
    attempt = {"attempt_token": detached.request.attempt_token}
    new.api.executions.HeartbeatExecution(execution_pb2.HeartbeatExecutionRequest(**attempt))
    report = execution_pb2.CompleteExecutionRequest(**attempt, result={})
    assert new.api.executions.CompleteExecution(report).recorded
    new.api.cluster.ReleaseDispatch(cluster_pb2.ReleaseDispatchRequest())

    histories = {
        waiting.execution_id: "CREATED RUNNING SUCCEEDED",
        detached.request.execution_id: "CREATED RUNNING SUCCEEDED",
        retrying.request.execution_id: "CREATED RUNNING RETRYING RUNNING SUCCEEDED",
        cut_short.request.execution_id: "CREATED RUNNING RETRYING FAILED/OUTCOME_UNKNOWN",
    }
    with Watcher(new, cursor=cursor) as watcher:
        for execution_id, history in histories.items():
            eventually(lambda i=execution_id, h=history: watcher.fates(i) == h.split())
    for call in executor.calls[-2:]:
        assert call.metadata["authorization"] == f"Bearer {secret['secret']}"
    assert len(executor.calls) == 5
