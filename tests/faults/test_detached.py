"""Runs that go on after their call, driven with the bare protocol."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.driving import (
    SECOND,
    Watcher,
    cancel,
    create,
    ended,
    execution,
    fate,
    now,
    sleep_until,
)
from tests.support import accept, eventually, sql
from tocsin.v1.execution_pb2 import CompleteExecutionRequest, HeartbeatExecutionRequest

LEASE = 2 * SECOND
ONCE = {"max_retries": 0}


@pytest.fixture(scope="module")
def server(start_shared_server):
    return start_shared_server(lease="2s")


def detach(server, name, executor, **fields):
    executor.script(name, accept())
    create(server, name, executor, **fields)
    return executor.wait_for_calls(schedule_id=name)[0].request


def told_to_stop(server, attempt):
    request = HeartbeatExecutionRequest(attempt_token=attempt.attempt_token)
    return server.api.executions.HeartbeatExecution(request).cancelled


def complete(server, attempt, **outcome):
    request = CompleteExecutionRequest(attempt_token=attempt.attempt_token, **outcome)
    return server.api.executions.CompleteExecution(request).recorded


def test_a_run_goes_on_while_tocsin_is_down_for_two_leases(server, executor):
    attempt = detach(server, "backup", executor)
    server.kill()
    sleep_until(now() + 2 * LEASE)
    server.start()
    sleep_until(now() + LEASE / 4)
    for _ in range(8):
        assert not told_to_stop(server, attempt)
        sleep_until(now() + LEASE / 6)
    assert complete(server, attempt, result={"bytes": 7})
    assert ended(server, attempt.execution_id).result["bytes"] == 7
    assert len(executor.calls) == 1


def test_a_silent_run_is_retried_and_its_late_word_changes_nothing(server, executor):
    executor.script("silent", then=accept())
    create(server, "silent", executor, behavior={"idempotent": True})
    first, second = (call.request for call in executor.wait_for_calls(2))
    assert told_to_stop(server, first)
    assert not complete(server, first)
    assert complete(server, second, failure={"message": "no disk", "permanent": True})
    record = execution(server, first.execution_id)
    assert fate(record) == "FAILED/PERMANENT_FAILURE"
    assert "its lease lapsed" in record.attempts[0].error


def test_a_timeout_shorter_than_the_lease_is_kept(start_server, executor):
    server = start_server(lease="1h")
    attempt = detach(server, "late", executor, behavior={"timeout": SECOND}, retry_policy=ONCE)
    capped = "SELECT FROM open_executions WHERE lease_end = deadline AND deadline < now()"
    eventually(lambda: sql(server.database_url, capped))
    assert not complete(server, attempt, result={})
    assert ended(server, attempt.execution_id).attempts[0].error.startswith("timeout")


def test_heartbeats_do_not_outlast_the_timeout(server, executor):
    attempt = detach(server, "endless", executor, behavior={"timeout": SECOND}, retry_policy=ONCE)
    eventually(lambda: told_to_stop(server, attempt))
    assert ended(server, attempt.execution_id).attempts[0].error.startswith("timeout")


def test_a_heartbeat_tells_of_a_cancellation(server, executor):
    attempt = detach(server, "unwanted", executor)
    assert not told_to_stop(server, attempt)
    cancel(server, attempt.execution_id)
    assert told_to_stop(server, attempt)
    assert not complete(server, attempt)
    assert fate(execution(server, attempt.execution_id)) == "CANCELLED/REQUESTED"


def test_when_a_completion_races_the_sweep_one_wins(server, executor):
    with Watcher(server) as watcher:
        attempts = [detach(server, f"race-{n}", executor, retry_policy=ONCE) for n in range(20)]
        sql(server.database_url, "UPDATE open_executions SET lease_end = now() + '100 ms'")
        start = now()

        def race(place):
            sleep_until(start + place * SECOND / 40)
            return complete(server, attempts[place])

        with ThreadPoolExecutor(20) as threads:
            wins = list(threads.map(race, range(20)))
        for attempt, won in zip(attempts, wins, strict=True):
            end = "SUCCEEDED" if won else "FAILED/OUTCOME_UNKNOWN"
            assert fate(ended(server, attempt.execution_id)) == end
            eventually(lambda a=attempt, e=end: watcher.fates(a.execution_id)[1:] == ["RUNNING", e])
