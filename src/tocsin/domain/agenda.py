"""An agenda is all that is open for one schedule. Every rule takes one and returns a decision."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.access import SYSTEM
from tocsin.domain.execution import Execution, ExecutionState
from tocsin.domain.gate import WaitCause
from tocsin.domain.limits import TICK
from tocsin.domain.outcome import AttemptKey
from tocsin.domain.retry import EffectivePolicy, RetryPolicy, effective_policy
from tocsin.domain.schedule import RunSpec, SchedulingRules
from tocsin.domain.timetable import Span, Timetable

# Dates run out, but weekends do not, and a schedule may be due on nothing else.
_MOST_WEEKENDS_SEARCHED = 60


class ScheduleState(StrEnum):
    ACTIVE = "ACTIVE"
    RETRY = "RETRY"
    DEACTIVATED = "DEACTIVATED"
    FINISHED = "FINISHED"
    DELETED = "DELETED"
    """Never shown. The row stays as long as its history, and keeps its lock and its grants."""
    UNLISTED = "UNLISTED"
    """Not a schedule, but the agenda of one run that belongs to none, such as an invocation."""


HIDDEN_STATES = frozenset({ScheduleState.DELETED, ScheduleState.UNLISTED})
STOPPED_STATES = HIDDEN_STATES | {ScheduleState.DEACTIVATED}


class ErrorCause(StrEnum):
    FAILED_ATTEMPT = "FAILED_ATTEMPT"
    UNREACHABLE = "UNREACHABLE"
    UNREADABLE = "UNREADABLE"


class Agenda(Struct, frozen=True, gc=False):
    schedule_id: str
    spec: RunSpec
    anchor: datetime
    """A time in phase with `every`."""
    future: Execution | None = None
    open: tuple[Execution, ...] = ()
    """Started executions that are not final, and manual ones about to start."""
    first_unloaded: Execution | None = None
    """Set where so many are open that `open` has only the most urgent. This one comes next."""
    spent: tuple[Span, ...] = ()
    """Due times ahead that already have a record: skipped by hand, or run before the clock went
    back. No edit brings them back."""
    overdue_until: datetime | None = None
    """How far the clock had come, if it stepped back while due times were still undecided."""

    state: ScheduleState = ScheduleState.ACTIVE
    deactivated_by: str = ""
    run_count: int = 0
    retry_counter: int = 0
    retries_spent: bool = False
    error_cause: ErrorCause | None = None
    """Set while the schedule is failing. `last_error` says it in words."""
    last_error: str = ""
    last_execution_id: str | None = None
    last_execution_time: datetime | None = None
    last_execution_status: ExecutionState | None = None
    last_success_time: datetime | None = None
    finish_time: datetime | None = None
    """Set while it is FINISHED."""

    wake_time: datetime | None = None
    """When the passing of time next calls for a decision."""
    wait_cause: WaitCause | None = None
    """What keeps a run from starting, if that is something outside this agenda."""
    wait_since: datetime | None = None
    wait_hold: str | None = None
    """The queue of the hold that it waits for, if that is the cause."""
    wait_lock: str | None = None
    """The lock in whose line it stands, by `wait_since`."""

    @property
    def timetable(self) -> Timetable:
        return Timetable(self.schedule_id, self.spec, self.anchor, self.spent)

    @property
    def failing(self) -> bool:
        return self.error_cause is not None

    @property
    def needs_attention(self) -> bool:
        goes_on = self.state in (ScheduleState.ACTIVE, ScheduleState.RETRY)
        return self.failing and (goes_on or self.deactivated_by == SYSTEM)

    @property
    def self_delete_time(self) -> datetime | None:
        span = self.spec.rules.delete_after_finish
        return self.finish_time + span if self.finish_time and span is not None else None

    def find(self, execution_id: str) -> Execution | None:
        executions = (*self.open, self.future) if self.future else self.open
        return next((e for e in executions if e.execution_id == execution_id), None)

    def covering(self, future: Execution, last: datetime | None) -> Execution:
        """The future as one record for all the due times from its own through `last`."""
        if last is None or last <= future.due_time:
            return future
        count = self.timetable.count(future.due_time, last)
        return replace(future, covers_until=last, due_count=count)

    def upcoming(self) -> Iterator[datetime]:
        """The planned times from the future on, as excluded dates move or drop them."""
        if self.future is None:
            return
        timetable = self.timetable
        run_count = self.run_count
        due: datetime | None = self.future.due_time
        weekends = 0
        while due is not None and not self.spec.rules.out_of_runs(run_count):
            first = due == self.future.due_time
            planned = self.future.planned_time if first else timetable.planned(due)
            if start_time := timetable.start_time(due, planned):
                run_count, weekends = run_count + 1, 0
                yield start_time
            elif resume := timetable.excluded_until(due):
                weekends += timetable.on_excluded_weekend(due)
                if weekends > _MOST_WEEKENDS_SEARCHED:
                    return
                # Of the due times on these dates, only the last can move.
                due = max(due, (timetable.at_or_before(resume - TICK) or due) - TICK)
            due = timetable.after(due)

    @property
    def expected_future(self) -> Execution | None:
        """The future, planned for the date to which the calendars would now move it."""
        future = self.future
        time = future and self.timetable.start_time(future.due_time, future.planned_time)
        return replace(future, planned_time=time) if future and time else future

    @property
    def next_execution_time(self) -> datetime | None:
        times = [execution.planned_time for execution in self.open if not execution.running]
        if planned := next(self.upcoming(), None):
            times.append(planned)
        return min(times, default=None)


class ScheduleEvent(Struct, frozen=True, array_like=True, gc=False):
    """A schedule's definition, state or readers changed, or it failed and was held.

    It is stored as a JSON array, so new fields go last.
    """

    schedule_id: str
    state: ScheduleState
    """As it was afterwards."""
    principal: str
    hold: str = ""
    """The hold that its failure helped to set, and why, in words."""
    was: ScheduleState | None = None
    revision: int = 0
    """0 if it tells only of a hold, or of a namespace, whose prefix is then the `schedule_id`."""
    earlier_revision: int = 0
    """The same as `revision`, unless an edit replaced a definition."""
    deactivated_by: str = ""
    reader: str = ""
    """The principal that was given a level on it, or lost one. Nothing else has changed."""
    revoked: bool = False

    @property
    def switched(self) -> bool:
        """It was created, deactivated, reactivated or deleted."""
        return self.was is not self.state and not STOPPED_STATES.isdisjoint((self.was, self.state))


def schedule_event(before: Agenda, after: Agenda, by: str) -> ScheduleEvent:
    earlier = after if before.state is ScheduleState.DELETED else before
    return ScheduleEvent(
        after.schedule_id,
        after.state,
        by,
        was=before.state,
        revision=after.spec.revision,
        earlier_revision=earlier.spec.revision,
        deactivated_by=after.deactivated_by,
    )


class RunSettings(Struct, frozen=True):
    """What the rules need to know of the server and of the schedule's behavior."""

    default_max_delay: timedelta
    lease: timedelta = timedelta(0)
    timeout: timedelta = timedelta(0)
    retry_policy: RetryPolicy | None = None
    idempotent: bool = False

    def max_delay(self, rules: SchedulingRules) -> timedelta:
        return rules.max_delay or rules.start_within or self.default_max_delay

    def patience(self, rules: SchedulingRules, execution: Execution) -> timedelta:
        """How long after its planned time an attempt may still start."""
        max_delay = self.max_delay(rules)
        return max(max_delay, self.default_max_delay) if execution.manual else max_delay

    def policy(self, rules: SchedulingRules) -> EffectivePolicy:
        return effective_policy(rules.retry_policy, self.retry_policy)


class Start(Struct, frozen=True, gc=False):
    """An attempt to send, once its decision is committed."""

    execution: Execution
    arguments: str
    send_by: datetime
    """After this it is stale, and must not be sent."""


class Decision(Struct, frozen=True, gc=False):
    before: Agenda
    after: Agenda
    changes: list[Execution]
    """An execution as it was after each change of its state, in order."""
    starts: list[Start]

    @property
    def interrupted(self) -> list[AttemptKey]:
        """The running attempts that this cancels."""
        cancelled = {e.execution_id for e in self.changes if e.state is ExecutionState.CANCELLED}
        running = (execution for execution in self.before.open if execution.running)
        return [e.latest_attempt for e in running if e.execution_id in cancelled]
