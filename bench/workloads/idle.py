"""A burst among idle schedules, and what those cost while nothing is due."""

import asyncio

from bench.figures import IDLE_CPU, IDLE_DATABASE, Figures, Rows
from bench.stage import Stage
from bench.systems import TOCSIN, start_tocsin
from bench.usage import cpu_seconds
from bench.workloads.burst import measure_burst

SMALL, LARGE = "small database", "large database"


async def idle(stage: Stage) -> Rows:
    urls = {
        SMALL: await stage.seeded(stage.sizes.small_schedules),
        LARGE: await stage.seeded(stage.sizes.large_schedules),
    }
    for _ in range(stage.rounds):
        for row, url in urls.items():
            yield row, await measure_burst(stage, TOCSIN, stage.sizes.idle_burst, url=url)
    yield LARGE, await at_rest(stage, urls[LARGE])


async def at_rest(stage: Stage, url: str) -> Figures:
    seconds = stage.sizes.idle_seconds

    def used() -> tuple[float, float]:
        return cpu_seconds(tocsin.pid), stage.databases.busy_seconds(url)

    async with start_tocsin(url) as tocsin:
        await asyncio.sleep(stage.sizes.counting_seconds)
        server_before, database_before = used()
        await asyncio.sleep(seconds)
        server, database = used()
    return {
        IDLE_CPU: 100 * (server - server_before) / seconds,
        IDLE_DATABASE: 100 * (database - database_before) / seconds,
    }
