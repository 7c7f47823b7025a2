"""The same reads on a small database and on a large one."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from statistics import median

from google.protobuf.message import Message

from bench.figures import LARGE_MS, SLOWDOWN, SMALL_MS, Rows
from bench.seeding import RARE, RARE_LABELS, clone_id
from bench.stage import Stage
from bench.systems import FAILING, PATIENCE, SUCCEEDING, BrokenPromise, start_tocsin
from tests.support import Api
from tocsin.v1.execution_pb2 import (
    EXECUTION_STATE_FAILED,
    EXECUTION_STATE_SUCCEEDED,
    GetExecutionRequest,
    ListExecutionsRequest,
)
from tocsin.v1.schedule_pb2 import (
    SCHEDULE_STATE_DEACTIVATED,
    ExplainScheduleRequest,
    GetScheduleRequest,
    ListSchedulesRequest,
)

Read = Callable[[], Message]

_CALLS = 21
_SECONDS_FOR_EACH_READ = 1


async def reads(stage: Stage) -> Rows:
    small_url = await stage.seeded(stage.sizes.small_schedules)
    large_url = await stage.seeded(stage.sizes.large_schedules)
    async with start_tocsin(small_url) as small, start_tocsin(large_url) as large:
        small_reads = _reads(small.server.api, stage.sizes.small_schedules)
        large_reads = _reads(large.server.api, stage.sizes.large_schedules)
        for _ in range(stage.rounds):
            for name in small_reads:
                small_ms, large_ms = _time(name, small_reads[name], large_reads[name])
                yield name, {SMALL_MS: small_ms, LARGE_MS: large_ms, SLOWDOWN: large_ms / small_ms}


def _reads(api: Api, size: int) -> dict[str, Read]:
    """A rare value matches less than a page, so a scan cannot stop early."""

    def read(method: Callable[..., Message], request: Message) -> Read:
        return partial(method, request, timeout=PATIENCE)

    def schedules(**filters: object) -> Read:
        return read(api.schedules.ListSchedules, ListSchedulesRequest(**filters))

    def executions(**filters: object) -> Read:
        return read(api.executions.ListExecutions, ListExecutionsRequest(**filters))

    middle = clone_id(size // 2)
    oldest = executions(schedule_id=middle)().executions[-1]
    that_day = oldest.due_time.ToDatetime() + timedelta(days=1)
    explain = partial(ExplainScheduleRequest, schedule_id=middle)
    get_execution = GetExecutionRequest(execution_id=oldest.execution_id)
    return {
        "get a schedule": read(api.schedules.GetSchedule, GetScheduleRequest(schedule_id=middle)),
        "get an execution": read(api.executions.GetExecution, get_execution),
        "why": read(api.schedules.ExplainSchedule, explain()),
        "why, at a past time": read(api.schedules.ExplainSchedule, explain(time=oldest.due_time)),
        "schedules": schedules(),
        "schedules, soonest first": schedules(soonest_first=True),
        "schedules, with recent executions": schedules(recent_executions=5),
        "schedules in a rare state": schedules(states=[SCHEDULE_STATE_DEACTIVATED]),
        "schedules of a common behavior": schedules(behavior_id=SUCCEEDING),
        "schedules of a rare behavior": schedules(behavior_id=FAILING),
        "schedules of a rare entity": schedules(entity_id=RARE),
        "schedules with a rare label": schedules(labels=RARE_LABELS),
        "schedules with rare text": schedules(search=RARE),
        "schedules that are failing": schedules(failing=True),
        "executions": executions(),
        "executions of a schedule": executions(schedule_id=middle),
        "executions in a common state": executions(states=[EXECUTION_STATE_SUCCEEDED]),
        "executions in a rare state": executions(states=[EXECUTION_STATE_FAILED]),
        "executions of a common behavior": executions(behavior_id=SUCCEEDING),
        "executions of a rare behavior": executions(behavior_id=FAILING),
        "executions of a rare entity": executions(entity_id=RARE),
        "executions before a past time": executions(end_time=that_day),
    }


def _time(name: str, small: Read, large: Read) -> tuple[float, float]:
    """Medians in milliseconds. The two take turns, so that noise falls on both."""
    counts = _items(small()), _items(large())
    if counts[0] != counts[1] or 0 in counts:
        raise BrokenPromise(f"{name!r} should find the same on both databases, but found {counts}")
    deadline = time.monotonic() + _SECONDS_FOR_EACH_READ
    pairs = [(_milliseconds(small), _milliseconds(large))]
    while len(pairs) < _CALLS and time.monotonic() < deadline:
        pairs.append((_milliseconds(small), _milliseconds(large)))
    small_ms, large_ms = map(median, zip(*pairs, strict=True))
    return small_ms, large_ms


def _items(response: Message) -> int:
    for plural in ("schedules", "executions"):
        if hasattr(response, plural):
            return len(getattr(response, plural))
    return response.HasField("schedule" if hasattr(response, "schedule") else "execution")


def _milliseconds(read: Read) -> float:
    began = time.perf_counter()
    read()
    return 1000 * (time.perf_counter() - began)
