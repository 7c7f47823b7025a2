"""The database restarts, crashes or goes silent under running replicas."""

import grpc
import pytest

from tests.faults.driving import (
    CLAIM,
    COMMIT,
    HOUR,
    SECOND,
    Watcher,
    create,
    ended,
    executions,
    fate,
    fates,
    metric,
    now,
    refusal,
    schedule,
    serving,
    sleep_until,
)
from tests.support import PATIENCE, block, eventually, succeed


def assert_rides_out(server, executor, name, lose, restore):
    """Loses the database for longer than a lease, with one attempt ending and one going on."""
    executor.script(f"{name}-ends", block())
    executor.script(f"{name}-goes-on", block())
    with Watcher(server) as watcher:
        create(server, f"{name}-ends", executor)
        create(server, f"{name}-goes-on", executor)
        create(server, f"{name}-ticks", executor, every=SECOND)
        (ends,) = executor.wait_for_calls(schedule_id=f"{name}-ends")
        (goes_on,) = executor.wait_for_calls(schedule_id=f"{name}-goes-on")

        lose()
        lost_at = now()
        ends.release(succeed(kept=True))
        assert refusal(schedule, server, f"{name}-ticks").code() is grpc.StatusCode.UNAVAILABLE
        eventually(lambda: not serving(server))
        assert serving(server, "liveness")
        assert metric(server, "tocsin_database_up") == 0
        sleep_until(lost_at + 2.1 * SECOND)
        ticks = len(executor.find_calls(schedule_id=f"{name}-ticks"))
        restore()

        eventually(lambda: serving(server))
        assert ended(server, ends.request.execution_id).result["kept"]
        executor.wait_for_calls(ticks + 1, schedule_id=f"{name}-ticks")
        goes_on.release()
        for call in (ends, goes_on):
            assert len(ended(server, call.request.execution_id).attempts) == 1
            eventually(
                lambda call=call: (
                    watcher.fates(call.request.execution_id) == ["CREATED", "RUNNING", "SUCCEEDED"]
                )
            )
        assert watcher.breaks == []


def test_dispatch_and_watches_go_on_through_a_restart_and_a_crash(
    own_postgres, start_server, executor
):
    server = start_server(database_url=own_postgres.create_database(), lease="2s")
    assert_rides_out(server, executor, "restart", own_postgres.stop, own_postgres.start)
    assert_rides_out(server, executor, "crash", own_postgres.crash, own_postgres.start)


def test_dispatch_and_watches_go_on_through_a_black_hole(proxy, start_server, executor):
    server = start_server(database_url=proxy.url, lease="2s")
    assert_rides_out(server, executor, "silence", proxy.black_hole, proxy.restore)


@pytest.mark.parametrize(
    "markers", [(CLAIM, COMMIT), (b"INTO open_executions",)], ids=["idle", "parsing"]
)
def test_a_transaction_whose_replica_went_silent_loses_its_locks(
    proxy, database_url, start_server, executor, markers
):
    """PostgreSQL's own timeouts do not count the wait between a statement and its parameters."""
    cut_off = start_server(database_url=proxy.url, lease="2s")

    def vanish(connection):
        cut_off.freeze()
        (connection.silence if COMMIT in markers else connection.silence_before_reply)()

    sprung = proxy.intercept(*markers, action=vanish)
    create(cut_off, "job", executor, at=now() + SECOND / 2)
    assert sprung.wait(PATIENCE)
    other = start_server(database_url=database_url, lease="2s")
    (call,) = executor.wait_for_calls(schedule_id="job")
    assert len(ended(other, call.request.execution_id).attempts) == 1


def test_an_attempt_whose_commit_gets_no_reply_is_sent_once_and_costs_no_retry(
    proxy, start_server, executor
):
    server = start_server(database_url=proxy.url, lease="1s")
    proxy.intercept(CLAIM, COMMIT, action=lambda connection: connection.cut_before_reply())
    create(server, "job", executor)
    eventually(lambda: fates(server, "job") == ["SUCCEEDED"])
    (execution,) = executions(server, schedule_id="job")
    assert server.find_logs("attempt not sent")
    assert len(execution.attempts) == 1
    assert [call.request.attempt for call in executor.calls] == [1]


def test_connections_that_died_while_idle_are_given_up_together(proxy, start_server, executor):
    """As when a firewall forgets them, but not the busy one that health is judged by."""
    server = start_server(database_url=proxy.url)
    job = create(server, "job", executor, every=HOUR, start_time=now() + SECOND)
    eventually(lambda: len(proxy.connections) > 3)
    for connection in proxy.connections[2:]:
        connection.silence()
    server.wait_for_log("database is back")
    assert fate(ended(server, job.future.execution_id)) == "SUCCEEDED"
