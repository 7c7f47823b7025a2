"""What alerts cost a server on which nothing is wrong."""

import asyncio
from datetime import timedelta

from bench.figures import Rows
from bench.stage import Stage
from bench.systems import PATIENCE, SUCCEEDING, TOCSIN, start_tocsin
from bench.workloads.burst import measure_burst
from bench.workloads.idle import at_rest
from bench.workloads.steady import lateness
from tocsin.v1.alert_pb2 import PutAlertRequest
from tocsin.v1.schedule_pb2 import DeleteScheduleRequest

WITHOUT_ALERTS, WITH_ALERTS = "without alerts", "with alerts"

# The first is short enough for every alert to look for slow runs while it is measured.
_SPANS = {"slow_after": timedelta(seconds=10), "stale_after": timedelta(hours=25)}


async def burst(stage: Stage) -> Rows:
    urls = await _databases(stage)
    for _ in range(stage.rounds):
        for row, url in urls.items():
            yield row, await measure_burst(stage, TOCSIN, stage.sizes.burst_schedules, url=url)


async def steady(stage: Stage) -> Rows:
    urls = await _databases(stage)
    count, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    for _ in range(stage.rounds):
        for row, url in urls.items():
            async with stage.loaded(TOCSIN, count, ticks, url=url) as (tocsin, plan):
                starts = await tocsin.finish(plan)
                # The next server on this database would otherwise begin with their backlog.
                for name in plan.schedule_ids:
                    request = DeleteScheduleRequest(schedule_id=name)
                    tocsin.server.api.schedules.DeleteSchedule(request, timeout=PATIENCE)
            yield row, lateness(plan.measured(starts))


async def idle(stage: Stage) -> Rows:
    for row, url in (await _databases(stage)).items():
        yield row, await at_rest(stage, url)


async def _databases(stage: Stage) -> dict[str, str]:
    count = stage.sizes.alerted_schedules
    return {
        WITHOUT_ALERTS: await stage.seeded(count),
        WITH_ALERTS: await stage.seeded(count, then=_put_alerts),
    }


async def _put_alerts(stage: Stage, url: str) -> None:
    async with start_tocsin(url) as tocsin:
        for number in range(stage.sizes.alerts):
            alert = {"alert_id": f"alert-{number}", "behavior_id": SUCCEEDING, **_SPANS}
            request = PutAlertRequest(alert=alert | {"selector": _selector(number)})
            tocsin.server.api.alerts.PutAlert(request, timeout=PATIENCE)
        # A new alert looks through its schedules once, which is no part of what is measured.
        await asyncio.sleep(stage.sizes.counting_seconds)


def _selector(number: int) -> dict[str, object]:
    """Three in five match all the idle schedules, and as many match those that run."""
    selectors = [
        {},
        {"behavior_id": SUCCEEDING},
        {"labels": {"team": "storage"}},
        {"id_prefix": "job-"},
        {"entity_id": f"machine-{number}"},
    ]
    return selectors[number % len(selectors)]
