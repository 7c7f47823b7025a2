"""Each attempt of a batch has its own timeout, cancellation and outcome."""

import asyncio
import threading
from contextlib import AsyncExitStack
from datetime import timedelta
from types import SimpleNamespace

import grpc
import pytest

from tests.client.calls import attempt, open_batch, read_outcomes
from tests.support import PATIENCE
from tocsin.client import Failure
from tocsin.v1.executor_pb2 import ExecuteBatchRequest
from tocsin.v1.executor_pb2_grpc import ExecutorServiceStub


@pytest.fixture(params=["sync", "async"])
def stuck(request, kit):
    """Adds "quick", and "stuck", which runs until it is cancelled."""
    seen = SimpleNamespace(started=threading.Event(), stopped=threading.Event())

    def in_thread(run):
        seen.started.set()
        if run.wait_cancelled(PATIENCE):
            seen.stopped.set()

    async def in_task(run):
        seen.started.set()
        try:
            await asyncio.sleep(PATIENCE)
        except asyncio.CancelledError:
            await asyncio.sleep(0.01)
            seen.stopped.set()
            raise

    kit.behavior("stuck")(in_thread if request.param == "sync" else in_task)
    kit.behavior("quick")(lambda run: None)
    return seen


async def test_a_full_batch_is_answered_once_each_in_few_messages(kit, serve):
    @kit.behavior("odd")
    async def odd(run):
        if run.attempt % 2:
            raise Failure("odd")
        return {"n": run.attempt}

    attempts = [attempt("odd", str(n), attempt=n) for n in range(1000)]
    replies = [reply async for reply in await open_batch(await serve(kit), attempts)]

    [outcomes] = [reply.outcomes for reply in replies]
    assert sorted(int(outcome.attempt_token) for outcome in outcomes) == list(range(1000))
    for outcome in outcomes:
        n, response = int(outcome.attempt_token), outcome.response
        assert response.failure.message == "odd" if n % 2 else response.result["n"] == n


async def test_an_empty_batch_learns_that_behaviors_may_be_mixed(kit, serve):
    stream = (await serve(kit)).ExecuteBatch(iter([ExecuteBatchRequest()]))
    assert "tocsin-mixed-batches" in await stream.initial_metadata()


async def test_large_results_are_spread_over_messages(kit, serve):
    @kit.behavior("large")
    async def large(run):
        return {"text": "x" * 250_000}

    call = await open_batch(await serve(kit), [attempt("large", str(n)) for n in range(40)])
    outcomes = await read_outcomes(call, 40)
    assert {len(outcome.result["text"]) for outcome in outcomes.values()} == {250_000}


async def test_blocked_threads_keep_no_attempt_waiting(kit, serve):
    everyone = threading.Barrier(200)
    kit.behavior("meet")(lambda run: {"place": everyone.wait(PATIENCE)})

    call = await open_batch(await serve(kit), [attempt("meet", str(n)) for n in range(200)])
    outcomes = await read_outcomes(call, 200)
    assert {outcome.result["place"] for outcome in outcomes.values()} == set(range(200))


async def test_without_a_thread_an_attempt_fails_instead_of_waiting(kit, serve, monkeypatch):
    kit.behavior("quick")(lambda run: None)
    stub = await serve(kit)

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        assert "can't start new thread" in (await stub.Execute(attempt("quick"))).failure.message
    assert not (await stub.Execute(attempt("quick"))).HasField("failure")


async def test_a_cancellation_stops_one_attempt_and_needs_no_answer(kit, serve, stuck, set_soon):
    call = await open_batch(await serve(kit), [attempt("stuck", "a"), attempt("quick", "b")])
    assert list(await read_outcomes(call, 1)) == ["b"]
    await set_soon(stuck.started)
    assert not stuck.stopped.is_set()

    await call.write(ExecuteBatchRequest(cancelled_attempt_tokens=["unknown", "b", "a", "a"]))
    await set_soon(stuck.stopped)
    assert await call.read() is grpc.aio.EOF
    assert await call.code() is grpc.StatusCode.OK


async def test_a_timeout_fails_only_its_own_attempt(kit, serve, stuck):
    release = asyncio.Event()

    @kit.behavior("patient")
    async def patient(run):
        await release.wait()

    attempts = [
        attempt("stuck", "short", timeout=timedelta(milliseconds=50)),
        attempt("patient", "long", timeout=timedelta(hours=1)),
    ]
    call = await open_batch(await serve(kit), attempts)
    failure = (await read_outcomes(call, 1))["short"].failure
    assert (failure.message, failure.outcome_unknown) == ("the attempt timed out", True)
    release.set()
    assert not (await read_outcomes(call, 1))["long"].HasField("failure")


async def test_the_outcome_of_a_handler_that_is_cut_short_is_unknown(kit, stuck, set_soon):
    async with AsyncExitStack() as stack:
        async with kit.serving("127.0.0.1:0") as address:
            channel = await stack.enter_async_context(grpc.aio.insecure_channel(address))
            call = ExecutorServiceStub(channel).Execute(attempt("stuck"))
            await set_soon(stuck.started)
        failure = (await call).failure
    assert (failure.message, failure.outcome_unknown) == ("the executor was stopped", True)


@pytest.mark.parametrize("rpc", ["Execute", "ExecuteBatch"])
async def test_a_broken_call_cancels_its_attempts(kit, serve, stuck, set_soon, rpc):
    stub, request = await serve(kit), attempt("stuck")
    call = stub.Execute(request) if rpc == "Execute" else await open_batch(stub, [request])
    await set_soon(stuck.started)
    call.cancel()
    await set_soon(stuck.stopped)


async def test_a_caller_that_closes_its_side_still_gets_the_outcomes(kit, serve):
    @kit.behavior("nap")
    async def nap(run):
        await asyncio.sleep(0.05)

    call = await open_batch(await serve(kit), [attempt("nap")])
    await call.done_writing()
    assert not (await read_outcomes(call, 1))["token"].HasField("failure")
