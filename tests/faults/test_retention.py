"""Old history goes, and nothing else does."""

from datetime import timedelta

import grpc
import pytest

from tests.faults.driving import (
    HOUR,
    SECOND,
    Watcher,
    cancel,
    create,
    ended,
    execution,
    executions,
    fate,
    fates,
    invoke,
    now,
    refusal,
    register,
    sleep_until,
)
from tests.support import block, eventually, sql
from tocsin.v1.execution_pb2 import HeartbeatExecutionRequest, WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import (
    DeactivateScheduleRequest,
    DeleteScheduleRequest,
    ExplainScheduleRequest,
    ListRevisionsRequest,
    ListSchedulesRequest,
    ReactivateScheduleRequest,
    TriggerScheduleRequest,
    WatchSchedulesRequest,
)


@pytest.fixture(scope="module")
def server(start_shared_server):
    return start_shared_server(retention="2s")


def count(server, table, condition="true"):
    return sql(server.database_url, f"SELECT count(*) FROM {table} WHERE {condition}")[0][0]


def test_a_schedule_keeps_what_is_open_and_its_last_ten(server, executor):
    executor.script("yearly", block())
    create(server, "yearly", executor, every=timedelta(days=365), overlap="OVERLAP_ALLOW")
    runs = []
    for number in range(13):
        request = TriggerScheduleRequest(schedule_id="yearly")
        runs.append(server.api.schedules.TriggerSchedule(request).execution.execution_id)
        executor.wait_for_calls(number + 1)

    eventually(lambda: fates(server, "yearly") == ["RUNNING", *["SUCCEEDED"] * 10, "CREATED"])
    eventually(lambda: not count(server, "event_batches"))
    kept = [record.execution_id for record in executions(server, schedule_id="yearly")]
    assert kept[:-1] == [runs[0], *runs[3:]]
    executor.calls[0].release()


def test_edits_leave_nothing_behind_and_why_stays_true(server, executor):
    schedules, name = server.api.schedules, {"schedule_id": "edited"}
    skipped = create(server, "edited", executor, every=timedelta(days=365)).future
    cancel(server, skipped.execution_id)
    for _ in range(3):
        schedules.DeactivateSchedule(DeactivateScheduleRequest(**name))
        while_off = now()
        schedules.ReactivateSchedule(ReactivateScheduleRequest(**name))
    sleep_until(while_off + SECOND)
    schedules.DeactivateSchedule(DeactivateScheduleRequest(**name))

    eventually(lambda: fates(server, "edited") == ["CANCELLED/REQUESTED"])
    eventually(lambda: count(server, "transitions", "schedule_id = 'edited'") == 1)
    eventually(lambda: not count(server, "audit_records"))
    (revision,) = schedules.ListRevisions(ListRevisionsRequest(**name)).revisions
    assert revision.number == 8

    def why(time):
        return schedules.ExplainSchedule(ExplainScheduleRequest(time=time, **name)).explanation

    assert why(while_off).startswith("No record is left")
    assert why(while_off - HOUR).startswith("The schedule was not yet created")
    assert "deactivated" in why(now())
    assert "cancelled (REQUESTED)" in why(skipped.due_time)


def test_deleted_schedules_and_invocations_go_altogether(server, executor):
    ended(server, create(server, "gone", executor).future.execution_id)
    server.api.schedules.DeleteSchedule(DeleteScheduleRequest(schedule_id="gone"))
    register(server, "busy", executor)
    executor.script("busy", block())
    running, finished = invoke(server, "busy"), invoke(server, "gone")

    eventually(lambda: not count(server, "schedules", "behavior_id = 'gone'"))
    assert executions(server, behavior_id="gone") == []
    assert refusal(execution, server, finished).code() is grpc.StatusCode.NOT_FOUND
    assert fate(execution(server, running)) == "RUNNING"


def test_a_cursor_expires_with_the_events_after_it(server, executor):
    with Watcher(server) as watcher:
        old = watcher.request.cursor
        execution_id = create(server, "seen", executor).future.execution_id
        eventually(lambda: "SUCCEEDED" in watcher.fates(execution_id))
        eventually(lambda: not count(server, "event_batches"))
    watch = server.api.executions.WatchExecutions
    error = refusal(next, watch(WatchExecutionsRequest(cursor=old)))
    assert error.code() is grpc.StatusCode.OUT_OF_RANGE
    assert next(watch(watcher.request)).cursor == watcher.request.cursor


def test_a_long_history_goes_in_small_batches(start_server, executor):
    server = start_server(retention="1h")
    ended(server, create(server, "chatty", executor).future.execution_id)
    server.stop()
    for statement in (
        """INSERT INTO ended_executions
        SELECT (lpad(to_hex(n), 32, '0'))::uuid, schedule_id, behavior_id, entity_id, old, old,
            detail, state, trigger, started_by, attempts, NULL, NULL, NULL, old
        FROM ended_executions, generate_series(1, 3500) AS n,
            LATERAL (SELECT now() - interval '1 year' + n * interval '1 s' AS old) AS aged""",
        "CREATE TABLE deletions (transaction xid8 DEFAULT pg_current_xact_id())",
        """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO deletions DEFAULT VALUES; RETURN NULL; END'""",
        "CREATE TRIGGER note AFTER DELETE ON ended_executions FOR EACH ROW EXECUTE FUNCTION note()",
    ):
        sql(server.database_url, statement)
    server.start()

    eventually(lambda: count(server, "ended_executions") == 10)
    batches = sql(server.database_url, "SELECT count(*) FROM deletions GROUP BY transaction")
    assert max(size for (size,) in batches) <= 1000


def test_a_deleted_id_is_not_freed_while_its_events_could_be_replayed(start_server, executor):
    server = start_server(retention="1h")
    ended(server, create(server, "private", executor).future.execution_id)
    server.api.schedules.DeleteSchedule(DeleteScheduleRequest(schedule_id="private"))
    server.stop()
    for statement in (
        "DELETE FROM event_batches",
        """INSERT INTO event_batches (time, events)
        SELECT now() - interval '2 years', '[]' FROM generate_series(1, 500)""",
        "UPDATE schedules SET delete_time = delete_time - interval '1 year'",
        "UPDATE ended_executions SET end_time = end_time - interval '1 year'",
        "UPDATE audit_records SET time = time - interval '1 year'",
        "CREATE TABLE freed (batches_left bigint)",
        """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO freed SELECT count(*) FROM event_batches; RETURN NULL; END'""",
        "CREATE TRIGGER note AFTER DELETE ON agendas FOR EACH ROW EXECUTE FUNCTION note()",
    ):
        sql(server.database_url, statement)
    server.start()

    eventually(lambda: count(server, "freed"))
    assert count(server, "freed", "batches_left > 0") == 0


def test_logs_go_with_their_executions(server, executor):
    """Both when newer ones push an execution out, and when its schedule is deleted."""
    create(server, "chatty", executor, every=timedelta(days=365))
    for number in range(11):
        request = TriggerScheduleRequest(schedule_id="chatty")
        run = server.api.schedules.TriggerSchedule(request).execution
        token = executor.wait_for_calls(number + 1)[-1].request.attempt_token
        report = HeartbeatExecutionRequest(attempt_token=token, log="x" * 2000, report_only=True)
        server.api.executions.HeartbeatExecution(report)
        ended(server, run.execution_id)
    eventually(lambda: count(server, "attempt_logs") == count(server, "log_chunks") == 10)
    server.api.schedules.DeleteSchedule(DeleteScheduleRequest(schedule_id="chatty"))
    eventually(lambda: count(server, "attempt_logs") == count(server, "log_chunks") == 0)


def test_a_watch_fails_loudly_if_a_definition_that_it_needs_is_gone(server, executor):
    schedules, name = server.api.schedules, {"schedule_id": "forgotten"}
    cursor = schedules.ListSchedules(ListSchedulesRequest()).cursor
    create(server, "forgotten", executor, every=HOUR)
    schedules.DeactivateSchedule(DeactivateScheduleRequest(**name))
    sql(server.database_url, "DELETE FROM audit_records")
    error = refusal(
        list, schedules.WatchSchedules(WatchSchedulesRequest(cursor=cursor), timeout=60)
    )
    assert error.code() is grpc.StatusCode.OUT_OF_RANGE
