"""Metrics, and the log lines of runs that went wrong. No metric has a label per schedule."""

from collections import Counter as Tally
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

import structlog
from prometheus_client import Counter, Gauge, Histogram

from tocsin.domain.agenda import Decision, ScheduleState
from tocsin.domain.execution import OPEN_STATES, Execution, ExecutionState, Reason

log = structlog.get_logger()

LATENESS = Histogram(
    "tocsin_start_lateness_seconds",
    "From the planned time of a scheduled attempt to its commit.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1000),
)
EXECUTIONS = Counter(
    "tocsin_executions",
    "Executions that ended, each due time of a span as one.",
    ["state", "reason"],
)
ATTEMPTS = Counter("tocsin_attempts", "Attempts that ended.", ["outcome"])
IN_FLIGHT = Gauge("tocsin_attempts_in_flight", "Attempts whose lease this replica holds.")
WATCHERS = Gauge("tocsin_watchers", "Open watch and wait calls on this replica.")
DATABASE_UP = Gauge("tocsin_database_up", "Whether this replica can write to the database.")
READY = Gauge("tocsin_ready", "Whether this replica can start runs.")
PROBLEM = Gauge("tocsin_problem", "Whether this replica has a problem.", ["cause"])
REACHABLE = Gauge(
    "tocsin_executor_reachable", "Whether this replica can reach an executor.", ["behavior_id"]
)
OLDEST_WAITING = Gauge("tocsin_oldest_waiting_seconds", "The age of the oldest overdue run.")
WAITING = Gauge("tocsin_waiting_schedules", "Schedules with a run that waits.", ["cause"])
FAILING = Gauge("tocsin_failing_schedules", "Schedules that are failing and need attention.")
UNDELIVERED = Gauge("tocsin_undelivered_alerts", "Alerts whose notifications do not arrive.")
HELD = Gauge("tocsin_dispatch_held", "Whether a hold on all schedules is in force.")
HOLDS = Gauge("tocsin_holds", "Holds in force.")
CLOCK_STEPS = Counter("tocsin_clock_steps", "Steps of the database's clock.", ["direction"])

# A series that first appears at 1 shows no increase, so those that alerts use start at 0.
for _state, _reasons in {
    ExecutionState.SUCCEEDED: [""],
    ExecutionState.SKIPPED: ["OUTDATED", "SUPERSEDED", "OVERLAP", "EXCLUDED", "WINDOW_CLOSED"],
    ExecutionState.FAILED: [
        "OUTDATED",
        "WINDOW_CLOSED",
        "PERMANENT_FAILURE",
        "RETRIES_EXHAUSTED",
        "GAVE_WAY",
        "OUTCOME_UNKNOWN",
    ],
}.items():
    for _reason in _reasons:
        EXECUTIONS.labels(_state.lower(), _reason.lower())
for _direction in ("forward", "back"):
    CLOCK_STEPS.labels(_direction)
_SUCCEEDED, _FAILED = ATTEMPTS.labels("succeeded"), ATTEMPTS.labels("failed")


def tally(decisions: Sequence[Decision]) -> Callable[[], None]:
    """Call the result once they are committed. It keeps only those that it must log."""
    ended: Tally[tuple[ExecutionState, Reason | None]] = Tally()
    to_log = []
    for decision in decisions:
        for execution in decision.changes:
            if execution.state not in OPEN_STATES:
                ended[execution.state, execution.reason] += execution.due_count
            if execution.detail:
                to_log.append((execution, decision))

    def note() -> None:
        for execution, decision in to_log:
            _log(execution, decision)
        for (state, reason), count in ended.items():
            EXECUTIONS.labels(state.lower(), (reason or "").lower()).inc(count)
        _SUCCEEDED.inc(ended[ExecutionState.SUCCEEDED, None])

    return note


def note_sent(executions: Iterable[Execution], time: datetime) -> None:
    for execution in executions:
        if not execution.manual:
            LATENESS.observe(max(0, (time - execution.planned_time).total_seconds()))


def _log(execution: Execution, decision: Decision) -> None:
    before = decision.before.find(execution.execution_id)
    failed = execution.state in (ExecutionState.RETRYING, ExecutionState.FAILED)
    if execution.reason is Reason.OUTDATED:
        event = "outdated"
    elif failed and before and before.running and not execution.wait_cause:
        event = "attempt failed"
        _FAILED.inc()
    elif execution.wait_cause:
        event = "attempt not sent"
    elif failed or execution.state is ExecutionState.SKIPPED:
        event = execution.state.lower()
    else:
        return
    fields = {
        "schedule_id": execution.shown_schedule_id,
        "alert_id": execution.alert_id,
        "execution_id": execution.execution_id,
        "due_time": execution.due_time,
        "covers_until": execution.covers_until,
        "due_count": execution.covers_until and execution.due_count,
        "state": execution.state.value,
        "reason": execution.reason and execution.reason.value,
        "detail": execution.detail,
    }
    log.warning(event, **{name: value for name, value in fields.items() if value})
    if decision.after.state is ScheduleState.DEACTIVATED is not decision.before.state:
        log.warning("schedule deactivated itself", schedule_id=execution.schedule_id)
