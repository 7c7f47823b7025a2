"""Many schedules that are due in the same second."""

import sys
from datetime import UTC, datetime
from itertools import cycle

from bench.expressions import coinciding
from bench.figures import EXECUTOR_MEMORY, MEMORY, RATE, Figures, Rows
from bench.plan import Plan, rate
from bench.stage import Stage
from bench.systems import SUCCEEDING, TOCSIN, Tocsin
from bench.usage import peak_mib
from tocsin.v1.schedule_pb2 import Schedule

NO_LOCKS, OWN_LOCKS = "no locks", "a lock each"


async def burst(stage: Stage) -> Rows:
    for _ in range(stage.rounds):
        for name in stage.systems:
            yield name, await measure_burst(stage, name, stage.sizes.burst_schedules)


async def plain(stage: Stage) -> Rows:
    for _ in range(stage.rounds):
        yield TOCSIN, await measure_burst(stage, TOCSIN, stage.sizes.burst_schedules, batch=False)


async def locks(stage: Stage) -> Rows:
    async def load(tocsin: Tocsin, plan: Plan) -> None:
        fields = {"behavior_id": SUCCEEDING, "cron": plan.cron}
        tocsin.apply([Schedule(schedule_id=id, lock=id, **fields) for id in plan.schedule_ids])

    for _ in range(stage.rounds):
        count = stage.sizes.burst_schedules
        yield NO_LOCKS, await measure_burst(stage, TOCSIN, count)
        yield OWN_LOCKS, await measure_burst(stage, TOCSIN, count, load=load)


async def behaviors(stage: Stage) -> Rows:
    names = [f"behavior-{number}" for number in range(stage.sizes.behaviors)]

    async def load(tocsin: Tocsin, plan: Plan) -> None:
        await tocsin.worker.ask("serve_too", names)
        executor = {"address": await tocsin.worker.ask("address"), "batch": True}
        for name in names:
            tocsin.register(name, grpc=executor)
        tocsin.apply(
            [
                Schedule(schedule_id=id, behavior_id=name, cron=plan.cron)
                for id, name in zip(plan.schedule_ids, cycle(names))
            ]
        )

    options = {"load": load, "extra_seconds": 0.004 * len(names)}
    for _ in range(stage.rounds):
        yield TOCSIN, await measure_burst(stage, TOCSIN, stage.sizes.burst_schedules, **options)


async def varied(stage: Stage) -> Rows:
    async def load(tocsin: Tocsin, plan: Plan) -> None:
        timings = coinciding(datetime.fromtimestamp(plan.first, UTC), stage.sizes.expressions)
        tocsin.apply(
            [
                Schedule(schedule_id=name, behavior_id=SUCCEEDING, cron=cron, time_zone=zone)
                for name, (cron, zone) in zip(plan.schedule_ids, cycle(timings))
            ]
        )
        # Creating a schedule reads its zone, parses it and steps it. No cache may keep that.
        tocsin.server.restart()
        tocsin.reach_executor()
        print(f"  restarted: pid {tocsin.pid}", file=sys.stderr)

    for _ in range(stage.rounds):
        count = stage.sizes.burst_schedules
        yield TOCSIN, await measure_burst(stage, TOCSIN, count, load=load, extra_seconds=3)


async def measure_burst(stage: Stage, name: str, count: int, **options: object) -> Figures:
    async with stage.loaded(name, count, **options) as (system, plan):
        starts = await system.finish(plan)
        figures = {RATE: rate(plan.measured(starts)), MEMORY: peak_mib(system.pid)}
        if name == TOCSIN:
            figures[EXECUTOR_MEMORY] = peak_mib(system.worker.pid)
        return figures | plan.faults(starts)._asdict()
