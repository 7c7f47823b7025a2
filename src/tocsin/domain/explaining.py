"""Answers "why did it not run then?" in words, also where no execution exists."""

from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain.agenda import STOPPED_STATES, Agenda, ScheduleState
from tocsin.domain.execution import Execution, ExecutionState
from tocsin.domain.schedule import Rules, format_time
from tocsin.domain.spans import format_span
from tocsin.domain.timetable import TICK

SECOND = timedelta(seconds=1)


class Transition(Struct, frozen=True):
    """A schedule was created, deactivated, reactivated or deleted."""

    time: datetime
    state: ScheduleState
    principal: str


class Evidence(Struct, frozen=True):
    """What is on record around the second in question."""

    executions: list[Execution]
    """The last few that were due up to the end of that second."""
    transition: Transition | None
    """The last one up to the end of that second."""
    history_start: datetime
    """Executions that ended before this may have been removed."""


class Explanation(Struct, frozen=True):
    time: datetime
    text: str
    execution: Execution | None = None
    previous: Execution | None = None


def explain(agenda: Agenda, time: datetime, evidence: Evidence, now: datetime) -> Explanation:
    """`time` is a whole second."""
    rules = agenda.job.rules
    if covering := [e for e in evidence.executions if _last_due(e) >= time]:
        execution, *others = sorted(covering, key=lambda e: (_called_off(e), e.manual))
        told = [execution, *(other for other in others if other.manual)]
        text = " ".join(_what_happened(e, rules, now) for e in told[:3])
        return Explanation(time, text, execution=execution)
    due = agenda.timetable.at_or_before(time + SECOND - TICK)
    future = agenda.future
    if future and due and due >= time and due > future.due_time:
        if due > now:
            excluded = agenda.timetable.excluded_until(due)
            then = ", but the date is excluded, so it will be skipped" if excluded else ""
            return Explanation(time, f"That time has not come yet. It is due then{then}.")
        text = f"It was due then, behind the run due at {format_time(future.due_time, rules)}."
        return Explanation(time, f"{text} {_what_happened(future, rules, now)}", execution=future)
    latest = _latest(evidence.executions)
    return Explanation(time, _why_nothing(agenda, time, evidence, now), previous=latest)


def latest_due_time(
    agenda: Agenda, created: datetime, executions: list[Execution], now: datetime
) -> datetime:
    """The time that someone who gives none is asking about."""
    due, latest = agenda.timetable.at_or_before(now), _latest(executions)
    times = [_last_due(latest)] if latest else []
    if due and due >= created and agenda.state is not ScheduleState.FINISHED:
        times.append(due)
    return max(times, default=now)


def _latest(executions: list[Execution]) -> Execution | None:
    scheduled = (e for e in executions if not e.manual and not _called_off(e))
    return max(scheduled, key=_last_due, default=None)


def _last_due(execution: Execution) -> datetime:
    return execution.covers_until or execution.due_time


def _called_off(execution: Execution) -> bool:
    """A future that was cancelled ahead of its time may since have been planned again."""
    return execution.end_time is not None and execution.end_time < execution.due_time


def _what_happened(execution: Execution, rules: Rules, now: datetime) -> str:
    because = f": {execution.detail}" if execution.detail else ""
    if execution.covers_until:
        because += (
            f". So was every due time from {format_time(execution.due_time, rules)} "
            f"to {format_time(execution.covers_until, rules)}"
        )
    subject = f"A manual run by {execution.started_by}" if execution.manual else "It"
    planned = format_time(execution.planned_time, rules)
    attempts = len(execution.attempts)
    match execution.state:
        case ExecutionState.CREATED if execution.planned_time > now:
            return f"{subject} has not started: it is planned for {planned}."
        case ExecutionState.CREATED:
            return f"{subject} is overdue, and is {execution.detail or 'waiting for a replica'}."
        case ExecutionState.RUNNING:
            since = format_time(execution.attempts[-1].start_time, rules)
            return f"{subject} is running: attempt {attempts} started at {since}."
        case ExecutionState.RETRYING:
            return f"Attempt {attempts} failed, and a retry is planned for {planned}{because}."
        case ExecutionState.SUCCEEDED:
            start = execution.attempts[0].start_time
            late = timedelta(seconds=(execution.lateness or timedelta(0)) // SECOND)
            return (
                f"{subject} ran at {format_time(start, rules)}"
                f"{f', {format_span(late)} late,' if late else ''} and succeeded"
                f"{f' on attempt {attempts}' if attempts > 1 else ''}."
            )
        case ExecutionState.FAILED:
            tried = f" after {attempts} attempts" if attempts > 1 else ""
            return f"{subject} failed{tried} ({execution.reason}){because}."
        case ExecutionState.SKIPPED | ExecutionState.CANCELLED:
            return f"{subject} was {execution.state.lower()} ({execution.reason}){because}."


def _why_nothing(agenda: Agenda, time: datetime, evidence: Evidence, now: datetime) -> str:
    rules, transition, latest = agenda.job.rules, evidence.transition, _latest(evidence.executions)
    was = "is" if time > now else "was"
    if transition is None:
        return "The schedule was not yet created."
    if transition.state in STOPPED_STATES:
        return (
            f"The schedule {was} {transition.state.lower()}: {transition.principal} did that "
            f"at {format_time(transition.time, rules)}."
        )
    if time < evidence.history_start and (latest is None or latest.due_time < transition.time):
        return "No record is left of that time: it is older than the history that is kept."
    if rules.start_time and time < rules.start_time:
        why = f"its start_time is {format_time(rules.start_time, rules)}"
    elif rules.end_time and time > rules.end_time:
        why = f"its end_time is {format_time(rules.end_time, rules)}"
    elif latest is None:
        why = "nothing had been due yet"
    else:
        why = f"the due time before that was {format_time(_last_due(latest), rules)}"
    finished = " The schedule has finished." if agenda.state is ScheduleState.FINISHED else ""
    return f"It {was} not due at {format_time(time, rules)}: {why}.{finished}"
