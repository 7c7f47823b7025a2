"""The columns of the tables that hold schedules and their runs."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

import msgspec

from tocsin.domain.agenda import Agenda
from tocsin.domain.errors import Invalid
from tocsin.domain.execution import Execution
from tocsin.domain.gate import WaitCause
from tocsin.domain.outcome import AttemptKey
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.schedule import RunSpec, SchedulingRules, check_timing
from tocsin.store.table import Row, Table

_encode = msgspec.json.Encoder().encode


def to_json(value: object) -> str:
    return _encode(value).decode()


def attempt_arrays(attempts: Collection[AttemptKey]) -> tuple[list[str], list[int]]:
    """The two parameters with which a statement names attempts."""
    return [it.execution_id for it in attempts], [it.number for it in attempts]


SPEC = "behavior_id, entity_id, arguments, rules, revision"


def spec_from(row: Row) -> RunSpec:
    rules = _rules_from(row["rules"])
    return RunSpec(
        row["behavior_id"], row["entity_id"], row["arguments"], rules, (), row["revision"]
    )


@lru_cache(maxsize=4096)
def _rules_from(text: str) -> SchedulingRules:
    try:
        rules = msgspec.json.decode(text, type=SchedulingRules)
        # A run of no schedule has no timing.
        if rules.cron or rules.every or rules.at or rules.after:
            check_timing(rules)
    except (msgspec.DecodeError, Invalid) as error:
        fault = f"its stored timing cannot be used ({error}): replace or delete the schedule"
        return SchedulingRules(retry_policy=RetryPolicy(max_retries=0), fault=fault)
    return rules


AGENDA = Table(
    Agenda,
    schedule_id="text",
    anchor="timestamptz",
    future_id=("uuid", lambda a: a.future and a.future.execution_id),
    future_due_time=("timestamptz", lambda a: a.future and a.future.due_time),
    future_planned_time=("timestamptz", lambda a: a.future and a.future.planned_time),
    future_detail=("text", lambda a: a.future and a.future.detail),
    future_wait_cause=("text", lambda a: a.future and a.future.wait_cause),
    spent="text",
    overdue_until="timestamptz",
    state="text",
    deactivated_by="text",
    run_count="bigint",
    retry_counter="integer",
    retries_spent="boolean",
    error_cause="text",
    last_error="text",
    last_execution_id="uuid",
    last_execution_time="timestamptz",
    last_execution_status="text",
    last_success_time="timestamptz",
    finish_time="timestamptz",
    self_delete_time="timestamptz",
    wake_time="timestamptz",
    wait_cause="text",
    wait_since="timestamptz",
    wait_lock="text",
    wait_hold="text",
    wait_behavior_id=("text", lambda a: a.wait_cause and (a.wait_hold or a.spec.behavior_id)),
    wait_entity_id=("text", lambda a: a.wait_cause and a.spec.entity_id),
    most_open=("integer", lambda a: None if a.first_unloaded else len(a.open)),
)


def newest_agenda(schedule_id: str) -> str:
    """The end of a query for one agenda, by an expression for its id.

    While a snapshot is held, the index keeps every version of the row, and this reads the newest.
    """
    return f"""FROM agendas WHERE schedule_id = {schedule_id}
        ORDER BY last_execution_time DESC NULLS LAST LIMIT 1"""


def agenda_from(row: Row, spec: RunSpec, open_rows: Iterable[Row]) -> Agenda:
    future = row["future_id"] and Execution(
        row["future_id"],
        row["schedule_id"],
        spec.behavior_id,
        spec.entity_id,
        row["future_due_time"],
        row["future_planned_time"],
        row["future_detail"],
        row["future_wait_cause"] and WaitCause(row["future_wait_cause"]),
    )
    return AGENDA.read(row, spec=spec, future=future, open=OPEN.read_all(open_rows))


_EXECUTION: dict[str, Any] = {
    "execution_id": "uuid",
    "schedule_id": "text",
    "behavior_id": "text",
    "entity_id": "text",
    "due_time": "timestamptz",
    "planned_time": "timestamptz",
    "detail": "text",
    "state": "text",
    "origin": "text",
    "trigger": "text",
    "started_by": "text",
    "attempts": "text",
    "arguments": "text",
    "parent_execution_id": "uuid",
}
OPEN = Table(
    Execution,
    **_EXECUTION,
    wait_cause="text",
    parent_result="text",
    disowned="text",
    lock="text",
    lease_end="timestamptz",
    deadline="timestamptz",
    alive_time="timestamptz",
    attempt=("integer", lambda execution: len(execution.attempts)),
)
ENDED = Table(
    Execution,
    **_EXECUTION,
    reason="text",
    covers_until="timestamptz",
    due_count="bigint",
    result="text",
    end_time="timestamptz",
    lateness="interval",
)

ACTIVE = "state IN ('ACTIVE', 'RETRY')"

CANCELLED_AHEAD = "(state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time)"
"""An ended future whose time never came. Two indexes repeat this condition."""

BRIEF = """execution_id::text, schedule_id, behavior_id, entity_id, due_time, planned_time, detail,
    state, origin, started_by, '[]' AS attempts, reason, covers_until, due_count, end_time"""
"""The columns of an ended execution that leave out its attempts and its result."""

CALLED_OFF = """(end_time < due_time AND attempts = '[]'
    AND reason IN ('RESCHEDULED', 'DEACTIVATED', 'DELETED'))"""
"""An ended future that an edit cancelled ahead of its time. It accounts for no due time."""
