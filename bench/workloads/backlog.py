"""Runs that cannot be prepared together: those that a hold releases, and jittered ones."""

import asyncio
import time
from datetime import timedelta

from bench.figures import CPU_PER_START, MEMORY, RATE, Rows
from bench.plan import Plan
from bench.stage import Stage
from bench.systems import PATIENCE, SUCCEEDING, TOCSIN, Tocsin
from bench.usage import cpu_seconds, peak_mib
from bench.worker import sleep_until
from tests.support import eventually
from tocsin.v1.cluster_pb2 import GetStatusRequest, HoldDispatchRequest, ReleaseDispatchRequest
from tocsin.v1.schedule_pb2 import Schedule

TOGETHER, JITTERED = "due together", "jittered"


async def backlog(stage: Stage) -> Rows:
    async def load(tocsin: Tocsin, plan: Plan) -> None:
        tocsin.server.api.cluster.HoldDispatch(HoldDispatchRequest(), timeout=PATIENCE)
        await tocsin.load(plan)

    for _ in range(stage.rounds):
        async with stage.loaded(TOCSIN, stage.sizes.burst_schedules, load=load) as (tocsin, plan):
            await sleep_until(plan.first)
            await asyncio.to_thread(wait_until_waiting, tocsin, plan.count)
            released = time.time()
            tocsin.server.api.cluster.ReleaseDispatch(ReleaseDispatchRequest(), timeout=PATIENCE)
            starts = await tocsin.finish(plan)
            seconds = max(start.time for start in starts) - released
            yield TOCSIN, {RATE: len(starts) / seconds, MEMORY: peak_mib(tocsin.pid)}


async def jitter(stage: Stage) -> Rows:
    seconds = stage.sizes.steady_seconds

    async def jittered(tocsin: Tocsin, plan: Plan) -> None:
        fields = {
            "behavior_id": SUCCEEDING,
            "cron": plan.cron,
            "jitter": timedelta(seconds=seconds),
        }
        tocsin.apply([Schedule(schedule_id=name, **fields) for name in plan.schedule_ids])

    count = stage.sizes.steady_schedules * seconds
    for _ in range(stage.rounds):
        for row, load in ((TOGETHER, None), (JITTERED, jittered)):
            async with stage.loaded(TOCSIN, count, load=load) as (tocsin, plan):
                before = cpu_seconds(tocsin.pid)
                await tocsin.finish(plan)
                yield row, {CPU_PER_START: 1e6 * (cpu_seconds(tocsin.pid) - before) / count}


def wait_until_waiting(tocsin: Tocsin, count: int) -> None:
    def all_wait() -> bool:
        status = tocsin.server.api.cluster.GetStatus(GetStatusRequest(), timeout=PATIENCE)
        return status.waiting_schedules == count

    eventually(all_wait, timeout=PATIENCE)
