"""The steps from which every rule builds its decision.

A draft is local to one call of a rule, so the rules stay pure. Whatever ends a future also writes
the next one here, which is how every due time comes to be accounted for.
"""

from datetime import datetime

from msgspec.structs import replace

from tocsin.domain.agenda import STOPPED_STATES, Agenda, Decision, ErrorCause, ScheduleState, Start
from tocsin.domain.execution import (
    OPEN_STATES,
    Execution,
    ExecutionState,
    Reason,
    new_execution_id,
)
from tocsin.domain.limits import TICK

RECORDS_PER_SKIP = 10


class PartlyLoaded(Exception):
    """The rule needs every open execution. Load them, and call it again."""


class Draft:
    __slots__ = ("_before", "_changes", "agenda", "now", "open", "starts")

    def __init__(self, agenda: Agenda, now: datetime) -> None:
        self.agenda = self._before = agenda
        self.now = now
        self.open = {execution.execution_id: execution for execution in agenda.open}
        self.starts: list[Start] = []
        self._changes: list[Execution] = []

    def every_open(self) -> list[Execution]:
        if self.agenda.first_unloaded:
            raise PartlyLoaded
        return list(self.open.values())

    def record(self, execution: Execution) -> None:
        """Notes a change of state of any execution but a new future."""
        self._changes.append(execution)
        if execution.state in OPEN_STATES:
            self.open[execution.execution_id] = execution
        else:
            self.open.pop(execution.execution_id, None)
        if execution.execution_id == self.agenda.last_execution_id:
            self.agenda = replace(self.agenda, last_execution_status=execution.state)

    def end(
        self,
        execution: Execution,
        state: ExecutionState,
        reason: Reason | None,
        detail: str,
        end_time: datetime | None = None,
    ) -> None:
        if not (execution.attempts or execution.manual) and execution.execution_id in self.open:
            self._uncount(execution)
        self.record(
            replace(
                execution,
                state=state,
                reason=reason,
                detail=detail,
                wait_cause=None,
                end_time=end_time or self.now,
            )
        )

    def give_up(self, execution: Execution, reason: Reason, detail: str) -> None:
        """Ends an execution whose next attempt may not start."""
        state = ExecutionState.FAILED if execution.attempts else ExecutionState.SKIPPED
        self.end(execution, state, reason, detail)

    def cancel(self, execution: Execution, reason: Reason, detail: str) -> None:
        """Cancels an open execution, running or not."""
        if execution.running:
            *earlier, last = execution.attempts
            stopped = replace(last, end_time=self.now, error=detail)
            execution = replace(execution, attempts=(*earlier, stopped))
        self.end(execution, ExecutionState.CANCELLED, reason, detail)

    def call_off(self, future: Execution, reason: Reason, detail: str) -> None:
        """Cancels it as of before its due time, which has or will get a record of its own."""
        end_time = min(self.now, future.due_time - TICK)
        self.end(future, ExecutionState.CANCELLED, reason, detail, end_time)

    def plan(self, due: datetime | None) -> None:
        """Writes the future for `due`, unless the schedule is to run no more."""
        agenda = self.agenda
        if agenda.spent:
            passed = min(self.now, due or self.now)
            agenda = replace(agenda, spent=tuple(span for span in agenda.spent if span[1] > passed))
        future = None
        if due and agenda.state not in STOPPED_STATES and not self.out_of_runs:
            future = self._due(due)
            self._changes.append(future)
        self.agenda = replace(agenda, future=future)

    @property
    def out_of_runs(self) -> bool:
        return self.agenda.spec.rules.out_of_runs(self.agenda.run_count)

    def skip(
        self,
        future: Execution,
        last: datetime | None,
        reason: Reason,
        detail: str,
        state: ExecutionState = ExecutionState.SKIPPED,
    ) -> None:
        """Skips the due times from the future's through `last`, and plans the next.

        It stops early at a spent time, which has a record of its own.
        """
        timetable, first = self.agenda.timetable, future.due_time
        last = timetable.unbroken_until(first, max(last or first, first))
        skipped = [future]
        while (due := timetable.after(skipped[-1].due_time)) and due <= last:
            if len(skipped) == RECORDS_PER_SKIP:
                skipped = [self.agenda.covering(future, last)]
                break
            skipped.append(self._due(due))
        for execution in skipped:
            self.end(execution, state, reason, detail)
        self.plan(timetable.after(last))

    def cancel_future(self, reason: Reason, detail: str) -> None:
        """Cancels the future with every due time that has come since. The caller plans anew.

        That includes those that the clock has stepped back over, since the step may be a mistake.
        """
        self.cancel_until(max(self.now, self.agenda.overdue_until or self.now), reason, detail)
        self.agenda = replace(self.agenda, overdue_until=None)

    def cancel_until(self, time: datetime, reason: Reason, detail: str) -> None:
        """Cancels the future, and the due times after it up to `time`.

        A record stops at a spent time, which has its own. It also stops at now, since due times
        that are cancelled ahead of the clock may be planned again.
        """
        future, timetable = self.agenda.future, self.agenda.timetable
        while future:
            first = future.due_time
            latest = timetable.at_or_before(self.now if first <= self.now else time)
            last = timetable.unbroken_until(first, max(latest or first, first))
            self.cancel(self.agenda.covering(future, last), reason, detail)
            due = timetable.after(last)
            future = self._due(due) if due and due <= time else None
        self.agenda = replace(self.agenda, future=None)

    def stop(self, state: ScheduleState, by: str, detail: str) -> None:
        """Deactivates or deletes: nothing more is scheduled, and nothing is retried."""
        reason = Reason(state)
        self.cancel_future(reason, detail)
        self.agenda = replace(self.agenda, state=state, deactivated_by=by)
        for execution in self.every_open():
            if execution.manual and reason is Reason.DEACTIVATED:
                continue
            if not execution.running:
                self.cancel(execution, reason, detail)
            elif execution.disowned is not Reason.DELETED:
                self.open[execution.execution_id] = replace(execution, disowned=reason)

    def note_error(self, cause: ErrorCause | None, message: str = "") -> None:
        self.agenda = replace(self.agenda, error_cause=cause, last_error=message)

    def clear_retry_state(self) -> None:
        if self.agenda.error_cause:
            self.agenda = replace(self.agenda, retry_counter=0, retries_spent=False)
            self.note_error(None)

    def decision(self) -> Decision:
        """Closes the draft. Anything that is overdue gets the dispatcher's attention at once."""
        agenda = self.agenda
        wake = agenda.future.planned_time if agenda.future else None
        for run in (*self.open.values(), agenda.first_unloaded):
            if run and not run.running and (wake is None or run.planned_time < wake):
                wake = run.planned_time
        if agenda.wait_cause and (wake is None or wake > self.now):
            self.agenda = replace(agenda, wait_cause=None, wait_since=None, wait_lock=None)
        return self.decision_waking_at(wake)

    def decision_waking_at(self, wake_time: datetime | None) -> Decision:
        agenda = self.agenda
        state = agenda.state
        if state not in STOPPED_STATES:
            idle = agenda.future is None and not self.open and not agenda.first_unloaded
            if idle and self._follows_parent():
                idle, wake_time = False, agenda.spec.rules.end_time
            if idle:
                state = ScheduleState.FINISHED
            else:
                state = ScheduleState.RETRY if agenda.error_cause else ScheduleState.ACTIVE
        after = replace(
            agenda,
            open=tuple(self.open.values()),
            state=state,
            wake_time=wake_time,
            finish_time=agenda.finish_time or self.now if state is ScheduleState.FINISHED else None,
        )
        return Decision(self._before, after, self._changes, self.starts)

    def _follows_parent(self) -> bool:
        rules = self.agenda.spec.rules
        ended = self.out_of_runs or (rules.end_time and rules.end_time <= self.now)
        return rules.after is not None and not ended

    def _uncount(self, execution: Execution) -> None:
        """A due time that started, and never reached its executor, does not use up `max_runs`."""
        if execution.disowned is Reason.DELETED:
            return
        was_last = self.out_of_runs
        self.agenda = replace(self.agenda, run_count=self.agenda.run_count - 1)
        if was_last and not self.agenda.future:
            self.plan(self.agenda.timetable.first(self.now))

    def _due(self, due: datetime) -> Execution:
        agenda, spec = self.agenda, self.agenda.spec
        planned = agenda.timetable.planned(due) if spec.rules.jitter else due
        return Execution(
            new_execution_id(due),
            agenda.schedule_id,
            spec.behavior_id,
            spec.entity_id,
            due,
            planned,
        )
