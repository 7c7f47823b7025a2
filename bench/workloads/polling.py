"""Workers that ask for their runs, against an executor that is called."""

import asyncio
import operator
import secrets
import time
from datetime import timedelta

import grpc

from bench.databases import Databases, counting_databases
from bench.figures import IDLE_CPU, QUERIES, Figures, Rows
from bench.stage import Stage
from bench.systems import PATIENCE, TOCSIN
from bench.usage import cpu_seconds
from bench.workloads.burst import measure_burst
from bench.workloads.steady import lateness
from tests.support import Server, eventually
from tests.support.api import CHANNEL_OPTIONS
from tocsin.v1.access_pb2 import ACCESS_LEVEL_EXECUTE, CreateTokenRequest, Grant, SetGrantRequest
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.cluster_pb2 import GetStatusRequest, ListWorkersRequest
from tocsin.v1.execution_pb2 import PollAttemptsRequest
from tocsin.v1.execution_pb2_grpc import ExecutionServiceStub
from tocsin.v1.schedule_pb2 import CreateScheduleRequest, Schedule

CALLED, POLLED = "called executor", "worker"
FEW, MANY = "ten workers", "all workers"

_FLEET = "fleet"
_DEFAULT_WAIT = timedelta(seconds=20)


async def worker_steady(stage: Stage) -> Rows:
    count, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    for _ in range(stage.rounds):
        for row in (CALLED, POLLED):
            async with stage.loaded(TOCSIN, count, ticks, polled=row == POLLED) as (tocsin, plan):
                starts = await tocsin.finish(plan)
            yield row, lateness(plan.measured(starts))


async def worker_burst(stage: Stage) -> Rows:
    count = stage.sizes.burst_schedules
    for _ in range(stage.rounds):
        for row in (CALLED, POLLED):
            yield row, await measure_burst(stage, TOCSIN, count, polled=row == POLLED)


async def worker_idle(stage: Stage) -> Rows:
    with counting_databases() as databases:
        for _ in range(stage.rounds):
            for row, count in {FEW: 10, MANY: stage.sizes.idle_workers}.items():
                yield row, await _idle_fleet(databases, count, stage.sizes.idle_seconds)


async def _idle_fleet(databases: Databases, count: int, seconds: int) -> Figures:
    """Each worker has its own connection, token and entity, and one more machine is missing."""
    async with databases.fresh() as url, asyncio.TaskGroup() as tasks:
        with Server(database_url=url, admin_token=secrets.token_hex(16)) as server:
            tokens = _enrol(server, [f"machine-{number}" for number in range(count)])
            polls = [
                tasks.create_task(_poll(server.address, *worker, _DEFAULT_WAIT * place / count))
                for place, worker in enumerate(tokens.items(), start=1)
            ]
            await asyncio.to_thread(
                eventually, lambda: _has_settled(server, count), timeout=PATIENCE
            )

            def used() -> tuple[float, float, float]:
                return databases.queries(url), cpu_seconds(server.process.pid), time.monotonic()

            before = await asyncio.to_thread(used)
            await asyncio.sleep(seconds)
            queries, cpu, elapsed = map(operator.sub, await asyncio.to_thread(used), before)
            for poll in polls:
                poll.cancel()
            await asyncio.wait(polls)
    return {IDLE_CPU: 100 * cpu / elapsed, QUERIES: queries / elapsed}


def _enrol(server: Server, machines: list[str]) -> dict[str, str]:
    api, tokens = server.api, {}
    behavior = {"behavior_id": _FLEET, "worker": {}}
    api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))
    waiting = Schedule(behavior_id=_FLEET, entity_id="missing")
    waiting.at.GetCurrentTime()
    api.schedules.CreateSchedule(CreateScheduleRequest(schedule=waiting))
    for name in machines:
        grant = Grant(
            principal=name, behavior_id=_FLEET, level=ACCESS_LEVEL_EXECUTE, entity_id=name
        )
        api.access.SetGrant(SetGrantRequest(grant=grant))
        tokens[name] = api.access.CreateToken(CreateTokenRequest(principal=name)).token
    return tokens


def _has_settled(server: Server, count: int) -> bool:
    """A replica that is younger than a lease leaves out some of its regular work."""
    status = server.api.cluster.GetStatus(GetStatusRequest())
    return bool(status.unreachable_executors) and _listed(server) == count


def _listed(server: Server) -> int:
    request, count = ListWorkersRequest(page_size=1000), 0
    while True:
        page = server.api.cluster.ListWorkers(request)
        count, request.page_token = count + len(page.workers), page.next_page_token
        if not page.next_page_token:
            return count


async def _poll(address: str, machine: str, token: str, first_wait: timedelta) -> None:
    """The first waits differ, so that the polls end evenly, as those of real machines do."""
    request = PollAttemptsRequest(behavior_ids=[_FLEET], entity_ids=[machine], wait=first_wait)
    metadata = [("authorization", f"Bearer {token}")]
    async with grpc.aio.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        executions = ExecutionServiceStub(channel)
        while True:
            await executions.PollAttempts(request, metadata=metadata, timeout=PATIENCE)
            request.ClearField("wait")
