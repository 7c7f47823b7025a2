"""Heartbeats and completions for many attempts in one call, driven with the bare protocol."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta

import asyncpg
import grpc
import pytest

from tests.faults.driving import HOUR, SECOND, cancel, create, ended, execution, fate
from tests.support import PATIENCE, accept, eventually, sql
from tocsin.client import Client, Executor
from tocsin.v1.execution_pb2 import CompleteAttemptsRequest, HeartbeatAttemptsRequest


@pytest.fixture(scope="module")
def server(start_shared_server):
    return start_shared_server(lease="1h")


def detach(server, name, executor, **fields):
    executor.script(name, accept())
    create(server, name, executor, **fields)
    return executor.wait_for_calls(schedule_id=name)[0].request


def heartbeat(server, *tokens, wait=None):
    heartbeats = [{"attempt_token": token} for token in tokens]
    request = HeartbeatAttemptsRequest(heartbeats=heartbeats, wait=wait)
    return server.api.executions.HeartbeatAttempts(request, timeout=PATIENCE)


def complete(server, *completions):
    return server.api.executions.CompleteAttempts(CompleteAttemptsRequest(completions=completions))


def waiting_heartbeat(threads, server, attempt, *others):
    """Returns its future once it has renewed the lease."""
    row = "execution_id = $1::text::uuid"
    aged = f"UPDATE open_executions SET lease_end = now() + '1 minute' WHERE {row}"
    sql(server.database_url, aged, attempt.execution_id)
    tokens = [it.attempt_token for it in (attempt, *others)]
    reply = threads.submit(heartbeat, server, *tokens, wait=HOUR)
    renewed = f"SELECT FROM open_executions WHERE lease_end > now() + '5 minutes' AND {row}"
    eventually(lambda: sql(server.database_url, renewed, attempt.execution_id))
    return reply


def test_a_waiting_heartbeat_hears_of_a_cancellation_on_another_replica(
    server, start_server, executor
):
    other = start_server(lease="1h", database_url=server.database_url)
    long = {"timeout": 2 * HOUR}
    kept, unwanted = (detach(server, n, executor, behavior=long) for n in ("kept", "unwanted"))
    with ThreadPoolExecutor() as threads:
        reply = waiting_heartbeat(threads, other, kept, unwanted)
        cancel(server, unwanted.execution_id)
        assert reply.result().cancelled_attempt_tokens == [unwanted.attempt_token]

        reply = waiting_heartbeat(threads, other, kept)
        assert other.stop() == 0
        assert not reply.result().cancelled_attempt_tokens


def test_a_heartbeat_with_no_valid_token_does_not_wait(server):
    assert heartbeat(server, wait=HOUR).lease.ToTimedelta() == HOUR
    assert heartbeat(server, "made up", wait=HOUR).invalid_attempt_tokens == ["made up"]


def test_each_completion_is_judged_by_when_its_work_ended(server, executor):
    names = ["early", "late", "cancelled"]
    brief = {"timeout": SECOND}
    early, late, cancelled = (detach(server, name, executor, behavior=brief) for name in names)
    cancel(server, cancelled.execution_id)
    eventually(lambda: heartbeat(server, late.attempt_token).cancelled_attempt_tokens)

    reply = complete(
        server,
        {"attempt_token": early.attempt_token, "result": {"n": 1}, "ended_ago": HOUR},
        {"attempt_token": early.attempt_token, "failure": {"message": "named twice"}},
        {"attempt_token": late.attempt_token},
        {"attempt_token": cancelled.attempt_token},
    )
    assert reply.unrecorded_attempt_tokens == [late.attempt_token, cancelled.attempt_token]
    assert ended(server, early.execution_id).result["n"] == 1
    assert fate(execution(server, late.execution_id)) == "FAILED/OUTCOME_UNKNOWN"


@pytest.mark.parametrize("report", [heartbeat, complete])
def test_more_than_a_thousand_are_refused(server, report):
    with pytest.raises(grpc.RpcError, match="the limit is from 0 to 1,000"):
        report(server, *["token" if report is heartbeat else {"attempt_token": "token"}] * 1001)


@asynccontextmanager
async def locked(server, execution_id):
    connection = await asyncpg.connect(server.database_url)
    try:
        async with connection.transaction():
            await connection.execute(
                """SELECT FROM agendas JOIN open_executions USING (schedule_id)
                WHERE execution_id = $1::text::uuid FOR UPDATE OF agendas""",
                execution_id,
            )
            yield
    finally:
        await connection.close()


async def test_a_locked_schedule_delays_only_its_own_outcome(server):
    kit, ends = Executor(server=server.address, grace=timedelta(0)), asyncio.Queue()

    @kit.behavior("held", detached=True)
    async def held(run):
        end = asyncio.Event()
        ends.put_nowait(end)
        await end.wait()

    async with Client(server.address) as client, kit.serving("127.0.0.1:0"):
        stuck = (await client.invoke("held")).execution_id
        end = await ends.get()
        async with locked(server, stuck):
            end.set()
            for _ in range(2):
                free = (await client.invoke("held")).execution_id
                (await ends.get()).set()
                assert (await client.wait(free)).state == "SUCCEEDED"
        assert (await client.wait(stuck)).state == "SUCCEEDED"
