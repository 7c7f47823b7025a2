"""The schedulers under measurement, each behind `load` and `finish`."""

import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import astuple, dataclass
from datetime import timedelta
from itertools import islice

from bench.plan import Faults, Plan, Start
from bench.worker import Worker, start_worker
from tests.support import Server, eventually, free_port
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.execution_pb2 import (
    EXECUTION_STATE_RUNNING,
    EXECUTION_STATE_SUCCEEDED,
    InvokeBehaviorRequest,
    ListExecutionsRequest,
    WaitExecutionRequest,
)
from tocsin.v1.schedule_pb2 import CATCH_UP_ALL, OVERLAP_ALLOW, ApplySchedulesRequest, Schedule

TOCSIN = "Tocsin"
GRAPHILE = "Graphile Worker"
PYTHON_PEERS = ("APScheduler", "PgQueuer", "DBOS")
SYSTEMS = {name.split()[0].lower(): name for name in (TOCSIN, GRAPHILE, *PYTHON_PEERS)}
"""By the name that `--only` takes, which is also that of a peer's program."""

SUCCEEDING, FAILING = "succeed", "fail"
"""The behaviors that `bench.workers.executor` serves."""

PATIENCE = 120
"""Seconds to wait for starts, or for any one call."""

_APPLY_LIMIT = 1000


class BrokenPromise(Exception):
    """Tocsin did something wrong, so its figures mean nothing."""


@dataclass
class Peer:
    name: str
    worker: Worker

    @property
    def pid(self) -> int:
        return self.worker.pid

    async def load(self, plan: Plan) -> None:
        await self.worker.ask("load", *astuple(plan))

    async def finish(self, plan: Plan) -> list[Start]:
        # A tick that a peer has dropped never comes, and is not worth a long wait.
        await self.worker.finish(plan, PATIENCE if plan.is_burst else 3)
        return await self.worker.starts()


@dataclass
class Tocsin:
    server: Server
    worker: Worker
    name = TOCSIN

    @property
    def pid(self) -> int:
        return self.server.process.pid

    async def load(self, plan: Plan) -> None:
        # As with the peers, a late tick is neither merged with the next nor dropped.
        every_tick = {"catch_up": CATCH_UP_ALL, "overlap": OVERLAP_ALLOW}
        policies = {} if plan.is_burst else {**every_tick, "max_delay": timedelta(minutes=10)}
        self.apply(
            [
                Schedule(schedule_id=name, behavior_id=SUCCEEDING, cron=plan.cron, **policies)
                for name in plan.schedule_ids
            ]
        )

    async def finish(self, plan: Plan) -> list[Start]:
        await self.worker.finish(plan, PATIENCE)
        if plan.is_burst:
            await self.wait_until_none(ListExecutionsRequest(states=[EXECUTION_STATE_RUNNING]))
        starts = await self.worker.starts()
        require_faultless(plan.faults(starts), "starts")
        return starts

    def register(self, behavior_id: str, **fields: object) -> None:
        request = RegisterBehaviorRequest(behavior={"behavior_id": behavior_id, **fields})
        self.server.api.behaviors.RegisterBehavior(request, timeout=PATIENCE)

    def apply(self, schedules: Sequence[Schedule]) -> None:
        remaining = iter(schedules)
        while batch := list(islice(remaining, _APPLY_LIMIT)):
            request = ApplySchedulesRequest(schedules=batch)
            self.server.api.schedules.ApplySchedules(request, timeout=PATIENCE)

    def reach_executor(self) -> None:
        """Makes one manual run, since a server that has been up is connected to its executors."""
        executions = self.server.api.executions
        invoked = InvokeBehaviorRequest(behavior_id=SUCCEEDING)
        run = executions.InvokeBehavior(invoked, timeout=PATIENCE).execution
        awaited = WaitExecutionRequest(execution_id=run.execution_id)
        run = executions.WaitExecution(awaited, timeout=PATIENCE).execution
        if run.state != EXECUTION_STATE_SUCCEEDED:
            raise BrokenPromise(f"a manual run did not succeed: {run.detail}")

    async def wait_until_none(self, request: ListExecutionsRequest) -> None:
        request.page_size = 1

        def none_left() -> bool:
            page = self.server.api.executions.ListExecutions(request, timeout=PATIENCE)
            return not page.executions

        await asyncio.to_thread(eventually, none_left, timeout=PATIENCE, what=f"no {request}")


def require_faultless(faults: Faults, what: str) -> None:
    if any(faults):
        counts = ", ".join(f"{count} {kind}" for kind, count in faults._asdict().items())
        raise BrokenPromise(f"of Tocsin's {what}: {counts}")


@asynccontextmanager
async def start_peer(name: str, url: str) -> AsyncIterator[Peer]:
    async with start_worker(name.split()[0].lower(), url) as worker:
        print(f"  {name}: pid {worker.pid}", file=sys.stderr)
        yield Peer(name, worker)


@asynccontextmanager
async def start_tocsin(
    url: str, *, batch: bool = True, polled: bool = False, **flags: str
) -> AsyncIterator[Tocsin]:
    listen = f"127.0.0.1:{free_port()}"
    async with start_worker("polling" if polled else "executor", listen) as worker:
        with Server(database_url=url, listen=listen, **flags) as server:
            executor = {"worker": {}}
            if not polled:
                executor = {"grpc": {"address": await worker.ask("address"), "batch": batch}}
            tocsin = Tocsin(server, worker)
            for behavior_id in (SUCCEEDING, FAILING):
                tocsin.register(behavior_id, **executor)
            tocsin.reach_executor()
            print(f"  {TOCSIN}: pid {tocsin.pid}, executor's pid {worker.pid}", file=sys.stderr)
            try:
                yield tocsin
            except Exception as error:
                error.add_note(f"The server's log ends:\n{''.join(server.output[-20:])}")
                raise
            # A later server on this database must find no attempt left open.
            server.stop()
