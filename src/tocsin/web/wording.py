"""The API's values in the words that the pages use."""

import json
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from google.protobuf.duration_pb2 import Duration
from google.protobuf.struct_pb2 import Struct

from tocsin.domain.spans import format_span, roughly
from tocsin.structs import from_struct
from tocsin.v1 import retry_pb2, schedule_pb2
from tocsin.v1.execution_pb2 import Attempt, Event, Execution, ExecutionState, Reason
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule, ScheduleState

BACKOFFS: dict[int, str] = {
    retry_pb2.BACKOFF_FIXED: "Fixed",
    retry_pb2.BACKOFF_EXPONENTIAL: "Exponential",
    retry_pb2.BACKOFF_QUADRATIC: "Quadratic",
}
AFTER_RETRIES: dict[int, str] = {
    retry_pb2.AFTER_RETRIES_RETRY_AGAIN: "Retry the next due time too",
    retry_pb2.AFTER_RETRIES_FOLLOW_SCHEDULE: "Try once a due time",
    retry_pb2.AFTER_RETRIES_DEACTIVATE: "Deactivate the schedule",
}
CATCH_UPS: dict[int, str] = {
    schedule_pb2.CATCH_UP_LATEST: "Run the latest",
    schedule_pb2.CATCH_UP_ALL: "Run all, oldest first",
}
OVERLAPS: dict[int, str] = {
    schedule_pb2.OVERLAP_SKIP: "Skip the new run",
    schedule_pb2.OVERLAP_QUEUE: "Queue the new run",
    schedule_pb2.OVERLAP_REPLACE: "Replace the old run",
    schedule_pb2.OVERLAP_ALLOW: "Run both",
}

EXECUTION_STATES = {
    name.removeprefix("EXECUTION_STATE_").lower(): value
    for name, value in ExecutionState.items()[1:]
}
SCHEDULE_STATES = {
    name.removeprefix("SCHEDULE_STATE_").lower(): value for name, value in ScheduleState.items()[1:]
}

ON_TIME = timedelta(seconds=5)


def state(subject: Schedule | Execution | Event) -> str:
    """In lower case, which also names its symbol and its colour."""
    if isinstance(subject, Schedule):
        return ScheduleState.Name(subject.state).removeprefix("SCHEDULE_STATE_").lower()
    return ExecutionState.Name(subject.state).removeprefix("EXECUTION_STATE_").lower()


def reason(subject: Execution | Event) -> str:
    if not subject.reason:
        return ""
    return Reason.Name(subject.reason).removeprefix("REASON_").replace("_", " ").capitalize()


def is_open(execution: Execution) -> bool:
    return state(execution) in ("created", "running", "retrying")


def is_manual(execution: Execution) -> bool:
    return execution.trigger == TRIGGER_MANUAL


def attempt_state(attempt: Attempt, execution: Execution) -> str:
    return "failed" if attempt.error else state(execution)


def attempt_length(attempt: Attempt, now: datetime) -> timedelta:
    end = attempt.end_time.ToDatetime(UTC) if attempt.HasField("end_time") else now
    return abs(end - attempt.start_time.ToDatetime(UTC))


def effort(execution: Execution, now: datetime) -> str:
    if len(execution.attempts) == 1:
        return roughly(attempt_length(execution.attempts[0], now))
    return count(len(execution.attempts), "attempt") if execution.attempts else ""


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
    return ", ".join(f"{number} {word}" for word, number in counts.items())


def count(number: int, noun: str = "", *, more: bool = False) -> str:
    plural = "s" if noun and (more or number != 1) else ""
    return f"{number:,}{'+' if more else ''} {noun}{plural}".strip()


def span(duration: Duration) -> str:
    return format_span(duration.ToTimedelta())


def retries(policy: RetryPolicy) -> str:
    """Of an effective policy, which has every default filled in."""
    if not policy.max_retries:
        return "None"
    match policy.backoff:
        case retry_pb2.BACKOFF_EXPONENTIAL:
            first, longest = span(policy.retry_delay), span(policy.max_retry_delay)
            pace = f"after {first}, then × {policy.factor:g} up to {longest}"
        case retry_pb2.BACKOFF_QUADRATIC:
            pace = f"quadratic with k = {policy.factor:g}"
        case _ if policy.retry_delay.ToTimedelta():
            pace = f"{span(policy.retry_delay)} apart"
        case _:
            pace = "at once"
    return f"Up to {policy.max_retries}, {pace}"


def as_json(struct: Struct) -> str:
    return json.dumps(from_struct(struct), indent=2, ensure_ascii=False) if struct.fields else ""
