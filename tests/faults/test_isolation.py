"""One bad executor, row or watcher is reported, and holds up nobody else."""

import asyncpg
import grpc
import pytest

from tests.faults.driving import (
    HOUR,
    SECOND,
    Watcher,
    apply,
    create,
    ended,
    execution,
    fate,
    fates,
    invoke,
    metric,
    now,
    refusal,
    register,
    schedule,
)
from tests.support import Api, Executor, block, eventually, fail, sql
from tocsin.v1.cluster_pb2 import HoldDispatchRequest, ReleaseDispatchRequest
from tocsin.v1.execution_pb2 import WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import SCHEDULE_STATE_RETRY

ONCE = {"max_retries": 0}


@pytest.fixture(scope="module")
def server(shared_server):
    return shared_server


def assert_others_run(server):
    with Executor() as healthy:
        register(server, "healthy", healthy)
        assert fate(ended(server, invoke(server, "healthy"))) == "SUCCEEDED"


def test_a_run_waits_for_its_executor_and_spends_no_retry(server, executor):
    executor.stop()
    job = create(server, "waits", executor, retry_policy=ONCE)
    eventually(lambda: "cannot be reached" in execution(server, job.future.execution_id).detail)
    assert_others_run(server)
    executor.start()
    assert fate(ended(server, job.future.execution_id)) == "SUCCEEDED"


def test_a_run_whose_executor_stays_away_is_outdated_and_names_it(server, executor):
    executor.stop()
    job = create(
        server, "gives-up", executor, every=HOUR, start_time=now() + SECOND, max_delay=2 * SECOND
    )
    eventually(lambda: schedule(server, "gives-up").state == SCHEDULE_STATE_RETRY)
    record = ended(server, job.future.execution_id)
    assert fate(record) == "SKIPPED/OUTDATED"
    assert executor.address in record.detail


def test_replace_leaves_the_running_attempt_alone_during_a_hold(server, executor):
    executor.script("replaced", block())
    create(server, "replaced", executor, every=2 * SECOND, overlap="OVERLAP_REPLACE", max_runs=2)
    (call,) = executor.wait_for_calls()
    server.api.cluster.HoldDispatch(HoldDispatchRequest())
    try:
        eventually(lambda: "held" in schedule(server, "replaced").future.detail)
        assert not call.ended
        assert fates(server, "replaced")[0] == "RUNNING"
    finally:
        server.api.cluster.ReleaseDispatch(ReleaseDispatchRequest())
    assert fate(ended(server, call.request.execution_id)) == "CANCELLED/REPLACED"


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rules", """UPDATE schedules SET rules = '{"every": []}'"""),
        ("cron", """UPDATE schedules SET rules = '{"cron": "at dawn"}'"""),
        ("state", "UPDATE agendas SET last_execution_status = 'PUZZLED'"),
    ],
)
def test_an_unreadable_row_is_reported_and_the_rest_of_its_batch_runs(
    server, executor, name, damage
):
    register(server, name, executor)
    job = {"behavior_id": name, "at": now()}
    server.api.cluster.HoldDispatch(HoldDispatchRequest())
    try:
        apply(server, [{"schedule_id": f"{name}-{n}", **job} for n in range(3)])
        sql(server.database_url, f"{damage} WHERE schedule_id = $1", f"{name}-1")
    finally:
        server.api.cluster.ReleaseDispatch(ReleaseDispatchRequest())
    server.wait_for_log("unreadable schedule", schedule_id=f"{name}-1")
    calls = executor.wait_for_calls(2)
    assert {call.request.schedule_id for call in calls} == {f"{name}-0", f"{name}-2"}


@pytest.mark.parametrize("error", ["before\0after", "é" * 500_000], ids=["NUL", "1MB"])
def test_an_unruly_error_is_cut_to_size_and_reaches_the_watcher(server, executor, error):
    register(server, "unruly", executor)
    executor.script("unruly", fail(error))
    with Watcher(server, behavior_id="unruly", states=["EXECUTION_STATE_FAILED"]) as watcher:
        (attempt,) = ended(server, invoke(server, "unruly")).attempts
        (event,) = eventually(lambda: watcher.events)
    assert event.detail == attempt.error
    assert attempt.error.startswith(error[:20].replace("\0", "\ufffd"))
    assert len(attempt.error.encode()) <= 2048


async def test_a_watcher_gets_events_that_commit_in_the_opposite_order(server, executor):
    register(server, "quick", executor)
    ended(server, invoke(server, "quick"))
    slow = await asyncpg.connect(server.database_url)
    with Watcher(server) as watcher:
        async with slow.transaction():
            await slow.execute(
                """INSERT INTO event_batches (time, events)
                SELECT now(), replace(events, '"quick"', '"slow"') FROM event_batches
                WHERE events LIKE '%"quick"%' LIMIT 1"""
            )
            execution_id = invoke(server, "quick")
            eventually(lambda: "SUCCEEDED" in watcher.fates(execution_id))
        eventually(lambda: any(event.behavior_id == "slow" for event in watcher.events))
    await slow.close()


def test_a_stalled_watcher_holds_up_nobody_and_misses_nothing(server):
    """It falls behind by more than the shared buffer and the connection can hold."""
    with Watcher(server) as lively:
        stalled = server.api.executions.WatchExecutions(WatchExecutionsRequest(), timeout=60)
        next(stalled)
        assert_others_run(server)
        sql(
            server.database_url,
            """INSERT INTO event_batches (time, events)
            SELECT now(), json_agg(json_build_array(
                n::text, 'flood', '', '', now(), 'CREATED', 0, NULL, repeat('x', 1000), NULL
            ) ORDER BY n) FROM generate_series(0, 19999) AS n GROUP BY n / 500 ORDER BY n / 500""",
        )
        assert_others_run(server)
        eventually(lambda: sum(event.behavior_id == "healthy" for event in lively.events) == 6)
    flood = []
    while len(flood) < 20_000:
        flood += (int(e.execution_id) for e in next(stalled).events if e.schedule_id == "flood")
    stalled.cancel()
    assert flood == list(range(20_000))


def test_a_slow_executor_is_sent_no_more_than_its_bound(server, executor):
    register(server, "slow", executor, retry_policy=ONCE)
    executor.script("slow", then=block())
    job, wave = {"behavior_id": "slow", "at": now()}, 125
    for sent in range(0, 1000, wave):
        # Without an answer in between, it would wait to tell long calls from a backlog, and the
        # longer the busier the machine is.
        executor.script(f"answered-{sent}")
        (answered,) = apply(server, [{"schedule_id": f"answered-{sent}", **job}])
        ended(server, answered.future.execution_id)
        count = len(executor.calls) + wave
        apply(server, [{"schedule_id": f"slow-{sent + n}", **job} for n in range(wave)])
        executor.wait_for_calls(count)
    extra = invoke(server, "slow")
    eventually(lambda: "as many calls" in execution(server, extra).detail)
    assert_others_run(server)
    executor.find_calls(schedule_id="slow-0")[0].release()
    assert executor.wait_for_calls(count + 1)[-1].request.execution_id == extra


def test_streams_past_the_bound_are_refused_until_one_ends(server):
    eventually(lambda: metric(server, "tocsin_watchers") == 0)
    request = WatchExecutionsRequest(schedule_id="quiet")
    with Api(server.address) as api:
        streams = []
        while len(streams) < 1000:
            # A stream that waited too long behind all the others to begin would be turned away.
            streams += [api.executions.WatchExecutions(request) for _ in range(100)]
            for stream in streams[-100:]:
                next(stream)
        assert metric(server, "tocsin_watchers") == 1000
        error = refusal(next, api.executions.WatchExecutions(request))
        assert error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        assert "1,000" in error.details()
    eventually(lambda: metric(server, "tocsin_watchers") == 0)
