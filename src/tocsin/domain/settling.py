"""What the outcome of an attempt means for its execution and its schedule."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision, RunSettings, ScheduleState
from tocsin.domain.draft import Draft
from tocsin.domain.execution import Execution, ExecutionState, Reason
from tocsin.domain.limits import cut_error
from tocsin.domain.outcome import Failure, Report, Success, Unsent
from tocsin.domain.retry import AfterRetries, Streak, after_failure
from tocsin.domain.spans import format_span

SYSTEM = "tocsin"

_WHY_NO_RETRY = {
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
        if isinstance(outcome, Success):
            attempts = (*earlier, replace(attempt, end_time=end_time))
            _succeed(draft, replace(execution, attempts=attempts, result=outcome.result), outcome)
        elif isinstance(outcome, Unsent):
            _take_back(draft, replace(execution, attempts=earlier))
        else:
            failure = replace(outcome, message=cut_error(outcome.message) or "no reason was given")
            attempts = (*earlier, replace(attempt, end_time=end_time, error=failure.message))
            _fail(draft, replace(execution, attempts=attempts), failure, settings, end_time)
    return draft.decision()


def lapse_report(execution: Execution, lease_end: datetime) -> Report:
    """An attempt whose lease has lapsed has failed, as of the lapse."""
    if execution.deadline == lease_end:
        failure = timed_out(lease_end - execution.attempts[-1].start_time)
    else:
        failure = Failure("its lease lapsed: the replica or the executor that held it went silent")
    return Report(execution.schedule_id, execution.latest_attempt, failure, lease_end)


def timed_out(timeout: timedelta) -> Failure:
    return Failure(f"timeout: the attempt was not done after {format_span(timeout)}")


def _take_back(draft: Draft, execution: Execution) -> None:
    """An execution that never reached its executor does not count towards `max_runs`."""
    draft.give_up(execution, Reason.OUTDATED, "its replica stalled until it was too late to send")
    if execution.attempts or execution.manual or execution.disowned is Reason.DELETED:
        return
    was_last = draft.out_of_runs
    draft.agenda = replace(draft.agenda, run_count=draft.agenda.run_count - 1)
    if was_last:
        draft.plan(draft.agenda.timetable.first(draft.now))


def _succeed(draft: Draft, execution: Execution, success: Success) -> None:
    draft.end(execution, ExecutionState.SUCCEEDED, None, success.note)
    if execution.rerun or execution.disowned is Reason.DELETED:
        return
    draft.clear_retry_state()
    if execution.manual and not draft.agenda.job.rules.keeps_all:
        for other in list(draft.open.values()):
            if other.state is ExecutionState.RETRYING:
                draft.cancel(other, Reason.RESOLVED, "a manual run succeeded in its place")


def _fail(
    draft: Draft, execution: Execution, failure: Failure, settings: RunSettings, failed_at: datetime
) -> None:
    if execution.manual:
        reason = Reason.PERMANENT_FAILURE if failure.permanent else Reason.RETRIES_EXHAUSTED
        draft.end(execution, ExecutionState.FAILED, reason, failure.message)
        return
    agenda = draft.agenda
    if execution.disowned is not Reason.DELETED:
        agenda = replace(agenda, retry_counter=agenda.retry_counter + 1, last_error=failure.message)
        draft.agenda = agenda
    policy = settings.policy(agenda.job.rules)
    may_give_way = agenda.future is not None and not agenda.job.rules.keeps_all
    verdict = execution.disowned or after_failure(
        policy,
        failure,
        len(execution.attempts),
        Streak(agenda.retry_counter, agenda.retries_spent),
        agenda.timetable.period(draft.now) if may_give_way else None,
    )
    if isinstance(verdict, timedelta):
        retrying = replace(execution, state=ExecutionState.RETRYING, detail=failure.message)
        draft.record(replace(retrying, planned_time=failed_at + verdict))
        return
    detail = f"{failure.message} ({_WHY_NO_RETRY[verdict]})"
    draft.end(execution, ExecutionState.FAILED, verdict, detail)
    if execution.disowned:
        return
    draft.agenda = replace(draft.agenda, retries_spent=True)
    if policy.deactivates(agenda.retry_counter):
        detail = f"the schedule deactivated itself after {agenda.retry_counter} failed attempts"
        draft.stop(ScheduleState.DEACTIVATED, SYSTEM, detail)
    elif verdict is Reason.GAVE_WAY and policy.after_retries is AfterRetries.FOLLOW_SCHEDULE:
        _count_on_from(draft, failed_at)


def _count_on_from(draft: Draft, failed_at: datetime) -> None:
    """Shifts the phase of `every`, unless that would lose the last due time."""
    due = replace(draft.agenda, anchor=failed_at).timetable.after(draft.now)
    if draft.agenda.job.rules.every and due:
        draft.cancel_future(Reason.RESCHEDULED, "the interval now counts from the last failure")
        draft.agenda = replace(draft.agenda, anchor=failed_at)
        draft.plan(due)
