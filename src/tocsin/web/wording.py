"""The API's values in the words that the pages use."""

import json
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.api.convert.reading import from_message
from tocsin.domain.selector import Selector
from tocsin.domain.spans import roughly
from tocsin.structs import from_struct
from tocsin.v1.alert_pb2 import Alert, AlertCondition
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.cluster_pb2 import Hold
from tocsin.v1.execution_pb2 import Attempt, Event, Execution, ExecutionState, Reason
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL
from tocsin.v1.schedule_pb2 import Schedule, ScheduleState
from tocsin.wording.enums import phrase, word
from tocsin.wording.logs import plain
from tocsin.wording.times import utc
from tocsin.wording.values import counted

ON_TIME = timedelta(seconds=5)


def state(subject: Schedule | Execution | Event) -> str:
    """In lower case, which also names its symbol and its colour."""
    return word(ScheduleState if isinstance(subject, Schedule) else ExecutionState, subject.state)


def reason(subject: Execution | Event) -> str:
    return phrase(Reason, subject.reason).capitalize()


def is_open(execution: Execution) -> bool:
    return state(execution) in ("created", "running", "retrying")


def is_manual(execution: Execution) -> bool:
    return execution.trigger == TRIGGER_MANUAL


def attempt_state(attempt: Attempt, execution: Execution) -> str:
    """The attempt that a cancellation cut short has that as its error, but it did not fail."""
    cut_short = state(execution) == "cancelled" and attempt.end_time == execution.end_time
    return "failed" if attempt.error and not cut_short else state(execution)


def attempt_length(attempt: Attempt, now: datetime) -> timedelta:
    end = attempt.end_time.ToDatetime(UTC) if attempt.HasField("end_time") else now
    return abs(end - attempt.start_time.ToDatetime(UTC))


def effort(execution: Execution, now: datetime) -> str:
    if len(execution.attempts) == 1:
        return roughly(attempt_length(execution.attempts[0], now))
    return counted(len(execution.attempts), "attempt") if execution.attempts else ""


def lateness(execution: Execution) -> str:
    """Empty for a run that was on time, or that had no time to keep."""
    if is_manual(execution) or not execution.attempts:
        return ""
    delay = execution.attempts[0].start_time.ToDatetime(UTC) - execution.due_time.ToDatetime(UTC)
    return roughly(delay) if delay > ON_TIME else ""


def name(schedule: Schedule) -> str:
    return schedule.display_name or schedule.schedule_id


def tally(executions: Iterable[Execution]) -> str:
    counts = Counter(state(execution) for execution in executions)
    return ", ".join(f"{number} {name}" for name, number in counts.items())


def origin(execution: Execution) -> str:
    """How it came about, unless by a due time."""
    if execution.alert_id:
        return "notification"
    return "manual" if is_manual(execution) else "chained" if execution.parent_execution_id else ""


def health(subject: Alert | Behavior) -> tuple[str, str]:
    """A mark, and the words beside it."""
    if isinstance(subject, Alert):
        if subject.delivery_error:
            return "alert", "Undelivered"
        if subject.unresolved:
            return "unresolved", f"{subject.unresolved:,} unresolved"
        return "active", "Quiet"
    if not subject.health.HasField("reachable"):
        return "late", "Connecting"
    if subject.HasField("worker"):
        present = subject.health.present_workers
        return ("active", counted(present, "worker")) if present else ("alert", "No worker")
    return ("active", "Reachable") if subject.health.reachable else ("alert", "Unreachable")


def conditions(alert: Alert) -> str:
    return ", ".join(word(AlertCondition, it) for it in alert.effective_conditions).capitalize()


def hold_at(time: Timestamp, schedule: Schedule, holds: Iterable[Hold]) -> Hold | None:
    """One that covers the schedule then, unless it is released before."""
    subject = schedule.schedule_id, schedule.behavior_id, schedule.entity_id, schedule.labels
    for hold in holds:
        ended = hold.HasField("end_time") and utc(hold.end_time) <= utc(time)
        if ended or utc(time) < utc(hold.start_time) or (hold.failing and not schedule.failing):
            continue
        if from_message(Selector, hold.selector).matches(*subject):
            return hold
    return None


def fields(struct: Struct) -> dict[str, str]:
    """Each key, with its value as lines: a text as it reads, and anything else as JSON."""
    return {
        key: plain(value)
        if isinstance(value, str) and value
        else json.dumps(value, indent=2, ensure_ascii=False)
        for key, value in from_struct(struct).items()
    }
