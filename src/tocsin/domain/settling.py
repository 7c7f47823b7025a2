"""What the outcome of an attempt means for its execution and its schedule."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import Agenda, Decision, ErrorCause, RunSettings, ScheduleState
from tocsin.domain.deadlines import stale_after, why_stale, window_end
from tocsin.domain.draft import Draft
from tocsin.domain.execution import Execution, ExecutionState, Reason
from tocsin.domain.gate import WaitCause
from tocsin.domain.limits import TICK, cut_error
from tocsin.domain.outcome import Failed, Outcome, Report, Success, Unsent
from tocsin.domain.retry import AfterRetries, Streak, after_failure
from tocsin.domain.schedule import Overlap
from tocsin.domain.spans import format_span

_WHY_NO_RETRY = {
    Reason.OUTCOME_UNKNOWN: (
        "the work may be done or still going on, and the behavior is not idempotent"
    ),
    Reason.PERMANENT_FAILURE: "the executor said that a retry is pointless",
    Reason.RETRIES_EXHAUSTED: "no retry was left",
    Reason.GAVE_WAY: "the next due time comes sooner than a retry would",
    Reason.DEACTIVATED: "its schedule was deactivated, so there was no retry",
    Reason.DELETED: "its schedule was deleted, so there was no retry",
}


def settle(
    agenda: Agenda, reports: Iterable[Report], settings: RunSettings, now: datetime
) -> Decision:
    """A report on any attempt but the running one is late, and changes nothing."""
    draft = Draft(agenda, now)
    for report in reports:
        execution = draft.open.get(report.attempt.execution_id)
        if not execution or not execution.running or execution.latest_attempt != report.attempt:
            continue
        outcome, attempt = report.outcome, execution.attempts[-1]
        earlier = execution.attempts[:-1]
        end_time = max(attempt.start_time, min(report.time, now))
        if isinstance(outcome, Unsent):
            if report.start_time in (None, attempt.start_time):
                _take_back(draft, replace(execution, attempts=earlier), outcome, settings)
            continue
        if draft.agenda.future and draft.agenda.future.wait_cause is WaitCause.UNCONFIRMED_RUN:
            _resolve_doubt(draft, draft.agenda.future, end_time)
        if isinstance(outcome, Success):
            attempts = (*earlier, replace(attempt, end_time=end_time))
            _succeed(draft, replace(execution, attempts=attempts, result=outcome.result), outcome)
        else:
            failure = replace(outcome, message=cut_error(outcome.message) or "no reason was given")
            failed = replace(
                attempt, end_time=end_time, error=failure.message, outcome_unknown=failure.unknown
            )
            attempts = (*earlier, failed)
            _fail(draft, replace(execution, attempts=attempts), failure, settings, end_time)
    return draft.decision()


def lapse_report(execution: Execution, lease_end: datetime) -> Report:
    """An attempt whose lease has lapsed has failed, as of the lapse."""
    if execution.deadline == lease_end:
        failure = timed_out(lease_end - execution.attempts[-1].start_time)
    else:
        cause = "its lease lapsed: the replica or the executor that held it went silent"
        failure = Failed(cause, unknown=True)
    return Report(execution.schedule_id, execution.latest_attempt, failure, lease_end)


def detached_report(execution: Execution, outcome: Outcome, end_time: datetime) -> Report:
    """Work that ended inside its timeout counts, however late the report of it is."""
    if execution.deadline and execution.deadline < end_time:
        return lapse_report(execution, execution.deadline)
    return Report(execution.schedule_id, execution.latest_attempt, outcome, end_time)


def timed_out(timeout: timedelta) -> Failed:
    return Failed(f"timeout: the attempt was not done after {format_span(timeout)}", unknown=True)


def unsafe_to_repeat(execution: Execution, agenda: Agenda, settings: RunSettings) -> bool:
    if not execution.attempts or not execution.attempts[-1].outcome_unknown:
        return False
    if execution.policy.repeatable:
        return False
    # The settings are those of the schedule's behavior, which an edit may have changed since.
    return not (settings.idempotent and execution.behavior_id == agenda.spec.behavior_id)


def refuse_repeat(draft: Draft, execution: Execution) -> None:
    """Ends a run whose retry was planned by an older replica, or for a behavior since changed."""
    reason = Reason.OUTCOME_UNKNOWN
    draft.give_up(execution, reason, f"{execution.attempts[-1].error} ({_WHY_NO_RETRY[reason]})")


def skip_overlapped(draft: Draft, future: Execution, alive_time: datetime) -> None:
    """Skips the due times that came while an attempt is known to have been running."""
    last = draft.agenda.timetable.latest_planned_by(alive_time)
    draft.skip(future, last, Reason.OVERLAP, "the run before it was still running")


def _resolve_doubt(draft: Draft, future: Execution, end_time: datetime) -> None:
    if future.planned_time < end_time and draft.agenda.spec.rules.effective_overlap is Overlap.SKIP:
        skip_overlapped(draft, future, end_time - TICK)


def _take_back(draft: Draft, execution: Execution, unsent: Unsent, settings: RunSettings) -> None:
    """An attempt that never reached its executor is struck out, and its run waits again."""
    waiting = replace(
        execution,
        state=ExecutionState.RETRYING if execution.attempts else ExecutionState.CREATED,
        detail=cut_error(unsent.cause),
        wait_cause=WaitCause.CONNECTING,
    )
    if execution.disowned:
        detail = f"its schedule was {execution.disowned.lower()} before it could be sent"
        draft.cancel(waiting, execution.disowned, detail)
    elif draft.now > stale_after(waiting, draft.agenda, settings):
        draft.give_up(waiting, *why_stale(waiting, draft.agenda, settings, waiting.detail))
    else:
        draft.record(waiting)


def _succeed(draft: Draft, execution: Execution, success: Success) -> None:
    draft.end(execution, ExecutionState.SUCCEEDED, None, success.note)
    if not execution.policy.success_counts or execution.disowned is Reason.DELETED:
        return
    draft.agenda = replace(draft.agenda, last_success_time=draft.now)
    draft.clear_retry_state()
    unloaded = draft.agenda.first_unloaded
    if execution.manual and not draft.agenda.spec.rules.keeps_all:
        # Running executions are the last to be loaded.
        for other in (
            list(draft.open.values()) if unloaded and unloaded.running else draft.every_open()
        ):
            if other.state is ExecutionState.RETRYING:
                draft.cancel(other, Reason.RESOLVED, "a manual run succeeded in its place")


def _fail(
    draft: Draft, execution: Execution, failure: Failed, settings: RunSettings, failed_at: datetime
) -> None:
    counts = execution.policy.failure_counts
    if counts and execution.disowned is not Reason.DELETED:
        draft.agenda = replace(draft.agenda, retry_counter=draft.agenda.retry_counter + 1)
        draft.note_error(ErrorCause.FAILED_ATTEMPT, failure.message)
    verdict = _verdict(draft, execution, failure, settings)
    if isinstance(verdict, timedelta):
        if failed_at + verdict > window_end(execution, draft.agenda):
            # Its retries are not spent, so the next window has them all again.
            detail = f"{failure.message} (its window closes before a retry would start)"
            draft.give_up(execution, Reason.WINDOW_CLOSED, detail)
            return
        retrying = replace(execution, state=ExecutionState.RETRYING, detail=failure.message)
        draft.record(replace(retrying, planned_time=failed_at + verdict))
        return
    told = execution.policy.retried or verdict is Reason.OUTCOME_UNKNOWN
    detail = f"{failure.message} ({_WHY_NO_RETRY[verdict]})" if told else failure.message
    draft.end(execution, ExecutionState.FAILED, verdict, detail)
    if execution.disowned or not counts:
        return
    agenda = draft.agenda = replace(draft.agenda, retries_spent=True)
    policy = settings.policy(agenda.spec.rules)
    if policy.deactivates(agenda.retry_counter):
        detail = f"the schedule deactivated itself after {agenda.retry_counter} failed attempts"
        draft.stop(ScheduleState.DEACTIVATED, SYSTEM, detail)
    elif verdict is Reason.GAVE_WAY and policy.after_retries is AfterRetries.FOLLOW_SCHEDULE:
        _count_on_from(draft, failed_at)


def _verdict(
    draft: Draft, execution: Execution, failure: Failed, settings: RunSettings
) -> timedelta | Reason:
    """The wait before the next attempt, or why there is none."""
    agenda = draft.agenda
    if unsafe_to_repeat(execution, agenda, settings):
        return Reason.OUTCOME_UNKNOWN
    if not execution.policy.retried:
        return Reason.PERMANENT_FAILURE if failure.permanent else Reason.RETRIES_EXHAUSTED
    may_give_way = agenda.future is not None and not agenda.spec.rules.keeps_all
    return execution.disowned or after_failure(
        settings.policy(agenda.spec.rules),
        failure,
        len(execution.attempts),
        Streak(agenda.retry_counter, agenda.retries_spent),
        agenda.timetable.period(draft.now) if may_give_way else None,
    )


def _count_on_from(draft: Draft, failed_at: datetime) -> None:
    """Shifts the phase of `every`, unless that would lose the last due time."""
    due = replace(draft.agenda, anchor=failed_at).timetable.after(draft.now)
    if draft.agenda.spec.rules.every and due:
        draft.cancel_future(Reason.RESCHEDULED, "the interval now counts from the last failure")
        draft.agenda = replace(draft.agenda, anchor=failed_at)
        draft.plan(due)
