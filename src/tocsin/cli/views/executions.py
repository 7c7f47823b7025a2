"""Executions and their events, for people."""

from datetime import datetime
from textwrap import indent

from google.protobuf.struct_pb2 import Struct

from tocsin.cli.table import Row
from tocsin.cli.terminal import Part, facts, paragraph, say
from tocsin.domain.limits import gist
from tocsin.domain.spans import roughly
from tocsin.structs import from_struct, to_struct
from tocsin.v1 import execution_pb2
from tocsin.v1.execution_pb2 import Attempt, Event, Execution, ExecutionState, Reason
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL
from tocsin.wording.enums import phrase, word
from tocsin.wording.logs import format_progress
from tocsin.wording.times import Zone, between, stamp, utc, when
from tocsin.wording.values import format_struct

_STYLES = {
    execution_pb2.EXECUTION_STATE_CREATED: "dim",
    execution_pb2.EXECUTION_STATE_RUNNING: "cyan",
    execution_pb2.EXECUTION_STATE_RETRYING: "yellow",
    execution_pb2.EXECUTION_STATE_SUCCEEDED: "green",
    execution_pb2.EXECUTION_STATE_FAILED: "bold red",
    execution_pb2.EXECUTION_STATE_SKIPPED: "magenta",
    execution_pb2.EXECUTION_STATE_CANCELLED: "dim",
}


def state_of(state: ExecutionState.ValueType) -> tuple[str, str]:
    return word(ExecutionState, state), _STYLES.get(state, "")


def verdict(execution: Execution) -> tuple[str, str]:
    """`skipped (outdated)`"""
    state, style = state_of(execution.state)
    if execution.reason == execution_pb2.REASON_RETRIES_EXHAUSTED and len(execution.attempts) == 1:
        return state, style  # It had no retries to exhaust.
    reason = phrase(Reason, execution.reason)
    return f"{state} ({reason})" if reason else state, style


def owner(execution: Execution | Event) -> str:
    if isinstance(execution, Execution) and execution.alert_id:
        return f"{execution.behavior_id} (alert {execution.alert_id})"
    return execution.schedule_id or f"{execution.behavior_id} (invoked)"


def summary_of(execution: Execution) -> str:
    """What it says, if it is a notification."""
    return str(from_struct(execution.arguments)["summary"]) if execution.alert_id else ""


def due(execution: Execution, zone: Zone) -> str:
    if execution.HasField("covers_until"):
        return between(execution.due_time, execution.covers_until, zone)
    return when(execution.due_time, zone)


def _took(execution: Execution) -> str:
    ended = [attempt for attempt in execution.attempts if attempt.HasField("end_time")]
    return roughly(utc(ended[-1].end_time) - utc(ended[-1].start_time)) if ended else ""


def execution_row(execution: Execution, zone: Zone, *, named: bool) -> Row:
    cells = [*([owner(execution)] if named else []), *outcome_row(execution, zone).cells]
    remarks = [
        "manual" if execution.trigger == TRIGGER_MANUAL and execution.schedule_id else "",
        f"{len(execution.attempts)} attempts" if len(execution.attempts) > 1 else "",
        _covering(execution, zone),
        gist(execution.detail),
    ]
    return Row([*cells, (execution.execution_id, "dim")], "; ".join(filter(None, remarks)), "")


def outcome_row(execution: Execution, zone: Zone) -> Row:
    cells = (stamp(execution.due_time, zone), state_of(execution.state), _took(execution))
    return Row(cells, gist(execution.detail), "")


def show_execution(execution: Execution, zone: Zone = None) -> None:
    say((owner(execution), "bold"), "  ", verdict(execution))
    story = run_facts(execution, zone, told=execution.detail)
    facts([("Why", execution.detail), ("Due", due(execution, zone)), *story])


def run_facts(execution: Execution, zone: Zone, told: str) -> list[tuple[str, Part]]:
    """An error that is in what was `told` already, or that the attempt before had, is left out."""
    attempts: list[tuple[str, Part]] = []
    for attempt in execution.attempts:
        attempts.append((f"Attempt {attempt.number}", _attempt(attempt, zone, told)))
        told = attempt.error
    planned = execution.HasField("next_attempt_time") and execution.attempts
    return [
        *attempts,
        ("Progress", format_progress(execution)),
        ("Next attempt", when(execution.next_attempt_time, zone) if planned else ""),
        ("Message", summary_of(execution)),
        ("Result", _result(execution.result)),
        ("Behavior", execution.behavior_id),
        ("Entity", execution.entity_id),
        ("Revision", ", ".join(dict.fromkeys(str(a.revision or "") for a in execution.attempts))),
        ("Started by", execution.started_by),
        ("Follows", execution.parent_execution_id),
        ("Execution", execution.execution_id),
    ]


def show_event(event: Event, time_format: str = "%H:%M:%S") -> None:
    def clock(moment: datetime) -> str:
        same_day = moment.astimezone().date() == utc(event.time).astimezone().date()
        return f"{moment.astimezone():{'%H:%M:%S' if same_day else '%Y-%m-%d %H:%M:%S'}}"

    state, style = state_of(event.state)
    until = f" to {clock(utc(event.covers_until))}" if event.HasField("covers_until") else ""
    attempt = f", attempt {event.attempt}" if event.attempt > 1 else ""
    detail = f": {gist(event.detail)}" if event.detail else ""
    result = f": {format_struct(event.result)}" if event.result else ""
    paragraph(
        f"{owner(event)}  due {clock(utc(event.due_time))}{until}{attempt}{detail}{result}",
        "dim" if style == "dim" else "",
        lead=[(f"{utc(event.time).astimezone():{time_format}}  ", "dim"), (f"{state:<11}", style)],
    )


def _result(result: Struct) -> str:
    """Text of several lines, such as a command's output, cannot be read as JSON."""
    values = from_struct(result)
    texts = {key: text for key, text in values.items() if isinstance(text, str) and "\n" in text}
    others = {key: value for key, value in values.items() if key not in texts}
    blocks = [f"{key}:\n{indent(text.rstrip(), '  ')}" for key, text in sorted(texts.items())]
    return "\n".join(filter(None, [format_struct(to_struct(others)), *blocks]))


def _covering(execution: Execution, zone: Zone) -> str:
    if not execution.HasField("covers_until"):
        return ""
    return f"with every due time up to {stamp(execution.covers_until, zone)}"


def _attempt(attempt: Attempt, zone: Zone, told: str) -> Part:
    started = stamp(attempt.start_time, zone)
    if attempt.worker_id:
        started += f" on {attempt.worker_id}"
    if not attempt.HasField("end_time"):
        return f"{started}, still running"
    length = roughly(utc(attempt.end_time) - utc(attempt.start_time))
    if attempt.error:
        cause = ", as above" if attempt.error in told else f":\n{attempt.error}"
        return f"{started}, failed after {length}{cause}"
    return f"{started}, took {length}"
