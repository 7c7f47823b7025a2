"""Replicas die, start and stop beside each other."""

import grpc

from tests.faults.driving import (
    SECOND,
    Watcher,
    create,
    ended,
    execution,
    executions,
    fate,
    fates,
    now,
    schedule,
    serving,
    sleep_until,
    time_of,
)
from tests.support import block, eventually, sql

LEASE = 2 * SECOND


def test_an_attempt_is_left_alone_until_its_replica_dies_and_is_then_taken_over(
    start_server, executor
):
    first = start_server(lease="2s")
    executor.script("job", block())
    create(first, "job", executor, every=SECOND, behavior={"idempotent": True})
    (call,) = executor.wait_for_calls()

    second = start_server(database_url=first.database_url, lease="2s")
    sleep_until(now() + 1.5 * LEASE)
    assert executor.calls == [call]
    assert fate(execution(second, call.request.execution_id)) == "RUNNING"

    first.kill()
    killed_at = now()
    lapsed, retry = ended(second, call.request.execution_id).attempts
    assert "its lease lapsed" in lapsed.error
    assert time_of(lapsed.end_time) <= min(killed_at + LEASE, time_of(retry.start_time))
    assert executor.wait_for_calls(3)[2].request.execution_id != call.request.execution_id


def test_a_watcher_gets_each_event_once_across_a_kill(start_server, executor):
    server = start_server(lease="1s")
    with Watcher(server) as watcher:
        start = watcher.request.cursor
        create(server, "tick", executor, every=SECOND, max_runs=2)
        eventually(lambda: any(fate(event) == "SUCCEEDED" for event in watcher.events))
        server.kill()
        server.start()
        eventually(lambda: fates(server, "tick").count("SUCCEEDED") == 2)
        for record in executions(server):
            eventually(lambda r=record: watcher.fates(r.execution_id)[-1:] == [fate(r)])
    assert watcher.breaks[0] is grpc.StatusCode.UNAVAILABLE
    with Watcher(server, cursor=start) as unbroken:
        eventually(lambda: unbroken.events == watcher.events)


def test_a_stopping_replica_lets_attempts_finish_and_hands_over_the_rest(start_server, executor):
    first = start_server(lease="1h", shutdown_grace="1h")
    for name in ("quick", "slow"):
        executor.script(name, block())
        create(first, name, executor, behavior={"idempotent": True})
    quick, slow = executor.wait_for_calls(2)
    second = start_server(database_url=first.database_url, lease="1h")

    with Watcher(first, second) as watcher:
        first.process.terminate()
        eventually(lambda: watcher.breaks == [grpc.StatusCode.UNAVAILABLE])
        eventually(lambda: not serving(first))
        quick.release()
        assert len(ended(second, quick.request.execution_id).attempts) == 1
        assert not slow.ended

        assert first.stop() == 0  # A second signal ends the grace.
        handed_over, _ = ended(second, slow.request.execution_id).attempts
        assert "shut down" in handed_over.error
        assert slow.cancelled
        expected = ["RETRYING", "RUNNING", "SUCCEEDED"]
        eventually(lambda: watcher.fates(slow.request.execution_id) == expected)


def test_a_stopping_replica_waits_for_the_database_to_take_its_outcomes(
    proxy, database_url, start_server, executor
):
    server = start_server(database_url=proxy.url, shutdown_grace="1h")
    executor.script("job", block())
    create(server, "job", executor)
    (call,) = executor.wait_for_calls()
    proxy.black_hole()
    proxy.cut()
    server.process.terminate()
    call.release()
    sleep_until(now() + 3.5 * SECOND)
    proxy.restore()
    assert server.wait() == 0
    assert sql(database_url, "SELECT state FROM ended_executions")[0][0] == "SUCCEEDED"


def test_a_rolling_restart_skips_nothing(database_url, start_server, executor):
    replicas = [start_server(database_url=database_url, wait=False) for _ in range(2)]
    for replica in replicas:
        replica.wait_until_serving()
    # A busy machine may be a second late, which must not count as a skip.
    create(
        replicas[0], "tick", executor, every=SECOND, catch_up="CATCH_UP_ALL", max_delay=LEASE * 5
    )
    for replica in replicas:
        assert replica.stop() == 0
        executor.wait_for_calls(len(executor.calls) + 1)
        replica.start()

    done = executions(replicas[0], end_time=schedule(replicas[0], "tick").last_execution_time)
    done = [ended(replicas[0], record.execution_id) for record in done]
    assert {(fate(record), len(record.attempts)) for record in done} == {("SUCCEEDED", 1)}
    due_times = [time_of(record.due_time) for record in done]
    assert due_times == [due_times[0] + n * SECOND for n in range(len(done))]
