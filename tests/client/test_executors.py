"""The kit, called by a real server."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import PATIENCE, eventually
from tocsin.client import CallError, Client, ExecutionState, Executor, Failure, Reason, RetryPolicy


@pytest.fixture
def executor(shared_server):
    return Executor(server=shared_server.address, secret="sesame", grace=timedelta(0))


async def test_an_executor_registers_itself_for_batches(client, executor, name):
    policy = RetryPolicy(max_retries=0)
    executor.behavior(name, retry_policy=policy, max_concurrency=3)(lambda run: run.arguments)
    async with executor.serving("127.0.0.1:0") as address:
        stored = await client.get_behavior(name)
        done = await client.wait((await client.invoke(name, {"n": 1})).execution_id)
    assert (stored.grpc.address, stored.grpc.batch, stored.has_secret) == (address, True, True)
    assert (stored.retry_policy, stored.max_concurrency) == (policy, 3)
    assert (done.state, done.result) == (ExecutionState.SUCCEEDED, {"n": 1})


async def test_a_refused_registration_stops_the_executor(executor, name):
    executor.behavior(name, retry_policy=RetryPolicy(max_retries=5000))(print)
    with pytest.raises(CallError, match="max_retries"):
        async with executor.serving("127.0.0.1:0"):
            pass


async def test_attempts_due_together_end_each_in_its_own_way(client, executor, name, set_soon):
    started, stopped = threading.Event(), threading.Event()

    @executor.behavior(name)
    def job(run):
        match run.arguments["way"]:
            case "cancelled":
                started.set()
                if run.wait_cancelled(PATIENCE):
                    stopped.set()
            case "permanent":
                raise Failure("no such host \0\udcff", permanent=True)
            case "retried" if run.attempt == 1:
                raise ConnectionError

    ways, at = ["quick", "cancelled", "permanent", "retried"], datetime.now(UTC)
    async with executor.serving("127.0.0.1:0"):
        await client.apply_schedules(
            {
                f"{name}-{way}": {"behavior_id": name, "at": at, "arguments": {"way": way}}
                for way in ways
            }
        )
        ids = {
            run.schedule_id.removeprefix(f"{name}-"): run.execution_id
            async for run in client.list_executions(behavior_id=name)
        }
        assert (await client.wait(ids["quick"])).state is ExecutionState.SUCCEEDED
        assert (await client.wait(ids["permanent"])).reason is Reason.PERMANENT_FAILURE
        retried = await client.wait(ids["retried"])
        assert [attempt.error for attempt in retried.attempts] == ["ConnectionError", ""]

        await set_soon(started)
        assert not stopped.is_set()
        await client.cancel(ids["cancelled"])
        await set_soon(stopped)


@pytest.mark.parametrize("detached", [False, True])
async def test_a_timeout_reaches_the_handler_and_the_record(client, executor, name, detached):
    stopped = asyncio.Event()

    @executor.behavior(name, timeout=timedelta(seconds=1), detached=detached)
    async def slow(run):
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async with executor.serving("127.0.0.1:0"):
        done = await client.wait((await client.invoke(name)).execution_id)
        await stopped.wait()
    assert done.state is ExecutionState.FAILED
    assert "time" in done.attempts[0].error


async def test_quick_detached_runs_hand_in_their_outcomes(client, executor, name):
    @executor.behavior(name, detached=True)
    async def job(run):
        if run.arguments:
            raise Failure("as asked")

    async with executor.serving("127.0.0.1:0"):
        good = await client.wait((await client.invoke(name)).execution_id)
        bad = await client.wait((await client.invoke(name, {"fail": True})).execution_id)
    assert good.state is ExecutionState.SUCCEEDED
    assert bad.attempts[0].error == "as asked"


async def test_stopping_fails_a_detached_run_without_waiting_for_its_lease(
    client, executor, name, set_soon
):
    started = threading.Event()

    @executor.behavior(name, detached=True)
    def job(run):
        started.set()
        run.wait_cancelled(PATIENCE)

    async with executor.serving("127.0.0.1:0"):
        execution = await client.invoke(name)
        await set_soon(started)
    done = await client.get_execution(execution.execution_id)
    assert done.attempts[0].error == "the executor was stopped"


class LongRuns:
    """A detached behavior whose runs go on until they are released or cancelled."""

    def __init__(self, server):
        self.executor = Executor(server=server, grace=timedelta(0))
        self.executor.behavior("long", detached=True)(self._handle)
        self.runs = {}
        self.release = asyncio.Event()

    async def start(self, client):
        execution_id = (await client.invoke("long")).execution_id
        await until(lambda: execution_id in self.runs)
        return execution_id

    async def _handle(self, run):
        self.runs[run.execution_id] = run
        await self.release.wait()
        return {"done": True}


async def until(check):
    await asyncio.to_thread(eventually, check)


async def test_a_detached_run_outlives_an_outage(start_server, caplog):
    server = start_server(lease="3s")
    long = LongRuns(server.address)
    async with Client(server.address) as client, long.executor.serving("127.0.0.1:0"):
        execution_id = await long.start(client)
        waiting = asyncio.create_task(client.wait(execution_id))
        server.kill()
        await until(lambda: caplog.text.count("will keep trying") == 1)
        long.release.set()
        await until(lambda: caplog.text.count("will keep trying") == 2)
        await asyncio.to_thread(server.start)
        done = await waiting
    assert (done.state, done.result, len(done.attempts)) == ("SUCCEEDED", {"done": True}, 1)


async def test_a_detached_run_keeps_its_lease_through_another_replica(start_server):
    first = start_server(lease="3s")
    second = start_server(lease="3s", database_url=first.database_url)
    long = LongRuns(f"{first.address},{second.address}")
    async with Client(second.address) as client, long.executor.serving("127.0.0.1:0"):
        kept, cancelled = await long.start(client), await long.start(client)
        await asyncio.to_thread(first.stop)
        await client.cancel(cancelled)
        await until(lambda: long.runs[cancelled].cancelled)
        await asyncio.sleep(4)  # Longer than the lease, which only heartbeats can renew.
        long.release.set()
        assert (await client.wait(kept)).state is ExecutionState.SUCCEEDED
