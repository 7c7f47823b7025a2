"""Executions and events."""

from datetime import datetime

from tocsin.api.convert.scalars import Enumeration, duration, struct, timestamp
from tocsin.domain.execution import OPEN_STATES, Event, Execution, ExecutionState, Reason, Trigger
from tocsin.domain.schedule import public_id
from tocsin.store.executions import HourSummary
from tocsin.v1 import execution_pb2 as pb
from tocsin.v1 import executor_pb2

STATE = Enumeration(ExecutionState, pb.ExecutionState)
REASON = Enumeration(Reason, pb.Reason)
_TRIGGER = Enumeration(Trigger, executor_pb2.Trigger)


def execution_message(execution: Execution) -> pb.Execution:
    waiting = execution.state in OPEN_STATES and not execution.running
    return pb.Execution(
        execution_id=execution.execution_id,
        schedule_id=public_id(execution.schedule_id),
        behavior_id=execution.behavior_id,
        entity_id=execution.entity_id,
        trigger=_TRIGGER.number(execution.trigger),
        due_time=timestamp(execution.due_time),
        next_attempt_time=timestamp(execution.planned_time) if waiting else None,
        state=STATE.number(execution.state),
        reason=REASON.number(execution.reason),
        detail=execution.detail,
        covers_until=timestamp(execution.covers_until),
        attempts=[
            pb.Attempt(
                number=number,
                start_time=timestamp(attempt.start_time),
                end_time=timestamp(attempt.end_time),
                error=attempt.error,
            )
            for number, attempt in enumerate(execution.attempts, start=1)
        ],
        result=struct(execution.result),
        end_time=timestamp(execution.end_time),
        started_by=execution.started_by,
    )


def event_message(event: Event, time: datetime) -> pb.Event:
    return pb.Event(
        execution_id=event.execution_id,
        schedule_id=public_id(event.schedule_id),
        behavior_id=event.behavior_id,
        entity_id=event.entity_id,
        due_time=timestamp(event.due_time),
        state=STATE.number(event.state),
        attempt=event.attempt,
        reason=REASON.number(event.reason),
        detail=event.detail,
        time=timestamp(time),
        covers_until=timestamp(event.covers_until),
    )


def hour_message(hour: HourSummary) -> pb.HourSummary:
    return pb.HourSummary(
        start_time=timestamp(hour.start_time),
        succeeded=hour.counts.get(ExecutionState.SUCCEEDED, 0),
        failed=hour.counts.get(ExecutionState.FAILED, 0),
        skipped=hour.counts.get(ExecutionState.SKIPPED, 0),
        max_lateness=duration(hour.max_lateness),
        truncated=hour.truncated,
    )
