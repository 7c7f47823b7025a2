"""What the end of a parent's execution means for a schedule that runs `after` it."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from tocsin.domain.agenda import STOPPED_STATES, Agenda, Decision
from tocsin.domain.clock_jumps import Jump
from tocsin.domain.draft import Draft
from tocsin.domain.execution import Execution, ExecutionState, Reason, new_execution_id
from tocsin.domain.origins import Origin
from tocsin.domain.schedule import AfterOutcome

MOST_OPEN = 200
MOST_OPEN_BYTES = 8 * 1024 * 1024
"""Of the parent's results that one child's open runs hold."""

_FULL = (
    f"the schedule is at the limit of {MOST_OPEN:,} open runs, "
    f"or of {MOST_OPEN_BYTES >> 20} MiB of results in them"
)


def follow(
    agenda: Agenda,
    parents: Iterable[Execution],
    jumps: Sequence[Jump],
    now: datetime,
    *,
    readable: bool = True,
) -> Decision:
    """Adds at most one run or record for each of these ended executions of its parent."""
    draft, after = Draft(agenda, now), agenda.spec.rules.after
    if after is None or agenda.state in STOPPED_STATES:
        return Decision(agenda, agenda, [], [])
    for parent in parents:
        if not _came_to_pass(parent) or not _in_bounds(draft, parent.due_time):
            continue
        run = _run_after(agenda, parent, now)
        if not readable:
            detail = f"whoever last defined the schedule may no longer read {after.schedule_id}"
            hidden = replace(run, parent_execution_id=None)
            draft.end(hidden, ExecutionState.SKIPPED, Reason.UPSTREAM, detail)
        elif after.outcome is AfterOutcome.FAILURE and parent.state is not ExecutionState.FAILED:
            continue
        elif skip := _why_skipped(draft, after.outcome, parent, jumps):
            draft.end(replace(run, planned_time=_latest_end(parent)), ExecutionState.SKIPPED, *skip)
        else:
            draft.record(replace(run, parent_result=parent.result, covers_until=None, due_count=1))
            draft.agenda = replace(draft.agenda, run_count=draft.agenda.run_count + 1)
    return draft.decision()


def _came_to_pass(execution: Execution) -> bool:
    """A future does not if it is called off ahead of its time, or planned anew."""
    if execution.origin is not Origin.DUE_TIME or execution.attempts:
        return True
    early = execution.end_time is not None and execution.end_time < execution.planned_time
    return not early and execution.reason is not Reason.RESCHEDULED


def _in_bounds(draft: Draft, due: datetime) -> bool:
    rules = draft.agenda.spec.rules
    return not draft.out_of_runs and (rules.start_time or due) <= due <= (rules.end_time or due)


def _run_after(agenda: Agenda, parent: Execution, now: datetime) -> Execution:
    due = parent.due_time
    return Execution(
        new_execution_id(due),
        agenda.schedule_id,
        agenda.spec.behavior_id,
        agenda.spec.entity_id,
        due_time=due,
        planned_time=min(parent.end_time or now, now) + (agenda.timetable.planned(due) - due),
        origin=Origin.CHAIN,
        parent_execution_id=parent.execution_id,
        covers_until=parent.covers_until,
        due_count=parent.due_count,
    )


def _why_skipped(
    draft: Draft, outcome: AfterOutcome, parent: Execution, jumps: Sequence[Jump]
) -> tuple[Reason, str] | None:
    timetable = draft.agenda.timetable
    # A parent that ran may have been moved to another date, which dispatch will judge.
    if not parent.attempts and timetable.is_excluded(parent.due_time):
        return Reason.EXCLUDED, timetable.why_excluded(parent.due_time)
    if outcome is AfterOutcome.SUCCESS and parent.state is not ExecutionState.SUCCEEDED:
        return Reason.UPSTREAM, _ending(parent)
    if _may_be_withdrawn(parent, jumps):
        return Reason.UPSTREAM, f"{_ending(parent)} in an outage, or a step of the clock"
    held = sum(len(e.parent_result or "") for e in draft.open.values())
    if len(draft.open) >= MOST_OPEN or held + len(parent.result or "") > MOST_OPEN_BYTES:
        return Reason.OVERLAP, _FULL
    return None


def _may_be_withdrawn(parent: Execution, jumps: Sequence[Jump]) -> bool:
    """A correction of the clock takes such a record back, and could not take back a run."""
    return not parent.attempts and any(
        parent.due_time < jump.time <= _latest_end(parent) for jump in jumps
    )


def _latest_end(execution: Execution) -> datetime:
    """A skip is planned for its parent's end, which is the later one after a step back."""
    end_time = execution.end_time or execution.planned_time
    passed_down = execution.reason is Reason.UPSTREAM
    return max(end_time, execution.planned_time) if passed_down else end_time


def _ending(parent: Execution) -> str:
    """It leaves out the parent's error, which those who read the child may not be allowed."""
    verb = "failed" if parent.state is ExecutionState.FAILED else f"was {parent.state.lower()}"
    return f"{parent.schedule_id} {verb} ({parent.reason})"
