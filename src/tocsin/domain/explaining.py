"""Answers "why did it not run then?" in words, also where no execution exists."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.agenda import STOPPED_STATES, Agenda, ScheduleState
from tocsin.domain.execution import Execution, ExecutionState, Reason
from tocsin.domain.limits import TICK
from tocsin.domain.schedule import Schedule, describe, format_time
from tocsin.domain.spans import format_span

SECOND = timedelta(seconds=1)
_MOST_TOLD = 3


class Transition(Struct, frozen=True):
    """A schedule was created, deactivated, reactivated or deleted."""

    time: datetime
    state: ScheduleState
    principal: str


class Evidence(Struct, frozen=True):
    """What is on record around the second in question."""

    executions: list[Execution]
    """The last few that were due up to the end of that second."""
    next_ended: datetime | None
    """The first due time after it whose execution has ended."""
    transition: Transition | None
    """The last one up to the end of that second."""
    create_time: datetime
    history_start: datetime
    """Executions that ended before this may have been removed."""


class Explanation(Struct, frozen=True):
    time: datetime
    text: str
    execution: Execution | None = None
    previous: Execution | None = None
    revision: int = 0
    """Of the definition that it goes by."""

    @property
    def lies_upstream(self) -> bool:
        """If the schedule has a parent, what that did is the rest of the answer."""
        return self.execution is None or self.execution.reason is Reason.UPSTREAM


def explain(agenda: Agenda, time: datetime, evidence: Evidence, now: datetime) -> Explanation:
    """`time` is a whole second."""
    future, due = agenda.future, _due_by(agenda, time)
    if future and due and due >= time and due > future.due_time:
        if due > now:
            return Explanation(time, f"That time has not come yet. {_outlook(agenda, due)}")
        first = format_time(future.due_time, agenda.spec.rules)
        text = f"It was due then, but nothing has started since {first}: {_holdup(future)}."
        return Explanation(time, text, execution=future)
    if covering := [e for e in evidence.executions if _last_due(e) >= time]:
        execution, *others = sorted(
            covering, key=lambda e: (_called_off(e), e.manual, now - e.planned_time)
        )
        told = [execution, *(other for other in others if other.manual)][:_MOST_TOLD]
        text = " ".join(_what_happened(agenda, e, now) for e in told)
        return Explanation(time, text, execution=execution)
    if under_way := [e for e in evidence.executions if _was_under_way(e, time, now)]:
        execution = max(under_way, key=lambda e: (e.manual, e.planned_time))
        first = format_time(execution.due_time, agenda.spec.rules)
        text = f"That time falls in the run that {'is' if execution.due_time > now else 'was'} "
        text += f"due at {first}. {_what_happened(agenda, execution, now)}"
        return Explanation(time, text, execution=execution)
    if future and due and due > max(now, future.due_time) and time <= agenda.timetable.planned(due):
        return Explanation(time, f"That time has not come yet. {_outlook(agenda, due)}")
    latest = _latest(evidence.executions)
    return Explanation(time, _why_nothing(agenda, time, evidence, now), previous=latest)


def explain_by_earlier(
    agenda: Agenda, earlier: Schedule, time: datetime, evidence: Evidence, now: datetime
) -> Explanation:
    """For a time at which the schedule had another definition, and that its future has passed."""
    spec, evidence = earlier.spec, replace(evidence, create_time=earlier.create_time)
    answer = explain(replace(agenda, spec=spec), time, evidence, now)
    edited = replace(spec, revision=agenda.spec.revision) != agenda.spec
    if not edited or earlier.update_time >= time + SECOND:
        return answer
    timing = describe(spec.rules)
    then = "" if timing == describe(agenda.spec.rules) else f", whose timing was: {timing}"
    return replace(answer, text=f"{answer.text} That was under revision {spec.revision}{then}.")


def latest_due_time(
    agenda: Agenda, executions: list[Execution], transition: Transition | None, now: datetime
) -> datetime:
    """The time that someone who gives none is asking about. A manual run counts if it failed.

    `transition` is the last one before the timetable's latest due time. The timetable counts only
    where nothing is recorded, since it also reaches back to before it was edited.
    """
    due, latest = agenda.timetable.at_or_before(now), _latest(executions)
    times = [_last_due(latest)] if latest else []
    times += [e.due_time for e in executions if e.state is ExecutionState.FAILED]
    overdue = agenda.future and agenda.future.due_time <= now
    if due and (overdue or (transition and transition.state in STOPPED_STATES)):
        times.append(due)
    return max(times, default=now)


def _was_under_way(execution: Execution, time: datetime, now: datetime) -> bool:
    """From its due time through its jitter and attempts. A rerun begins when it is asked for."""
    attempts, last = execution.attempts, execution.planned_time
    first = attempts[0].planned_time if attempts else execution.planned_time
    if attempts and execution.state is not ExecutionState.RETRYING:
        last = attempts[-1].end_time or now
    begun = not execution.manual or first < time + SECOND
    return begun and time <= last and not _called_off(execution)


def _due_by(agenda: Agenda, time: datetime) -> datetime | None:
    return agenda.timetable.at_or_before(time + SECOND - TICK)


def _latest(executions: list[Execution]) -> Execution | None:
    scheduled = (e for e in executions if not e.manual and not _called_off(e))
    return max(scheduled, key=_last_due, default=None)


def _last_due(execution: Execution) -> datetime:
    return execution.covers_until or execution.due_time


def _called_off(execution: Execution) -> bool:
    """A future that was cancelled ahead of its time may since have been planned again."""
    end_time = execution.end_time
    return end_time is not None and end_time < execution.due_time and not execution.attempts


def _outlook(agenda: Agenda, due: datetime) -> str:
    timetable, future = agenda.timetable, agenda.future
    planned = future.planned_time if future and future.due_time == due else timetable.planned(due)
    start_time, moved_due = timetable.start_time(due, planned), timetable.moved_due(due, planned)
    if start_time is None:
        return f"It will be skipped: {timetable.why_excluded(moved_due, planned)}."
    if timetable.moved_due(due, start_time) > due:
        excluded = timetable.is_excluded(due)
        why = timetable.why_excluded(due) if excluded else "its run fell on an excluded date"
        return f"It moves to {format_time(start_time, agenda.spec.rules)}: {why}."
    limit = ", unless it has had its max_runs" if agenda.spec.rules.max_runs else ""
    return f"It is due then{limit}."


def _meets_excluded_date(agenda: Agenda, execution: Execution) -> bool:
    timetable, due, planned = agenda.timetable, execution.due_time, execution.planned_time
    moved = timetable.moved_due(due, planned) > due
    return not execution.manual and (moved or timetable.start_time(due, planned) != planned)


def _holdup(execution: Execution) -> str:
    return execution.detail if execution.wait_cause else "no replica has got to it yet"


def _what_happened(agenda: Agenda, execution: Execution, now: datetime) -> str:
    rules, attempts = agenda.spec.rules, len(execution.attempts)
    subject = f"A manual run by {execution.started_by}" if execution.manual else "It"
    if execution.covers_until:
        first, last = (format_time(t, rules) for t in (execution.due_time, execution.covers_until))
        subject = f"Every due time from {first} to {last}"
    because = f" ({execution.reason}): {execution.detail.rstrip('.')}"
    planned = format_time(execution.planned_time, rules)
    match execution.state:
        case ExecutionState.CREATED if execution.planned_time <= now:
            return f"{subject} is overdue: {_holdup(execution)}."
        case ExecutionState.CREATED if _meets_excluded_date(agenda, execution):
            return _outlook(agenda, execution.due_time)
        case ExecutionState.CREATED:
            return f"{subject} has not started: it is planned for {planned}."
        case ExecutionState.RUNNING:
            since = format_time(execution.attempts[-1].start_time, rules)
            return f"{subject} is running: attempt {attempts} started at {since}."
        case ExecutionState.RETRYING:
            error = execution.attempts[-1].error
            retry = f"is planned for {planned}"
            if execution.wait_cause:
                retry = f"is overdue: {_holdup(execution)}"
            return f"Attempt {attempts} failed: {error.rstrip('.')}. A retry {retry}."
        case ExecutionState.SUCCEEDED:
            start = execution.attempts[0].start_time
            late = timedelta(seconds=(execution.lateness or timedelta(0)) // SECOND)
            due, first_planned = execution.due_time, execution.attempts[0].planned_time
            moved = not execution.manual and agenda.timetable.moved_due(due, first_planned) > due
            return (
                f"{subject}{' was moved off an excluded date,' if moved else ''}"
                f" started at {format_time(start, rules)}"
                f"{f', {format_span(late)} late,' if late else ''} and succeeded"
                f"{f' on attempt {attempts}' if attempts > 1 else ''}."
            )
        case ExecutionState.FAILED:
            tried = f" after {attempts} attempts" if attempts > 1 else ""
            return f"{subject} failed{tried}{because}."
        case ExecutionState.SKIPPED | ExecutionState.CANCELLED:
            return f"{subject} was {execution.state.lower()}{because}."


def _why_nothing(agenda: Agenda, time: datetime, evidence: Evidence, now: datetime) -> str:
    rules, transition, latest = agenda.spec.rules, evidence.transition, _latest(evidence.executions)
    was = "is" if time > now else "was"
    if transition is None and time + SECOND <= evidence.create_time:
        created = format_time(evidence.create_time, rules)
        return f"The schedule was not yet created: it dates from {created}."
    if transition and transition.state in STOPPED_STATES:
        return (
            f"The schedule {was} {transition.state.lower()}: {transition.principal} did that "
            f"at {format_time(transition.time, rules)}."
        )
    if transition is None or (
        time < evidence.history_start and (latest is None or latest.due_time < transition.time)
    ):
        return "No record is left of that time: it is older than the history that is kept."
    if rules.after:
        cause = _bound_passed(agenda, time, None) or f"it runs each time that {rules.after}"
        return f"It has no run that {was} due at {format_time(time, rules)}: {cause}."
    before, after = _neighbours(agenda, time, evidence)
    cause = _bound_passed(agenda, time, after)
    nearest = [format_time(due, rules) for due in (before, after) if due]
    if before and after:
        hint = f"The nearest due times are {' and '.join(nearest)}."
    elif nearest:
        hint = f"The {'last' if before else 'next'} due time is {nearest[0]}."
    else:
        hint = "It has no due time."
    return f"It {was} not due at {format_time(time, rules)}{cause and f': {cause}'}. {hint}"


def _neighbours(
    agenda: Agenda, time: datetime, evidence: Evidence
) -> tuple[datetime | None, datetime | None]:
    """The due times on either side: from the records up to the future, then from the timetable."""
    if agenda.future and agenda.future.due_time < time:
        return _due_by(agenda, time), agenda.timetable.after(time)
    later = [e.due_time for e in (*agenda.open, agenda.future) if e and not e.manual]
    if evidence.next_ended:
        later.append(evidence.next_ended)
    latest = _latest(evidence.executions)
    following = min((due for due in later if due > time), default=None)
    return _last_due(latest) if latest else None, following


def _bound_passed(agenda: Agenda, time: datetime, next_due: datetime | None) -> str:
    rules = agenda.spec.rules
    if rules.start_time and time < rules.start_time:
        return f"its start_time is {format_time(rules.start_time, rules)}"
    if rules.end_time and time > rules.end_time:
        return f"its end_time is {format_time(rules.end_time, rules)}"
    if next_due is None and rules.out_of_runs(agenda.run_count):
        return f"it has had its max_runs of {rules.max_runs:,}"
    return ""
