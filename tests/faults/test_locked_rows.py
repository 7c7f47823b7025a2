"""Calls that wait on a locked row hold up no other call."""

import asyncpg
import grpc

from tests.faults.driving import HOUR, create, ended, fate, invoke, schedule
from tests.support import PATIENCE, accept, eventually, sql
from tocsin.v1.execution_pb2 import CompleteExecutionRequest, HeartbeatExecutionRequest
from tocsin.v1.schedule_pb2 import TriggerScheduleRequest

STUCK_CALLS = 24


async def test_executors_and_other_users_are_served_meanwhile(start_server, executor):
    server = start_server()
    api = server.api
    tokens = {}
    for name in ("locked", "free"):
        executor.script(name, accept())
        create(server, name, executor, overlap="OVERLAP_ALLOW")
        (call,) = executor.wait_for_calls(schedule_id=name)
        tokens[name] = call.request.attempt_token
    create(server, "other", executor, every=HOUR)

    def report(name):
        return CompleteExecutionRequest(attempt_token=tokens[name], result={})

    holder = await asyncpg.connect(server.database_url)
    try:
        await holder.execute("BEGIN; SELECT FROM agendas WHERE schedule_id = 'locked' FOR UPDATE")
        trigger = TriggerScheduleRequest(schedule_id="locked")
        triggers = [api.schedules.TriggerSchedule.future(trigger) for _ in range(STUCK_CALLS)]
        reports = [api.executions.CompleteExecution.future(report("locked")) for _ in range(8)]
        blocked = "SELECT FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid))"
        eventually(lambda: sql(server.database_url, blocked, holder.get_server_pid()))

        for token in tokens.values():
            api.executions.HeartbeatExecution(HeartbeatExecutionRequest(attempt_token=token))
        api.executions.CompleteExecution(report("free"))
        assert schedule(server, "locked").schedule_id == "locked"
        assert fate(ended(server, invoke(server, "other"))) == "SUCCEEDED"
        assert not any(call.done() for call in triggers)
    finally:
        await holder.close()

    assert len({call.result(PATIENCE).execution.execution_id for call in triggers}) == STUCK_CALLS
    for call in reports:
        # A report that has found its schedule locked for a while is to be sent again.
        assert call.code() in (grpc.StatusCode.OK, grpc.StatusCode.UNAVAILABLE)
    api.executions.CompleteExecution(report("locked"))
    (first, *_) = executor.find_calls(schedule_id="locked")
    assert fate(ended(server, first.request.execution_id)) == "SUCCEEDED"
    made = """SELECT FROM open_executions WHERE schedule_id = 'locked'
        UNION ALL SELECT FROM ended_executions WHERE schedule_id = 'locked'"""
    assert len(sql(server.database_url, made)) == STUCK_CALLS + 1
