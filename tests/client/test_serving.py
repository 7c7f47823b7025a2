"""The secret, where an executor may listen, and how it stops."""

import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack
from datetime import timedelta

import grpc
import pytest

from tests.client.calls import attempt, open_batch, read_outcomes
from tests.support import PATIENCE, clean_environment, free_port
from tocsin.client import Executor
from tocsin.client.kit.exposure import check_callable
from tocsin.v1.executor_pb2_grpc import ExecutorServiceStub


async def test_only_the_secret_gets_in(serve, monkeypatch):
    monkeypatch.setenv("TOCSIN_EXECUTOR_SECRET", "sesame\n")
    executor, runs = Executor(register=False), []
    executor.behavior("job")(runs.append)
    stub = await serve(executor)

    for sent in (None, "sesame", "Bearer ", "Bearer sesam", "Bearer sesame2"):
        metadata = [("authorization", sent)] if sent else []
        for call in (
            stub.Execute(attempt("job"), metadata=metadata),
            # grpc.aio reports INTERNAL if a write of its own crosses the refusal.
            stub.ExecuteBatch(metadata=metadata, timeout=PATIENCE),
        ):
            assert await call.code() is grpc.StatusCode.UNAUTHENTICATED
    assert not runs
    await stub.Execute(attempt("job"), metadata=[("authorization", "Bearer sesame")])
    assert len(runs) == 1


@pytest.mark.parametrize(("secret", "cause"), [(" ", "empty"), ("sésame", "printable ASCII")])
def test_an_unusable_secret_is_refused(secret, cause):
    with pytest.raises(ValueError, match=cause):
        Executor(secret=secret)


@pytest.mark.parametrize(
    ("options", "listen", "cause"),
    [
        ({"register": False}, "0.0.0.0:0", "set TOCSIN_EXECUTOR_SECRET"),
        ({"register": False}, "[::]:0", "set TOCSIN_EXECUTOR_SECRET"),
        ({"secret": "sesame"}, "0.0.0.0:0", "give `advertise`"),
        ({"register": False}, "7500", "write host:port"),
    ],
)
async def test_an_unsafe_or_unusable_address_is_refused(options, listen, cause):
    with pytest.raises(ValueError, match=cause):
        async with Executor(**options).serving(listen):
            pass


async def test_a_port_is_never_shared(kit):
    async with kit.serving("127.0.0.1:0") as address:
        with pytest.raises(OSError, match="in use"):
            async with Executor(register=False).serving(address):
                pass


@pytest.mark.parametrize("grace", [PATIENCE, 0])
async def test_stopping_waits_out_the_grace_and_then_for_clean_up(grace):
    executor = Executor(register=False, grace=timedelta(seconds=grace))
    started, release, cleaned = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @executor.behavior("job")
    async def job(run):
        started.set()
        try:
            await release.wait()
        finally:
            await asyncio.sleep(0.01)
            cleaned.set()

    serving = AsyncExitStack()
    address = await serving.enter_async_context(executor.serving("127.0.0.1:0"))
    async with grpc.aio.insecure_channel(address) as channel:
        call = await open_batch(ExecutorServiceStub(channel), [attempt("job")])
        await started.wait()
        stopping = asyncio.create_task(serving.aclose())
        if grace:
            await channel.wait_for_state_change(grpc.ChannelConnectivity.READY)
            release.set()
        outcome = (await read_outcomes(call, 1))["token"]
        await stopping

    assert cleaned.is_set()
    assert outcome.failure.message == ("" if grace else "the executor was stopped")


async def test_a_burst_of_calls_waits_for_a_busy_loop(kit):
    kit.behavior("job")(lambda run: None)
    async with kit.serving("127.0.0.1:0") as address:
        with grpc.insecure_channel(address) as channel:
            execute = ExecutorServiceStub(channel).Execute
            # Nothing is awaited here, so they all arrive before the loop can take one.
            calls = [execute.future(attempt("job")) for _ in range(1800)]
            codes = await asyncio.to_thread(lambda: {call.code() for call in calls})
    assert codes == {grpc.StatusCode.OK}


def test_loopback_is_registered_only_with_a_server_on_loopback():
    check_callable("127.0.0.1", "localhost:7420, [::1]:7420, 127.0.0.2:7420")
    for servers in ("tocsin.example:7420", "127.0.0.1:7420,192.0.2.1:7420"):
        with pytest.raises(ValueError, match="advertise"):
            check_callable("127.0.0.1", servers)


FORKING = """
import os, subprocess, sys
from tocsin.client import Executor

executor = Executor(register=False)

@executor.behavior("job")
def job(run):
    subprocess.run(["true"], user=os.getuid(), check=True)  # Naming a user takes a real fork.

executor.run(sys.argv[1])
"""


def test_grpc_keeps_out_of_the_programs_that_handlers_start():
    address, env = f"127.0.0.1:{free_port()}", clean_environment(GRPC_VERBOSITY="INFO")
    del env["GRPC_ENABLE_FORK_SUPPORT"]
    env["TOCSIN_SERVER"] = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-c", FORKING, address]
    with (
        subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process,
        grpc.insecure_channel(address) as channel,
    ):
        try:
            execute = ExecutorServiceStub(channel).Execute
            calls = [
                execute.future(attempt("job"), PATIENCE, wait_for_ready=True) for _ in range(100)
            ]
            assert {call.result().failure.message for call in calls} == {""}
        finally:
            process.kill()
        # A crash is rare, but gRPC logs this whenever its handlers are on and find it busy.
        assert "fork() handlers" not in process.stderr.read()


HANGING_UP = """
import os, signal, sys
from tocsin.client import Executor

executor = Executor(register=False)

@executor.behavior("job")
def job(run):
    for _ in range(2):
        os.kill(os.getpid(), signal.SIGHUP)
        run.wait_cancelled(0.1)
    return {"cancelled": run.cancelled}

executor.run(sys.argv[1])
"""


def test_a_logout_drains_the_executor():
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-c", HANGING_UP, address]
    with subprocess.Popen(command) as process, grpc.insecure_channel(address) as channel:
        try:
            execute = ExecutorServiceStub(channel).Execute
            reply = execute(attempt("job"), PATIENCE, wait_for_ready=True)
            assert (dict(reply.result), process.wait(PATIENCE)) == ({"cancelled": False}, 0)
        finally:
            process.kill()
