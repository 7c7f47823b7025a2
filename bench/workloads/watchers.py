"""The steady load, with and without open watch streams."""

import asyncio
import time
from dataclasses import replace

import grpc

from bench.databases import counting_databases
from bench.figures import QUERIES, Figures, Rows
from bench.plan import Plan, Start
from bench.stage import Stage
from bench.systems import PATIENCE, TOCSIN, Tocsin, require_faultless
from bench.worker import sleep_until
from bench.workloads.steady import lateness
from tests.support.api import CHANNEL_OPTIONS
from tocsin.v1.execution_pb2 import (
    EXECUTION_STATE_SUCCEEDED,
    WatchExecutionsRequest,
    WatchExecutionsResponse,
)
from tocsin.v1.execution_pb2_grpc import ExecutionServiceStub

UNWATCHED, WATCHED_BY_ONE, WATCHED = "no watcher", "one watcher", "all watchers"


class Watcher:
    """Reads its messages only afterwards, so as to take little CPU from the server."""

    def __init__(self, address: str) -> None:
        self._messages: asyncio.Queue[WatchExecutionsResponse] = asyncio.Queue()
        self._task = asyncio.create_task(self._receive(address))

    async def next_message(self) -> WatchExecutionsResponse:
        async with asyncio.timeout(PATIENCE):
            return await self._messages.get()

    async def check(self, plan: Plan) -> None:
        """It must have heard of each success once."""
        heard: list[Start] = []
        deadline = time.time() + PATIENCE
        while len(heard) < plan.count * plan.ticks and time.time() < deadline:
            heard += plan.measured(
                Start(event.schedule_id, event.due_time.seconds, event.time.seconds)
                for event in (await self.next_message()).events
                if event.state == EXECUTION_STATE_SUCCEEDED
            )
        require_faultless(plan.faults(heard), "events")

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _receive(self, address: str) -> None:
        async with grpc.aio.insecure_channel(address, CHANNEL_OPTIONS) as channel:
            stub = ExecutionServiceStub(channel)
            async for message in stub.WatchExecutions(WatchExecutionsRequest()):
                self._messages.put_nowait(message)


async def watchers(stage: Stage) -> Rows:
    with counting_databases() as databases:
        stage = replace(stage, databases=databases)
        for _ in range(stage.rounds):
            yield UNWATCHED, await _measure(stage, 0)
            yield WATCHED_BY_ONE, await _measure(stage, 1)
            yield WATCHED, await _measure(stage, stage.sizes.watchers)


async def _measure(stage: Stage, count: int) -> Figures:
    watching: list[Watcher] = []

    async def close_all() -> None:
        while watching:
            await watching.pop().close()

    async def load(tocsin: Tocsin, plan: Plan) -> None:
        await close_all()
        watching.extend(Watcher(tocsin.server.address) for _ in range(count))
        for watcher in watching:
            await watcher.next_message()
        await tocsin.load(plan)

    async def queries_after(tick: int) -> float:
        await sleep_until(tick + 0.7)
        return stage.databases.queries(tocsin.server.database_url)

    schedules, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    try:
        async with stage.loaded(TOCSIN, schedules, ticks, load=load) as (tocsin, plan):
            before = await queries_after(plan.first - 1)
            after = await queries_after(plan.last)
            starts = await tocsin.finish(plan)
            for watcher in watching:
                await watcher.check(plan)
    finally:
        await close_all()
    return lateness(plan.measured(starts)) | {QUERIES: (after - before) / ticks}
