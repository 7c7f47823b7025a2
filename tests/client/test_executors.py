"""The kit, called by a real server."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import PATIENCE
from tocsin.client import CallError, ExecutionState, Executor, Failure, Reason, RetryPolicy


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


@pytest.mark.parametrize("detached", [False, True])
@pytest.mark.parametrize("excess", [0, 2])
async def test_a_result_is_measured_as_json(client, executor, excess, detached):
    """Each of these numbers takes two bytes as JSON, and eleven in a `Struct`."""
    name = f"measured-{excess}-{detached}"
    result = {"n": [0] * ((256 * 1024 - len('{"n":[]}') + excess) // 2)}
    executor.behavior(name, detached=detached)(lambda run: result)
    async with executor.serving("127.0.0.1:0"):
        done = await client.wait((await client.invoke(name)).execution_id)
    assert done.state is ExecutionState.SUCCEEDED
    dropped = {"note": "dropped: the result is over 256 KiB as JSON"}
    assert done.result == (dropped if excess else result)
