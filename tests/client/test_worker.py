"""The kit as a worker."""

import asyncio
import logging
from datetime import timedelta

import pytest

from tests.api.vocabulary import SECOND, Tocsin, now
from tests.support import PATIENCE
from tocsin.client import CallError, Worker, WorkerExecutor
from tocsin.v1.access_pb2 import CreateTokenRequest, SetGrantRequest

TOKEN = "the-admin-token-of-the-kit"


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    return start_shared_server(admin_token=TOKEN)


@pytest.fixture(autouse=True)
def settings(no_default_server, shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    monkeypatch.setenv("TOCSIN_TOKEN", TOKEN)


async def outcome(client, behavior_id, **fields):
    return await client.wait((await client.invoke(behavior_id, **fields)).execution_id)


async def test_copies_of_one_worker_register_it_and_share_its_runs(client, name):
    def copy():
        worker = Worker()
        worker.behavior(name, timeout=timedelta(minutes=5))(lambda run: {"n": run.attempt})
        return worker

    async with copy().serving() as first, copy().serving() as second:
        stored = await client.get_behavior(name)
        assert (stored.worker, stored.timeout) == (WorkerExecutor(), timedelta(minutes=5))
        took_one = set()
        async with asyncio.timeout(PATIENCE):
            while took_one != {first, second}:
                run = await outcome(client, name)
                assert run.result == {"n": 1}
                took_one.add(run.attempts[0].worker_id)
            while len([it async for it in client.list_workers(behavior_id=name)]) < 2:
                pass


async def test_it_takes_no_more_than_its_concurrency_and_drains(client, name):
    worker, begun, may_end = Worker(concurrency=2), asyncio.Queue(), asyncio.Semaphore(0)

    @worker.behavior(name)
    async def work(run):
        begun.put_nowait(run.execution_id)
        await may_end.acquire()

    async with worker.serving():
        ids = {(await client.invoke(name)).execution_id for _ in range(4)}
        taken = {await begun.get(), await begun.get()}
        may_end.release()
        taken.add(await begun.get())
        for _ in range(2):
            asyncio.get_running_loop().call_later(0.2, may_end.release)
    states = {id: (await client.get_execution(id)).state for id in ids}
    assert states == {id: "SUCCEEDED" if id in taken else "CREATED" for id in ids}


async def test_stopping_amid_runs_loses_none(client, name):
    worker, done = Worker(), []
    worker.behavior(name)(lambda run: done.append(run.execution_id))
    await client.register_behavior(name, WorkerExecutor())

    async def invoke_all():
        return [(await client.invoke(name)).execution_id for _ in range(40)]

    invoking = asyncio.create_task(invoke_all())
    async with asyncio.timeout(PATIENCE):
        while len(done) < 40:
            async with worker.serving():
                await asyncio.sleep(0.02)
    assert sorted(done) == sorted(await invoking)


async def test_a_cancellation_reaches_the_handler(client, name):
    worker, begun, stopped = Worker(), asyncio.Event(), asyncio.Event()

    @worker.behavior(name)
    async def work(run):
        begun.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async with worker.serving(), asyncio.timeout(PATIENCE):
        run = await client.invoke(name)
        await begun.wait()
        await client.cancel(run.execution_id)
        await stopped.wait()


async def test_a_behavior_that_is_refused_stops_no_other(client, name, caplog):
    await client.register_behavior(name, WorkerExecutor())
    access = client.connection.access
    grant = {"principal": "web-1", "behavior_id": name, "entity_id": "web-1"}
    await access.SetGrant(SetGrantRequest(grant=grant | {"level": "ACCESS_LEVEL_EXECUTE"}))
    token = (await access.CreateToken(CreateTokenRequest(principal="web-1"))).token
    worker = Worker(token=token, entity_ids=["web-1"])
    for behavior_id in ("missing", name):
        worker.behavior(behavior_id)(lambda run: {"on": run.entity_id})
    async with worker.serving():
        assert (await outcome(client, name, entity_id="web-1")).result == {"on": "web-1"}
    warnings = [it.getMessage() for it in caplog.records if it.levelno >= logging.WARNING]
    assert len(warnings) == 1 and "there is no behavior 'missing'" in warnings[0]


async def test_handlers_can_be_changed_while_it_serves(client, name):
    worker = Worker()
    async with worker.serving():
        for version in (1, 2):
            worker.behavior(name)(lambda run, version=version: {"version": version})
            await worker.refresh()
            assert (await outcome(client, name)).result == {"version": version}
            worker.remove(name)


async def test_a_wrong_token_is_raised_on_starting(name):
    worker = Worker(token="wrong", register=False)
    worker.behavior(name)(print)
    with pytest.raises(CallError, match="token is not valid"):
        async with worker.serving():
            pass


async def test_attempts_that_lapsed_while_it_was_suspended_are_not_started(start_server, caplog):
    tocsin, begun = Tocsin(start_server(lease="1s"), None, "job"), []
    worker = Worker(server=tocsin.server.address)
    worker.behavior("job")(begun.append)

    def was_given_a_run():
        """It blocks the loop, as a suspension would. The worker's poll may not be open yet."""
        run = tocsin.until(lambda seen: seen.attempts or seen.wait_cause, tocsin.invoke())
        if not (run.attempts or tocsin.cancel(run).attempts):
            return False
        tocsin.passes(now() + 2 * SECOND)
        return True

    async with worker.serving(), asyncio.timeout(PATIENCE):
        while not was_given_a_run():
            await asyncio.sleep(0.05)
        while not (begun or "lapsed" in caplog.text):
            await asyncio.sleep(0.01)
    assert not begun
