"""Runs one past due time, unless it has succeeded already or is about to."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import NAMESPACE_OID, uuid5

from grpc import StatusCode

from tocsin.cli.messages import build
from tocsin.client.connection import CallError, Connection, listed, pauses
from tocsin.domain.limits import PAGE_SIZE, TICK
from tocsin.v1.execution_pb2 import (
    EXECUTION_STATE_CREATED,
    EXECUTION_STATE_RUNNING,
    EXECUTION_STATE_SUCCEEDED,
    Execution,
    ListExecutionsRequest,
)
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL
from tocsin.v1.schedule_pb2 import TriggerScheduleRequest

_UNEXPLAINED_REFUSALS = 5


@dataclass(frozen=True)
class Rerunner:
    connection: Connection
    schedule_id: str
    on_wait: Callable[[Execution], None]
    """Told of an execution that was there before, and has to end first."""

    async def history(self, first: datetime, last: datetime) -> list[Execution]:
        return await self._list(
            build(ListExecutionsRequest, start_time=first, end_time=last + TICK)
        )

    async def run(self, due_time: datetime) -> Execution:
        """Returns the execution that settles `due_time`, once it is final."""
        backoff, unexplained = pauses(), 0
        while True:
            earlier = await self.history(due_time, due_time)
            for execution in earlier:
                if execution.state == EXECUTION_STATE_SUCCEEDED:
                    return execution
            if unfinished := [found for found in earlier if not found.HasField("end_time")]:
                await self._wait_for(unfinished)
                continue
            try:
                return await self._trigger(due_time, earlier)
            except CallError as error:
                if error.code is not StatusCode.FAILED_PRECONDITION:
                    raise
                # What was in the way may have ended before it could be listed.
                in_the_way = await self._running()
                unexplained = 0 if in_the_way else unexplained + 1
                if unexplained > _UNEXPLAINED_REFUSALS:
                    raise
            await (self._wait_for(in_the_way) if in_the_way else asyncio.sleep(next(backoff)))

    async def _trigger(self, due_time: datetime, earlier: Sequence[Execution]) -> Execution:
        # Two backfills that saw the same history send the same id, and so share one run.
        seen = [self.schedule_id, due_time.isoformat(), *sorted(e.execution_id for e in earlier)]
        request = build(
            TriggerScheduleRequest,
            schedule_id=self.schedule_id,
            due_time=due_time,
            request_id=str(uuid5(NAMESPACE_OID, " ".join(seen))),
        )
        started = (await self.connection.schedules.TriggerSchedule(request)).execution
        return await self.connection.wait(started.execution_id)

    async def _running(self) -> list[Execution]:
        states = [EXECUTION_STATE_CREATED, EXECUTION_STATE_RUNNING]
        return [
            execution
            for execution in await self._list(build(ListExecutionsRequest, states=states))
            if execution.state == EXECUTION_STATE_RUNNING or execution.trigger == TRIGGER_MANUAL
        ]

    async def _wait_for(self, executions: Sequence[Execution]) -> None:
        for execution in executions:
            self.on_wait(execution)
            await self.connection.wait(execution.execution_id)

    async def _list(self, request: ListExecutionsRequest) -> list[Execution]:
        request.schedule_id, request.page_size = self.schedule_id, PAGE_SIZE
        return [run async for run in listed(self.connection.executions.ListExecutions, request)]
