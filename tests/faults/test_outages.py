"""What becomes of due times that pass while Tocsin is stopped or frozen."""

import collections
from datetime import timedelta

from tests.faults.driving import (
    CLAIM,
    COMMIT,
    HOUR,
    SECOND,
    Watcher,
    apply,
    create,
    ended,
    executions,
    fate,
    fates,
    now,
    register,
    sleep_until,
    time_of,
)
from tests.support import PATIENCE, eventually, fail, sql

YEAR = timedelta(days=365)


def let_pass(server, span):
    """Moves what is planned into the past, as if the server had been down for that long."""
    sql(
        server.database_url,
        """WITH retries AS (
            UPDATE open_executions SET due_time = due_time - $1::interval,
                planned_time = planned_time - $1::interval
        ) UPDATE agendas SET anchor = anchor - $1::interval, wake_time = wake_time - $1::interval,
            future_due_time = future_due_time - $1::interval,
            future_planned_time = future_planned_time - $1::interval""",
        span,
    )


def test_one_record_covers_a_year_of_missed_seconds(start_server, executor):
    server = start_server(hold=True)
    create(server, "tick", executor, every=SECOND, max_delay=30 * SECOND)
    server.stop()
    let_pass(server, YEAR)
    sql(server.database_url, "DELETE FROM holds")
    server.start(hold=None)

    (call,) = executor.wait_for_calls()
    (year,) = executions(server, reasons=["REASON_OUTDATED"])
    assert YEAR - HOUR < time_of(year.covers_until) - time_of(year.due_time) < YEAR + HOUR
    assert time_of(call.request.due_time) > time_of(year.covers_until)


def test_stopped_over_their_due_time_only_those_within_max_delay_run(start_server, executor):
    server = start_server()
    register(server, "job", executor)
    due = now() + HOUR
    daily = {"every": 24 * HOUR, "start_time": due}
    apply(server, [{"schedule_id": f"s{n}", "behavior_id": "job", **daily} for n in range(1000)])
    create(server, "patient", executor, max_delay=2 * HOUR, **daily)
    server.stop()
    let_pass(server, 2 * HOUR)
    server.start()

    eventually(lambda: len(server.find_logs("outdated")) == 1000)
    eventually(lambda: fates(server, "patient") == ["SUCCEEDED", "CREATED"])
    assert collections.Counter(map(fate, executions(server, behavior_id="job"))) == {
        "SKIPPED/OUTDATED": 1000,
        "CREATED": 1000,
    }
    assert [call.request.schedule_id for call in executor.calls] == ["patient"]


def test_after_an_outage_a_stale_retry_ends_and_the_fresh_due_time_runs(start_server, executor):
    server = start_server()
    executor.script("job", fail())
    policy = {"retry_delay": HOUR / 6}
    create(server, "job", executor, every=HOUR, start_time=now() + SECOND, retry_policy=policy)
    eventually(lambda: fates(server, "job") == ["RETRYING", "CREATED"])
    server.kill()
    let_pass(server, HOUR)
    server.start()

    # `let_pass` leaves the ids, by which executions are ordered, as they were.
    eventually(lambda: sorted(fates(server, "job")) == ["CREATED", "FAILED/OUTDATED", "SUCCEEDED"])
    assert [call.request.attempt for call in executor.calls] == [1, 1]


def test_a_frozen_replica_does_not_send_what_it_had_claimed(proxy, start_server, executor):
    server = start_server(database_url=proxy.url)
    for name, batch in (("single", False), ("batched", True)):
        frozen = proxy.intercept(CLAIM, COMMIT, action=lambda _: server.freeze())
        due = now() + SECOND / 2
        with Watcher(server) as watcher:
            job = create(
                server, name, executor, at=due, max_delay=2 * SECOND, behavior={"batch": batch}
            )
            assert frozen.wait(PATIENCE)
            sleep_until(due + 2.1 * SECOND)
            server.thaw()
            execution = ended(server, job.future.execution_id)
            assert "stalled" in execution.detail
            expected = ["CREATED", "RUNNING", "SKIPPED/OUTDATED"]
            eventually(lambda: watcher.fates(execution.execution_id) == expected)  # noqa: B023
    assert executor.calls == []
