"""A service's lists, before and after it has created, moved and cancelled many reminders."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import median

from bench.figures import AFTER_MS, BEFORE_MS, GROWTH, SECONDS, Rows
from bench.principals import ADMIN_TOKEN, call, new_principal
from bench.stage import Stage
from bench.systems import PATIENCE, SUCCEEDING, BrokenPromise, start_tocsin
from tests.support import Api, eventually, sql
from tocsin.domain import limits
from tocsin.v1.execution_pb2 import EXECUTION_STATE_SUCCEEDED

CHURN, DELETION = "creating, moving and cancelling", "longest wait for a deletion that was due"

_STANDING = [f"reminding-{number:03}" for number in range(200)]
_CALLS = 21
_LABELS = {"service": "reminders"}
_BY_END_TIME = {"order": "EXECUTION_ORDER_END_TIME"}
READS = {
    "schedules": ("ListSchedules", {}),
    "schedules of the behavior": ("ListSchedules", {"behavior_id": SUCCEEDING}),
    "schedules with the label": ("ListSchedules", {"labels": _LABELS}),
    "schedules with the text": ("ListSchedules", {"search": "remind"}),
    "schedules, soonest first": ("ListSchedules", {"soonest_first": True}),
    "futures": ("ListExecutions", {"states": ["EXECUTION_STATE_CREATED"]}),
    "history": ("ListExecutions", _BY_END_TIME),
    "history of the behavior": ("ListExecutions", {"behavior_id": SUCCEEDING, **_BY_END_TIME}),
    "status": ("GetStatus", {}),
}


async def reminders(stage: Stage) -> Rows:
    async with _service(stage) as (untouched, _), _service(stage) as (service, url):
        began = time.monotonic()
        _churn(service, stage.sizes.reminders)
        yield CHURN, {SECONDS: time.monotonic() - began}
        _wait_until_none(service, search="reminder-")
        ((deleted, late),) = sql(
            url,
            """SELECT count(*), max(delete_time - end_time) FROM schedules JOIN ended_executions
            USING (schedule_id) WHERE updated_by = 'tocsin' AND state = 'SUCCEEDED'""",
        )
        if deleted != stage.sizes.reminders // 2:
            raise BrokenPromise(f"{deleted:,} reminders ran and deleted themselves")
        yield DELETION, {SECONDS: late.total_seconds()}
        for name, read in READS.items():
            # The two take turns, so that noise falls on both.
            pairs = [(_time(untouched, *read), _time(service, *read)) for _ in range(_CALLS)]
            before, after = map(median, zip(*pairs, strict=True))
            yield name, {BEFORE_MS: before, AFTER_MS: after, GROWTH: after / before}


@asynccontextmanager
async def _service(stage: Stage) -> AsyncIterator[tuple[Api, str]]:
    """It has daily schedules that have run once. Also gives the database's URL."""
    async with stage.databases.fresh() as url, start_tocsin(url, admin_token=ADMIN_TOKEN) as tocsin:
        service = new_principal(tocsin, "service")
        _apply(service, _STANDING, at=datetime.now(UTC))
        _wait_until_none(service, states=["SCHEDULE_STATE_ACTIVE"])
        _apply(service, _STANDING, every=timedelta(days=1))
        yield service, url


def _churn(service: Api, count: int) -> None:
    """Each is created and moved. Half are then cancelled, and the rest run."""
    tomorrow, at_once = datetime.now(UTC) + timedelta(days=1), timedelta()
    for first in range(0, count, limits.APPLIED_SCHEDULES):
        numbers = range(first, min(count, first + limits.APPLIED_SCHEDULES))
        names = [f"reminder-{number:07}" for number in numbers]
        cancelled, running = names[::2], names[1::2]
        began = time.monotonic()
        _apply(service, names, at=tomorrow, delete_after_finish=at_once)
        ahead = timedelta(seconds=1 + 3 * (time.monotonic() - began))
        _apply(service, running, at=datetime.now(UTC) + ahead, delete_after_finish=at_once)
        _apply(service, cancelled, at=tomorrow + ahead, delete_after_finish=at_once)
        for start in range(0, len(cancelled), limits.BULK_SCHEDULES):
            etags = dict.fromkeys(cancelled[start : start + limits.BULK_SCHEDULES], "")
            call(service, "BulkChangeSchedules", etags=etags, action="BULK_ACTION_DELETE")


def _apply(service: Api, names: list[str], **fields: object) -> None:
    fields |= {"behavior_id": SUCCEEDING, "labels": _LABELS}
    call(service, "ApplySchedules", schedules=[{"schedule_id": it, **fields} for it in names])


def _wait_until_none(service: Api, **filters: object) -> None:
    listed = partial(call, service, "ListSchedules", page_size=1, **filters)
    eventually(lambda: not listed().schedules, timeout=PATIENCE)


def _time(service: Api, rpc: str, fields: dict[str, object]) -> float:
    """In milliseconds. A page must be full, and hold nothing that was cancelled."""
    began = time.perf_counter()
    reply = call(service, rpc, **fields)
    milliseconds = 1000 * (time.perf_counter() - began)
    if rpc != "GetStatus":
        page = reply.schedules if rpc == "ListSchedules" else reply.executions
        if "order" in fields:
            wanted = [it.state == EXECUTION_STATE_SUCCEEDED for it in page]
        else:
            wanted = [it.schedule_id in _STANDING for it in page]
        if wanted != [True] * 100:
            raise BrokenPromise(f"{rpc} with {fields} gave {sum(wanted)} of {len(page)} as wanted")
    return milliseconds
