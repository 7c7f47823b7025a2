"""A hold over many schedules: how soon it is answered, and what it does to the runs of others."""

import asyncio
import time
from collections.abc import Callable
from datetime import timedelta

from bench.figures import SLOWEST_REPLY, Figures, Rows
from bench.seeding import create_template, seed_outdated
from bench.stage import Stage
from bench.systems import PATIENCE, TOCSIN, Tocsin, start_tocsin
from bench.worker import sleep_until
from bench.workloads.backlog import wait_until_waiting
from bench.workloads.steady import lateness
from tocsin.v1.cluster_pb2 import HoldDispatchRequest, ReleaseDispatchRequest
from tocsin.v1.schedule_pb2 import DeleteScheduleRequest

UNTOUCHED, HELD = "no hold", "held and released"
WAITING, RELEASED = "all waiting for a hold", "all waiting, then released"

Call = Callable[[Tocsin], object]


async def holds(stage: Stage) -> Rows:
    url = await stage.seeded(stage.sizes.held_schedules)
    for _ in range(stage.rounds):
        yield UNTOUCHED, await among_steady_runs(stage, url)
        yield HELD, await among_steady_runs(stage, url, _hold, _release)


async def backlog(stage: Stage) -> Rows:
    """Every held schedule has a run waiting, so the release starts them all. It runs once."""
    count = stage.sizes.held_schedules
    async with stage.databases.fresh() as url:
        async with start_tocsin(url) as tocsin:
            create_template(tocsin, max_delay=timedelta(days=1))
            _hold(tocsin)
        await seed_outdated(url, count)
        async with start_tocsin(url) as tocsin:
            await asyncio.to_thread(wait_until_waiting, tocsin, count)
        yield WAITING, await among_steady_runs(stage, url)
        yield RELEASED, await among_steady_runs(stage, url, _release)


async def among_steady_runs(stage: Stage, url: str, *calls: Call) -> Figures:
    """Makes the calls a second apart, each just before other schedules are due."""
    count, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    replies = []
    async with stage.loaded(TOCSIN, count, ticks, url=url) as (tocsin, plan):
        for number, call in enumerate(calls):
            await sleep_until(plan.first + number - 0.01)
            began = time.perf_counter()
            await asyncio.to_thread(call, tocsin)
            replies.append(1000 * (time.perf_counter() - began))
        starts = await tocsin.finish(plan)
        # The next server on this database would otherwise begin with their backlog.
        for name in plan.schedule_ids:
            request = DeleteScheduleRequest(schedule_id=name)
            tocsin.server.api.schedules.DeleteSchedule(request, timeout=PATIENCE)
    return lateness(plan.measured(starts)) | ({SLOWEST_REPLY: max(replies)} if calls else {})


def _hold(tocsin: Tocsin) -> None:
    request = HoldDispatchRequest(hold_id="team", selector={"labels": {"team": "storage"}})
    tocsin.server.api.cluster.HoldDispatch(request, timeout=PATIENCE)


def _release(tocsin: Tocsin) -> None:
    request = ReleaseDispatchRequest(hold_id="team")
    tocsin.server.api.cluster.ReleaseDispatch(request, timeout=PATIENCE)
