"""Executions and events."""

from datetime import datetime

from tocsin.api.convert.writing import to_message
from tocsin.domain.execution import OPEN_STATES, Event, Execution, ExecutionState
from tocsin.store.executions import HourSummary
from tocsin.store.mishaps import Mishaps
from tocsin.v1 import execution_pb2 as pb


def execution_message(execution: Execution) -> pb.Execution:
    waiting = execution.state in OPEN_STATES and not execution.running
    attempts = enumerate(execution.attempts, start=1)
    return to_message(
        pb.Execution,
        execution,
        schedule_id=execution.shown_schedule_id,
        detail=execution.shown_detail,
        next_attempt_time=execution.planned_time if waiting else None,
        attempts=[to_message(pb.Attempt, attempt, number=number) for number, attempt in attempts],
    )


def event_message(event: Event, time: datetime, result: str | None = None) -> pb.Event:
    return to_message(
        pb.Event, event, schedule_id=event.shown_schedule_id, time=time, result=result
    )


def hour_message(hour: HourSummary) -> pb.HourSummary:
    return to_message(
        pb.HourSummary,
        hour,
        succeeded=hour.counts.get(ExecutionState.SUCCEEDED),
        failed=hour.counts.get(ExecutionState.FAILED),
        skipped=hour.counts.get(ExecutionState.SKIPPED),
        truncated_states=sorted(hour.truncated_states),
    )


def mishaps_message(mishaps: Mishaps) -> pb.Mishaps:
    groups = [
        pb.MishapGroup(latest=execution_message(group.latest), count=group.count)
        for group in mishaps.groups
    ]
    return to_message(pb.Mishaps, mishaps, groups=groups)
