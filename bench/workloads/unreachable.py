"""Many executors that are down, each with a run that waits for it."""

import asyncio
import time
from datetime import timedelta

from bench.figures import IDLE_CPU, RETURN_TO_START, Figures, Rows
from bench.plan import Plan
from bench.stage import Stage
from bench.systems import PATIENCE, TOCSIN, BrokenPromise, Tocsin
from bench.usage import cpu_seconds
from bench.worker import Worker, sleep_until, start_worker
from bench.workloads.webhooks import SECRET, WITH_KEY
from tests.support import free_port
from tocsin.v1.schedule_pb2 import Schedule

GRPC, WEBHOOKS = "gRPC", "webhooks"

_RETURNS = 10
_BETWEEN_RETURNS = 0.3


async def unreachable(stage: Stage) -> Rows:
    yield GRPC, await _measure(stage, None)
    async with start_worker("receiver") as receiver:
        yield WEBHOOKS, await _measure(stage, receiver)


async def _measure(stage: Stage, receiver: Worker | None) -> Figures:
    count, seconds = stage.sizes.unreachable_executors, stage.sizes.idle_seconds / 2
    ports = [free_port() for _ in range(count)]

    async def load(tocsin: Tocsin, plan: Plan) -> None:
        for name, port in zip(plan.schedule_ids, ports, strict=True):
            if receiver:
                tocsin.register(name, webhook={"url": f"http://127.0.0.1:{port}/"}, secret=SECRET)
            else:
                tocsin.register(name, grpc={"address": f"127.0.0.1:{port}"})
        fields = {"cron": plan.cron, "max_delay": timedelta(minutes=10)}
        tocsin.apply(
            [Schedule(schedule_id=id, behavior_id=id, **fields) for id in plan.schedule_ids]
        )

    loading = stage.loaded(TOCSIN, count, load=load, extra_seconds=count / 150, env=WITH_KEY)
    async with loading as (tocsin, plan):
        await sleep_until(plan.first + seconds)
        before = cpu_seconds(tocsin.pid)
        await asyncio.sleep(seconds)
        cpu = 100 * (cpu_seconds(tocsin.pid) - before) / seconds

        worker, returned = receiver or tocsin.worker, {}
        for name, port in list(zip(plan.schedule_ids, ports, strict=True))[:_RETURNS]:
            await worker.ask("listen", port, *([] if receiver else [name]))
            returned[name] = time.time()
            await asyncio.sleep(_BETWEEN_RETURNS)
        await worker.finish(Plan(len(returned), plan.first), PATIENCE)
        starts = await worker.starts()
    if sorted(start.schedule_id for start in starts) != sorted(returned):
        raise BrokenPromise("the runs that started are not those whose executors came back")
    waits = [start.time - returned[start.schedule_id] for start in starts]
    return {IDLE_CPU: cpu, RETURN_TO_START: max(waits)}
