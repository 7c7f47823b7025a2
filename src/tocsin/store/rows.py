"""Between rows and values. Each table's columns are listed here once, beside their conversion."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from tocsin.domain.agenda import Agenda, ScheduleState, WaitCause
from tocsin.domain.errors import Invalid
from tocsin.domain.execution import Attempt, Execution, ExecutionState, Reason, Trigger
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.schedule import Job, Rules, check_calendar
from tocsin.store.transaction import Columns

Row = Sequence[Any]

_encode = msgspec.json.Encoder().encode
_decode_attempts = msgspec.json.Decoder(tuple[Attempt, ...]).decode

# Looking a name up in a dict is several times quicker than calling its enum.
_EXECUTION_STATES = dict(ExecutionState.__members__)
_SCHEDULE_STATES = dict(ScheduleState.__members__)
_TRIGGERS = dict(Trigger.__members__)


def to_json(value: object) -> str:
    return _encode(value).decode()


def select_list(columns: Columns) -> str:
    """UUIDs are read as the text that the rest of the program uses."""
    return ", ".join(
        f"{name}::text AS {name}_text" if kind == "uuid" else name
        for name, kind in columns.types.items()
    )


JOB = "behavior_id, entity_id, arguments, rules"


def job_from(row: Row) -> Job:
    behavior_id, entity_id, arguments, rules = row
    return Job(behavior_id, entity_id, arguments, _rules_from(rules))


@lru_cache(maxsize=4096)
def _rules_from(text: str) -> Rules:
    try:
        rules = msgspec.json.decode(text, type=Rules)
        if rules != Rules():  # An invocation has none.
            check_calendar(rules)
    except (msgspec.DecodeError, Invalid) as error:
        fault = f"its stored timing cannot be used ({error}): replace or delete the schedule"
        return Rules(retry_policy=RetryPolicy(max_retries=0), fault=fault)
    return rules


AGENDA = Columns(
    schedule_id="text",
    anchor="timestamptz",
    future_id="uuid",
    future_due_time="timestamptz",
    future_planned_time="timestamptz",
    future_detail="text",
    state="text",
    deactivated_by="text",
    run_count="bigint",
    retry_counter="integer",
    retries_spent="boolean",
    last_error="text",
    last_execution_id="uuid",
    last_execution_time="timestamptz",
    last_execution_status="text",
    wake_time="timestamptz",
    wait_cause="text",
    wait_since="timestamptz",
    wait_behavior_id="text",
)


def agenda_row(agenda: Agenda) -> Row:
    future = agenda.future
    return (
        agenda.schedule_id,
        agenda.anchor,
        future and future.execution_id,
        future and future.due_time,
        future and future.planned_time,
        future and future.detail,
        agenda.state,
        agenda.deactivated_by,
        agenda.run_count,
        agenda.retry_counter,
        agenda.retries_spent,
        agenda.last_error,
        agenda.last_execution_id,
        agenda.last_execution_time,
        agenda.last_execution_status,
        agenda.wake_time,
        agenda.wait_cause,
        agenda.wait_since,
        agenda.wait_cause and agenda.job.behavior_id,
    )


def agenda_from(row: Row, job: Job, open_rows: Sequence[Row]) -> Agenda:
    future = row[2] and Execution(
        row[2], row[0], job.behavior_id, job.entity_id, row[3], row[4], row[5]
    )
    return Agenda(
        schedule_id=row[0],
        job=job,
        anchor=row[1],
        future=future,
        open=tuple(map(open_execution_from, open_rows)),
        state=_SCHEDULE_STATES[row[6]],
        deactivated_by=row[7],
        run_count=row[8],
        retry_counter=row[9],
        retries_spent=row[10],
        last_error=row[11],
        last_execution_id=row[12],
        last_execution_time=row[13],
        last_execution_status=row[14] and _EXECUTION_STATES[row[14]],
        wake_time=row[15],
        wait_cause=row[16] and WaitCause(row[16]),
        wait_since=row[17],
    )


_EXECUTION = {
    "execution_id": "uuid",
    "schedule_id": "text",
    "behavior_id": "text",
    "entity_id": "text",
    "due_time": "timestamptz",
    "planned_time": "timestamptz",
    "detail": "text",
    "state": "text",
    "trigger": "text",
    "started_by": "text",
    "attempts": "text",
}
OPEN = Columns(
    **_EXECUTION,
    rerun="boolean",
    disowned="text",
    lease_end="timestamptz",
    deadline="timestamptz",
    attempt="integer",
)
ENDED = Columns(
    **_EXECUTION,
    reason="text",
    covers_until="timestamptz",
    result="text",
    end_time="timestamptz",
    lateness="interval",
)


def open_row(e: Execution) -> Row:
    return (*_execution_row(e), e.rerun, e.disowned, e.lease_end, e.deadline, len(e.attempts))


def ended_row(e: Execution) -> Row:
    return (*_execution_row(e), e.reason, e.covers_until, e.result, e.end_time, e.lateness)


def _execution_row(execution: Execution) -> Row:
    return (*astuple(execution)[:10], to_json(execution.attempts))


def open_execution_from(row: Row) -> Execution:
    rerun, disowned, lease_end, deadline = row[11:15]
    disowned = disowned and Reason(disowned)
    return replace(
        _execution_from(row), rerun=rerun, disowned=disowned, lease_end=lease_end, deadline=deadline
    )


def ended_execution_from(row: Row) -> Execution:
    reason, until, result, end_time = row[11:15]
    reason = reason and Reason(reason)
    return replace(
        _execution_from(row), reason=reason, covers_until=until, result=result, end_time=end_time
    )


def _execution_from(row: Row) -> Execution:
    state, trigger, started_by, attempts = row[7:11]
    fields: Row = (
        *row[:7],
        _EXECUTION_STATES[state],
        _TRIGGERS[trigger],
        started_by,
        _decode_attempts(attempts),
    )
    return Execution(*fields)
