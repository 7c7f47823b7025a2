"""An attempt that lasts outlives its call, with no option set."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.client.calls import attempt, open_batch, read_outcomes
from tests.support import eventually, free_port, sql
from tests.support.nginx import Nginx
from tocsin.client import Client, Executor, GrpcExecutor
from tocsin.client.connection import Connection


class LongRuns:
    """An executor whose runs go on until they are released or cancelled."""

    def __init__(self, server, name="long", *, register=True, secret=None, **options):
        self.executor = Executor(
            server=server, register=register, grace=timedelta(0), secret=secret
        )
        self.executor.behavior(name, **options)(self._handle)
        self.name = name
        self.runs = []
        self.release = asyncio.Event()

    def serving(self):
        return self.executor.serving("127.0.0.1:0")

    async def start(self, client):
        execution_id = (await client.invoke(self.name)).execution_id
        await until(lambda: self.run(execution_id))
        return execution_id

    def run(self, execution_id):
        return next((run for run in self.runs if run.execution_id == execution_id), None)

    async def succeeds_once(self, client, execution_id):
        self.release.set()
        done = await client.wait(execution_id)
        assert (done.state, done.result, len(done.attempts)) == ("SUCCEEDED", {"done": True}, 1)
        assert [run.execution_id for run in self.runs].count(execution_id) == 1

    async def _handle(self, run):
        self.runs.append(run)
        await self.release.wait()
        return {"done": True}


async def until(check):
    await asyncio.to_thread(eventually, check)


@pytest.fixture
def detach_after(monkeypatch):
    def change(seconds):
        monkeypatch.setattr("tocsin.client.kit.batch.DETACH_AFTER_SECONDS", seconds, raising=False)

    return change


async def test_a_run_outlives_sigterm_of_the_server(start_server):
    server = start_server(shutdown_grace="10s")
    long = LongRuns(server.address)
    async with Client(server.address) as client, long.serving():
        execution_id = await long.start(client)
        assert await asyncio.to_thread(server.stop) == 0
        await asyncio.to_thread(server.start)
        await long.succeeds_once(client, execution_id)


async def test_runs_outlive_sigkill_of_the_server(start_server, detach_after, caplog):
    """One is still in its call, and one ends in time while the server is down past its timeout."""
    detach_after(3600)
    server = start_server(lease="3s")
    young = LongRuns(server.address, "young")
    timed = LongRuns(server.address, "timed", detached=True, timeout=timedelta(seconds=3))
    async with Client(server.address) as client, young.serving(), timed.serving():
        young_id, timed_id = await young.start(client), await timed.start(client)
        server.kill()
        timed.release.set()
        overdue = "SELECT FROM open_executions WHERE deadline < now()"
        await until(lambda: sql(server.database_url, overdue))
        assert "cannot send heartbeats yet" in caplog.text
        await asyncio.to_thread(server.start)
        await timed.succeeds_once(client, timed_id)
        await young.succeeds_once(client, young_id)


async def test_a_run_keeps_its_lease_through_another_replica(start_server, detach_after):
    detach_after(3600)
    first = start_server(lease="3s")
    second_address = f"127.0.0.1:{free_port()}"
    long = LongRuns(f"{first.address},{second_address}")
    async with long.serving():
        async with Client(first.address) as client:
            kept, cancelled = await long.start(client), await long.start(client)
        second = await asyncio.to_thread(
            start_server, lease="3s", database_url=first.database_url, listen=second_address
        )
        first.kill()
        killed = datetime.now(UTC)
        async with Client(second.address) as client:
            await client.cancel(cancelled)
            await until(lambda: long.run(cancelled).cancelled)
            renewed = "SELECT FROM open_executions WHERE lease_end > $1::timestamptz + '6 s'"
            await until(lambda: sql(second.database_url, renewed, killed))
            await long.succeeds_once(client, kept)


@pytest.mark.parametrize("batch", [True, False])
async def test_a_run_outlives_the_timeout_of_a_proxy(shared_server, client, detach_after, batch):
    detach_after(0.1)
    name = f"proxied-{batch}"
    long = LongRuns(shared_server.address, name, register=False, secret="sesame")
    async with long.serving() as address:
        # A batch keeps its request open, and nginx then goes by the second of these.
        with Nginx(address, directives="grpc_read_timeout 2s; client_body_timeout 2s;") as proxy:
            reach = GrpcExecutor(proxy.address, batch=batch)
            await client.register_behavior(name, reach, secret="sesame")
            execution_id = await long.start(client)
            await asyncio.sleep(2.2)  # Longer than the proxy lets a call be silent.
            await long.succeeds_once(client, execution_id)


async def test_a_cancellation_does_not_wait_for_the_next_heartbeat(start_server):
    server = start_server(lease="1h")
    long = LongRuns(server.address, detached=True)
    async with Client(server.address) as client, long.serving():
        first, second = await long.start(client), await long.start(client)
        await asyncio.sleep(1.2)  # The heartbeats that carry new tokens do not wait.
        await client.cancel(first)
        await until(lambda: long.run(first).cancelled)
        await long.succeeds_once(client, second)


async def test_many_long_runs_share_their_calls(
    shared_server, client, name, detach_after, monkeypatch
):
    detach_after(0.1)
    requests, call = [], Connection._call

    def noted(connection, bind, request, timeout=None):
        requests.append(request)
        return call(connection, bind, request, timeout)

    monkeypatch.setattr(Connection, "_call", noted)
    long = LongRuns(shared_server.address, name)
    once = {"behavior_id": name, "at": datetime.now(UTC)}
    ended = "SELECT FROM ended_executions WHERE behavior_id = $1 AND state = 'SUCCEEDED'"

    def sent(field):
        return [it for request in requests if (it := getattr(request, field, None))]

    async with long.serving():
        for part in range(2):
            await client.apply_schedules({f"{name}-{part}-{n}": once for n in range(550)})
        await until(lambda: len({b.attempt_token for it in sent("heartbeats") for b in it}) == 1100)
        long.release.set()
        await until(lambda: len(sql(shared_server.database_url, ended, name)) == 1100)
    assert len(long.runs) == 1100
    assert sum(map(len, sent("completions"))) > 100 > len(sent("completions") + sent("heartbeats"))


async def test_a_run_stays_in_its_call_if_the_tocsin_in_reach_did_not_send_it(
    shared_server, serve, detach_after, caplog
):
    detach_after(0)
    long = LongRuns(shared_server.address, register=False)
    stub = await serve(long.executor)
    call = await open_batch(stub, [attempt("long", "foreign.1.token")])
    await until(lambda: "long runs stay in their calls" in caplog.text)
    long.release.set()
    assert (await read_outcomes(call, 1))["foreign.1.token"].result["done"]


async def test_a_run_stays_in_its_call_if_no_tocsin_answers(serve, detach_after, caplog):
    detach_after(0)
    long = LongRuns(None, register=False)
    call = await open_batch(await serve(long.executor), [attempt("long")])
    await until(lambda: "cannot send heartbeats" in caplog.text)
    long.release.set()
    assert (await read_outcomes(call, 1))["token"].result["done"]


async def test_a_broken_call_stops_a_run_that_tocsin_does_not_know(shared_server, serve):
    long = LongRuns(shared_server.address, register=False)
    call = (await serve(long.executor)).Execute(attempt("long", "foreign.1.token"))
    await until(lambda: long.runs)
    call.cancel()
    await until(lambda: long.runs[0].cancelled)
