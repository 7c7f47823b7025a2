"""Dispatch on a database that is far away, or on which another program holds a snapshot."""

import asyncpg

from bench.figures import RATE, Rows
from bench.plan import Plan
from bench.stage import Stage
from bench.systems import SUCCEEDING, TOCSIN, Tocsin
from bench.workloads.steady import lateness
from tests.faults.proxy import Proxy
from tocsin.v1.schedule_pb2 import Schedule

UNLIMITED, LIMITED = "steady", "under a limit of 100 a second"
FIRST_TENTH, LAST_TENTH = "the first tenth", "the last tenth"
LIMIT = 100


async def far(stage: Stage) -> Rows:
    async def limited(tocsin: Tocsin, plan: Plan) -> None:
        executor = {"address": await tocsin.worker.ask("address"), "batch": True}
        tocsin.register(SUCCEEDING, grpc=executor, max_starts_per_second=LIMIT)
        await tocsin.load(plan)

    count, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    for _ in range(stage.rounds):
        for row, size, load in (
            (UNLIMITED, (count, ticks), None),
            (LIMITED, (count * ticks,), limited),
        ):
            async with stage.databases.fresh() as url:
                with Proxy(url) as proxy:
                    proxy.round_trip_seconds = stage.sizes.round_trip_ms / 1000
                    loading = stage.loaded(TOCSIN, *size, load=load, url=proxy.url, extra_seconds=2)
                    async with loading as (tocsin, plan):
                        starts = plan.measured(await tocsin.finish(plan))
            times = sorted(start.time for start in starts)
            # The first round's starts open the span, and so are not counted in it.
            rate = sum(time > times[0] + 0.02 for time in times) / (times[-1] - times[0])
            yield row, {RATE: rate} if load else lateness(starts)


async def snapshot(stage: Stage) -> Rows:
    """The schedules have the default policies, so a run that is a second late is lost."""

    async def load(tocsin: Tocsin, plan: Plan) -> None:
        fields = {"behavior_id": SUCCEEDING, "cron": plan.cron}
        tocsin.apply([Schedule(schedule_id=name, **fields) for name in plan.schedule_ids])

    count, ticks = stage.sizes.soak_schedules, stage.sizes.snapshot_seconds
    async with stage.loaded(TOCSIN, count, ticks, load=load) as (tocsin, plan):
        backup = await asyncpg.connect(tocsin.server.database_url)
        try:
            await backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM behaviors")
            starts = await tocsin.finish(plan)
        finally:
            await backup.close()
    tenth = ticks // 10
    for row, first in ((FIRST_TENTH, plan.first), (LAST_TENTH, plan.last + 1 - tenth)):
        yield row, lateness(Plan(count, first, tenth).measured(starts))
