"""How late an attempt may start: `max_delay` after its planned time, and inside its window."""

from datetime import datetime

from tocsin.domain.agenda import Agenda, RunSettings
from tocsin.domain.execution import Execution, Reason
from tocsin.domain.limits import LAST_TIME
from tocsin.domain.spans import format_span


def window_end(execution: Execution, agenda: Agenda) -> datetime:
    """No attempt of the execution starts after this. A manual run has no window."""
    start_within = agenda.spec.rules.start_within
    if start_within is None or execution.manual:
        return LAST_TIME
    first_planned = (execution.attempts[0] if execution.attempts else execution).planned_time
    return agenda.timetable.moved_due(execution.due_time, first_planned) + start_within


def stale_after(execution: Execution, agenda: Agenda, settings: RunSettings) -> datetime:
    """The last moment at which its next attempt may start."""
    rules = agenda.spec.rules
    outdated = execution.planned_time + settings.patience(rules, execution)
    return min(outdated, window_end(execution, agenda)) if rules.start_within else outdated


def why_stale(
    execution: Execution, agenda: Agenda, settings: RunSettings, cause: str
) -> tuple[Reason, str]:
    """Names the limit that it passed first. `cause` is what kept it waiting."""
    rules, what = agenda.spec.rules, "its retry" if execution.attempts else "it"
    closes_first = stale_after(execution, agenda, settings) == window_end(execution, agenda)
    if rules.start_within and closes_first:
        limit = f"start_within ({format_span(rules.start_within)})"
        return Reason.WINDOW_CLOSED, f"{what} could not start inside its window, {limit}: {cause}"
    limit = f"max_delay ({format_span(settings.patience(rules, execution))})"
    return Reason.OUTDATED, f"{what} could not start within {limit}: {cause}"


def delay_cause(execution: Execution) -> str:
    return (
        execution.detail if execution.wait_cause else "Tocsin or its database was down, or behind"
    )
