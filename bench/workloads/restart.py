"""A server that comes back to a backlog of outdated futures, and to one run that is still good."""

import time
from datetime import UTC, datetime, timedelta

from bench.figures import BACKLOG_CLEARED, FRESH_START, Figures, Rows
from bench.plan import Plan
from bench.seeding import create_template, seed_outdated
from bench.stage import Stage
from bench.systems import TOCSIN, BrokenPromise, Tocsin
from bench.worker import sleep_until
from tocsin.v1.execution_pb2 import EXECUTION_STATE_CREATED, ListExecutionsRequest

NO_BACKLOG, BACKLOG = "without the backlog", "with the backlog"


async def restart(stage: Stage) -> Rows:
    for _ in range(stage.rounds):
        yield NO_BACKLOG, await _measure(stage, 0)
        yield BACKLOG, await _measure(stage, stage.sizes.outdated_futures)


async def _load_and_stop(tocsin: Tocsin, plan: Plan) -> None:
    create_template(tocsin)
    await tocsin.load(plan)
    tocsin.server.stop()


async def _measure(stage: Stage, backlog: int) -> Figures:
    async with stage.loaded(TOCSIN, 1, load=_load_and_stop, extra_seconds=1) as (tocsin, plan):
        await seed_outdated(tocsin.server.database_url, backlog)
        await sleep_until(plan.first)
        launched = time.time()
        tocsin.server.start()
        an_hour_ago = datetime.now(UTC) - timedelta(hours=1)
        await tocsin.wait_until_none(
            ListExecutionsRequest(states=[EXECUTION_STATE_CREATED], end_time=an_hour_ago)
        )
        cleared = {BACKLOG_CLEARED: time.time() - launched} if backlog else {}
        starts = await tocsin.finish(plan)
    if stale := [start for start in starts if start.due < an_hour_ago.timestamp()]:
        raise BrokenPromise(f"{len(stale)} outdated runs started")
    return {FRESH_START: plan.measured(starts)[0].time - launched} | cleared
