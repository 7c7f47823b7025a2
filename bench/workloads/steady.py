"""Schedules that are due every second."""

from collections.abc import Sequence

from bench.figures import MEDIAN_LATENESS, P99_LATENESS, Figures, Rows
from bench.plan import Start, lateness_ms
from bench.stage import Stage


async def steady(stage: Stage) -> Rows:
    count, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    for _ in range(stage.rounds):
        for name in stage.systems:
            async with stage.loaded(name, count, ticks) as (system, plan):
                starts = await system.finish(plan)
            yield name, lateness(plan.measured(starts)) | plan.faults(starts)._asdict()


def lateness(starts: Sequence[Start]) -> Figures:
    return {MEDIAN_LATENESS: lateness_ms(starts, 50), P99_LATENESS: lateness_ms(starts, 99)}
