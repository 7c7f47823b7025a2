"""Single calls from many clients at once."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

import grpc

from bench.figures import CALL_RATE, CPU_PER_CALL, Figures, Rows
from bench.stage import Stage
from bench.systems import (
    GRAPHILE,
    SUCCEEDING,
    TOCSIN,
    BrokenPromise,
    Tocsin,
    start_peer,
    start_tocsin,
)
from bench.usage import cpu_seconds
from tests.support.api import CHANNEL_OPTIONS
from tocsin.v1 import execution_pb2 as executions
from tocsin.v1 import schedule_pb2 as schedules
from tocsin.v1.execution_pb2_grpc import ExecutionServiceStub
from tocsin.v1.schedule_pb2_grpc import ScheduleServiceStub

CREATE, UPDATE, DELETE, COMPLETE = "create", "update", "delete", "complete"
INVOKE_AND_WAIT = "invoke and wait"
ADD_JOB = f"{GRAPHILE}'s `addJob`"

_POLLED = "polled"


async def calls(stage: Stage) -> Rows:
    count, clients = stage.sizes.calls, stage.sizes.clients
    for _ in range(stage.rounds):
        if GRAPHILE in stage.systems:
            async with stage.databases.fresh() as url, start_peer(GRAPHILE, url) as peer:
                await peer.worker.ask("add_singly", _warm_up(count), clients)
                seconds = await peer.worker.ask("add_singly", count, clients)
            yield ADD_JOB, {CALL_RATE: count / seconds}
        if TOCSIN in stage.systems:
            async with _connected(stage) as client:
                names = [f"job-{number:06}" for number in range(_warm_up(count) + count)]
                yield CREATE, await client.measure(client.create, names)
                yield UPDATE, await client.measure(client.update, names)
                yield DELETE, await client.measure(client.delete, names)
                yield INVOKE_AND_WAIT, await client.measure(client.invoke_and_wait, names)
                yield COMPLETE, await client.measure(client.complete, await client.start(names))


def _warm_up(count: int) -> int:
    """Calls that come first and are not timed, since connections are opened on demand."""
    return count // 5


@asynccontextmanager
async def _connected(stage: Stage) -> AsyncIterator["_Clients"]:
    async with (
        stage.databases.fresh() as url,
        start_tocsin(url, lease="5m") as tocsin,
        grpc.aio.insecure_channel(tocsin.server.address, CHANNEL_OPTIONS) as channel,
    ):
        yield _Clients(stage, tocsin, channel)


class _Clients:
    def __init__(self, stage: Stage, tocsin: Tocsin, channel: grpc.aio.Channel) -> None:
        self._sizes = stage.sizes
        self._tocsin = tocsin
        self._schedules = ScheduleServiceStub(channel)
        self._executions = ExecutionServiceStub(channel)

    async def measure(self, call: Callable[[str], Awaitable], items: Sequence[str]) -> Figures:
        count = self._sizes.calls
        await self._each(call, items[:-count])
        began, used = time.monotonic(), cpu_seconds(self._tocsin.pid)
        await self._each(call, items[-count:])
        return {
            CALL_RATE: count / (time.monotonic() - began),
            CPU_PER_CALL: 1000 * (cpu_seconds(self._tocsin.pid) - used) / count,
        }

    async def create(self, name: str) -> None:
        schedule = {"schedule_id": name, "behavior_id": SUCCEEDING, "cron": "0 3 1 1 *"}
        await self._schedules.CreateSchedule(schedules.CreateScheduleRequest(schedule=schedule))

    async def update(self, name: str) -> None:
        request = schedules.UpdateScheduleRequest(
            schedule={"schedule_id": name, "cron": "0 4 1 1 *"}, update_mask={"paths": ["cron"]}
        )
        await self._schedules.UpdateSchedule(request)

    async def delete(self, name: str) -> None:
        await self._schedules.DeleteSchedule(schedules.DeleteScheduleRequest(schedule_id=name))

    async def invoke_and_wait(self, name: str) -> None:
        request = executions.WaitExecutionRequest(execution_id=await self._invoke(SUCCEEDING))
        run = (await self._executions.WaitExecution(request)).execution
        if run.state != executions.EXECUTION_STATE_SUCCEEDED:
            raise BrokenPromise(f"an invocation did not succeed: {run.detail}")

    async def start(self, names: Sequence[str]) -> list[str]:
        """Returns the tokens of as many running attempts."""
        self._tocsin.register(_POLLED, worker={})
        await self._each(self._invoke, [_POLLED] * len(names))
        poll = executions.PollAttemptsRequest(
            behavior_ids=[_POLLED], max_attempts=500, wait=timedelta(seconds=5), worker_id="bench"
        )
        tokens = []
        while len(tokens) < len(names):
            if not (attempts := (await self._executions.PollAttempts(poll)).attempts):
                raise BrokenPromise("a worker was not given every invocation")
            tokens += [attempt.attempt_token for attempt in attempts]
        return tokens

    async def complete(self, token: str) -> None:
        request = executions.CompleteExecutionRequest(attempt_token=token, result={})
        if not (await self._executions.CompleteExecution(request)).recorded:
            raise BrokenPromise("an outcome was not recorded")

    async def _invoke(self, behavior_id: str) -> str:
        request = executions.InvokeBehaviorRequest(behavior_id=behavior_id)
        return (await self._executions.InvokeBehavior(request)).execution.execution_id

    async def _each(self, call: Callable[[str], Awaitable], items: Sequence[str]) -> None:
        remaining = iter(items)

        async def client() -> None:
            for item in remaining:
                await call(item)

        await asyncio.gather(*(client() for _ in range(self._sizes.clients)))
