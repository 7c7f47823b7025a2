"""The API's values in the words that the pages use."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from tocsin.domain.spans import roughly
from tocsin.v1.execution_pb2 import Attempt, Event, Execution, ExecutionState, Reason
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL
from tocsin.v1.schedule_pb2 import Schedule, ScheduleState
from tocsin.wording.enums import phrase, word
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
    return "failed" if attempt.error else state(execution)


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
