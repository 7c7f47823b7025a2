"""What an alert says when an outage drops every schedule's run, and when they have recovered."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

from bench.figures import MESSAGE_DELAY, MESSAGES, SCHEDULES_COUNTED, Figures, Rows
from bench.plan import Plan
from bench.stage import Stage
from bench.systems import PATIENCE, SUCCEEDING, TOCSIN, BrokenPromise, Tocsin
from bench.worker import sleep_until
from tests.support import eventually
from tests.support.receiver import Receiver, Request
from tocsin.v1.alert_pb2 import PutAlertRequest
from tocsin.v1.behavior_pb2 import WEBHOOK_FORMAT_PLAIN, RegisterBehaviorRequest
from tocsin.v1.schedule_pb2 import Schedule

MISSED, RECOVERED = "MISSED", "RECOVERED"

_MAX_DELAY = timedelta(seconds=1)


async def outage(stage: Stage) -> Rows:
    count, group_for = stage.sizes.outage_schedules, stage.sizes.group_seconds
    lead = 0.0
    with Receiver() as receiver:

        async def load(tocsin: Tocsin, plan: Plan) -> None:
            nonlocal lead
            lead = plan.first - time.time()
            # A load that was too slow starts over, and its server may have sent something.
            receiver.requests.clear()
            _put_alert(tocsin, receiver.url, timedelta(seconds=group_for))
            _apply(tocsin, plan, cron=plan.cron, max_delay=_MAX_DELAY)

        async with stage.loaded(TOCSIN, count, load=load) as (tocsin, plan):
            tocsin.server.stop()
            await sleep_until(plan.first + 2 * _MAX_DELAY.total_seconds())
            launched = time.monotonic()
            tocsin.server.start()
            await _until_all_counted(receiver, MISSED, count)

            due = time.monotonic() + lead
            _apply(tocsin, plan, at=datetime.now(UTC) + timedelta(seconds=lead))
            await _until_all_counted(receiver, RECOVERED, count)
            # A message too many would come within this time.
            await asyncio.sleep(2 * group_for)
    for condition, since in ((MISSED, launched), (RECOVERED, due)):
        figures = _figures(_messages(receiver, condition), since)
        if figures[SCHEDULES_COUNTED] != count:
            raise BrokenPromise(f"{condition} counted {figures[SCHEDULES_COUNTED]} of {count}")
        yield condition, figures


def _put_alert(tocsin: Tocsin, url: str, group_for: timedelta) -> None:
    api = tocsin.server.api
    behavior = {"behavior_id": "notify", "webhook": {"url": url, "format": WEBHOOK_FORMAT_PLAIN}}
    api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior), timeout=PATIENCE)
    alert = {"alert_id": "all", "behavior_id": "notify", "group_for": group_for}
    api.alerts.PutAlert(PutAlertRequest(alert=alert), timeout=PATIENCE)


def _apply(tocsin: Tocsin, plan: Plan, **timing: object) -> None:
    names = plan.schedule_ids
    tocsin.apply([Schedule(schedule_id=name, behavior_id=SUCCEEDING, **timing) for name in names])


async def _until_all_counted(receiver: Receiver, condition: str, count: int) -> None:
    def all_counted() -> bool:
        return sum(message.json["count"] for message in _messages(receiver, condition)) >= count

    await asyncio.to_thread(eventually, all_counted, timeout=PATIENCE, what=f"{count} {condition}")


def _messages(receiver: Receiver, condition: str) -> list[Request]:
    return [request for request in receiver.requests if request.json["condition"] == condition]


def _figures(messages: list[Request], since: float) -> Figures:
    return {
        MESSAGES: len(messages),
        SCHEDULES_COUNTED: sum(message.json["count"] for message in messages),
        MESSAGE_DELAY: messages[-1].time - since,
    }
