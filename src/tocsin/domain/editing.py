"""What users' operations do to an agenda. None of them starts a scheduled run."""

from datetime import datetime
from uuid import uuid4

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision, RunSettings, ScheduleState
from tocsin.domain.cron import parse_cron
from tocsin.domain.draft import Draft
from tocsin.domain.errors import ErrorReason, Invalid, WrongState
from tocsin.domain.execution import Execution, Reason, new_execution_id
from tocsin.domain.limits import EXCLUSIONS
from tocsin.domain.namespace import prefix_of
from tocsin.domain.origins import Origin
from tocsin.domain.schedule import Overlap, RunSpec, SchedulingRules, format_time
from tocsin.domain.spans import format_span
from tocsin.domain.timetable import cron_after, merged


def vacant(schedule_id: str, spec: RunSpec, now: datetime) -> Agenda:
    """The agenda of a schedule that does not exist."""
    return Agenda(schedule_id, spec, anchor=now, state=ScheduleState.DELETED)


def check_fires(rules: SchedulingRules, now: datetime) -> None:
    if rules.cron and not cron_after(rules.cron, rules.time_zone, now):
        raise Invalid(
            f"cron {rules.cron!r} never fires from now on in {rules.time_zone}", field="cron"
        )


def create(
    agenda: Agenda, spec: RunSpec, settings: RunSettings, now: datetime, deactivated_by: str = ""
) -> Decision:
    """`agenda` is vacant or a deleted schedule's, whose running attempts still count."""
    rules = spec.rules
    draft = Draft(agenda, now)
    draft.agenda = Agenda(agenda.schedule_id, spec, anchor=rules.start_time or now)
    if deactivated_by:
        draft.agenda = replace(
            draft.agenda, state=ScheduleState.DEACTIVATED, deactivated_by=deactivated_by
        )
    elif rules.at and rules.at < now - settings.max_delay(rules):
        raise Invalid(
            f"at is {format_time(rules.at, rules)}, which is more than max_delay "
            f"({format_span(settings.max_delay(rules))}) ago: give a later time",
            field="at",
        )
    else:
        draft.plan(rules.at or draft.agenda.timetable.first(now))
    return draft.decision()


def redefine(
    agenda: Agenda, spec: RunSpec, by: str, now: datetime, *, deactivate: bool
) -> Decision:
    draft = Draft(agenda, now)
    if deactivate:
        _deactivate(draft, by)
    old, new = agenda.spec.rules, spec.rules
    if changes_timing(old, new):
        if new.at and new.at <= now and draft.agenda.state is not ScheduleState.DEACTIVATED:
            raise Invalid(
                "at has passed, and an edit never fires a run: give a later time", field="at"
            )
        detail = f"{by} changed the schedule's timing"
        draft.cancel_future(Reason.RESCHEDULED, detail)
        for execution in draft.every_open() if old.after else ():
            if execution.origin is Origin.CHAIN and not execution.attempts:
                draft.cancel(execution, Reason.RESCHEDULED, detail)
        # To name a skipped time as `at` is to ask for it again.
        spent = () if new.at else agenda.spent
        draft.agenda = replace(draft.agenda, spec=spec, anchor=new.start_time or now, spent=spent)
        draft.plan(draft.agenda.timetable.first(now))
    elif draft.agenda.future:
        _keep_future(draft, draft.agenda.future, spec, by)
    else:
        draft.agenda = replace(draft.agenda, spec=spec)
        if not new.at and (old.end_time, old.max_runs) != (new.end_time, new.max_runs):
            draft.plan(draft.agenda.timetable.first(now))
    return draft.decision()


def deactivate(agenda: Agenda, by: str, now: datetime) -> Decision:
    draft = Draft(agenda, now)
    _deactivate(draft, by)
    return draft.decision()


def reactivate(agenda: Agenda, now: datetime) -> Decision:
    draft = Draft(agenda, now)
    if agenda.state is ScheduleState.DEACTIVATED:
        draft.agenda = replace(agenda, state=ScheduleState.ACTIVE, deactivated_by="")
        draft.clear_retry_state()
        draft.plan(agenda.timetable.first(now))
    return draft.decision()


def delete(agenda: Agenda, by: str, now: datetime) -> Decision:
    draft = Draft(agenda, now)
    draft.stop(ScheduleState.DELETED, "", f"{by} deleted the schedule")
    return draft.decision()


def cancel(agenda: Agenda, execution: Execution, by: str, now: datetime) -> Decision:
    """`execution` is the agenda's future or one of its open executions."""
    draft = Draft(agenda, now)
    detail = f"{by} cancelled it"
    if execution is agenda.future:
        if len(agenda.spent) >= EXCLUSIONS:
            raise WrongState(
                f"the schedule is at the limit of {EXCLUSIONS:,} skipped due times: "
                "use exclusions, or deactivate it"
            )
        draft.cancel_until(now, Reason.REQUESTED, detail)
        spent = merged([*agenda.spent, (execution.due_time, execution.due_time)])
        draft.agenda = replace(draft.agenda, spent=spent)
        draft.plan(agenda.timetable.after(max(now, execution.due_time)))
    else:
        draft.cancel(execution, Reason.REQUESTED, detail)
    return draft.decision()


def check_waiting(execution: Execution) -> None:
    if execution.running:
        raise WrongState(
            f"execution {execution.execution_id} is running, and only_if_waiting spares it",
            reason=ErrorReason.EXECUTION_RUNNING,
        )


def trigger(
    agenda: Agenda,
    due_time: datetime | None,
    by: str,
    now: datetime,
    arguments: str | None = None,
    parent: Execution | None = None,
    latest_due_time: datetime | None = None,
) -> Decision:
    """Adds a manual run, which the dispatcher starts like any other.

    To make up the latest due time mends the schedule, and to make up an earlier one does not.
    """
    if due_time and due_time > now:
        raise Invalid(
            "due_time has not come yet: give a past time to run again, or none", field="due_time"
        )
    busy = next((e for e in agenda.open if e.running or e.manual), None)
    if busy and agenda.spec.rules.overlap is not Overlap.ALLOW:
        raise WrongState(
            f"execution {busy.execution_id} of this schedule is running: "
            "wait for it, cancel it, or set overlap to ALLOW",
            reason=ErrorReason.EXECUTION_RUNNING,
        )
    earlier = due_time and due_time < (latest_due_time or now).replace(microsecond=0)
    origin = Origin.RERUN if earlier else Origin.TRIGGER
    return add_run(agenda, origin, due_time or now, by, now, arguments, parent)


def invoke(spec: RunSpec, by: str, now: datetime) -> Decision:
    """Adds a run of no schedule. With an agenda of its own, it takes the path of any other."""
    # A user's id has no space, so none can clash with this. It is in its behavior's namespace.
    name = f"{prefix_of(spec.behavior_id)}invocation {uuid4()}"
    agenda = Agenda(name, spec, anchor=now, state=ScheduleState.UNLISTED)
    return add_run(agenda, Origin.INVOCATION, now, by, now)


def add_run(
    agenda: Agenda,
    origin: Origin,
    due_time: datetime,
    by: str,
    now: datetime,
    arguments: str | None = None,
    parent: Execution | None = None,
) -> Decision:
    draft = Draft(agenda, now)
    draft.record(
        Execution(
            new_execution_id(due_time),
            agenda.schedule_id,
            agenda.spec.behavior_id,
            agenda.spec.entity_id,
            due_time=due_time,
            planned_time=now,
            origin=origin,
            started_by=by,
            arguments=arguments,
            parent_execution_id=parent.execution_id if parent else None,
            parent_result=parent.result if parent else None,
        )
    )
    return draft.decision()


def changes_timing(old: SchedulingRules, new: SchedulingRules) -> bool:
    return old != new and _timing(old) != _timing(new)


def _deactivate(draft: Draft, by: str) -> None:
    if draft.agenda.state is not ScheduleState.DEACTIVATED:
        draft.stop(ScheduleState.DEACTIVATED, by, f"{by} deactivated the schedule")


def _timing(rules: SchedulingRules) -> object:
    """What fixes the due times. Another spelling of the same cron is no change."""
    if rules.after:
        return rules.after.schedule_id
    if rules.cron is not None:
        return parse_cron(rules.cron).meaning, rules.time_zone, rules.start_time
    return rules.at or (rules.every, rules.start_time)


def _keep_future(draft: Draft, future: Execution, spec: RunSpec, by: str) -> None:
    rules = spec.rules
    past_end = rules.end_time and future.due_time > rules.end_time
    if past_end or rules.out_of_runs(draft.agenda.run_count):
        draft.cancel_future(Reason.RESCHEDULED, f"{by} ended the schedule before this time")
        draft.agenda = replace(draft.agenda, spec=spec)
        return
    agenda = replace(draft.agenda, spec=spec)
    # Once its due time has come, less jitter would fire it.
    has_come = future.due_time <= draft.now
    planned = future.planned_time if has_come else agenda.timetable.planned(future.due_time)
    future = replace(
        future, behavior_id=spec.behavior_id, entity_id=spec.entity_id, planned_time=planned
    )
    draft.agenda = replace(agenda, future=future)
