"""The one function that decides what a schedule does now: start, skip or wait.

The dispatcher, the preview and the forecast all call it.
"""

from collections.abc import Container
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision, RunSettings, Start, WaitCause
from tocsin.domain.draft import Draft
from tocsin.domain.execution import Attempt, Execution, ExecutionState, Reason
from tocsin.domain.gate import Gate, Obstacle
from tocsin.domain.outcome import AttemptKey
from tocsin.domain.schedule import Overlap
from tocsin.domain.spans import format_span
from tocsin.domain.timetable import TICK

# Bounds the work of one decision. What is left over is decided in the next round.
_STEPS = 100
_DOUBT = timedelta(seconds=1)
_REPLACING = timedelta(milliseconds=250)
# Time for one more try to connect, so that an executor that has just come up is found.
_RECONNECT = timedelta(milliseconds=800)
_WAITING = "waiting: "
_EXCLUDED = "the date is among the schedule's exclusions"


def decide(
    agenda: Agenda,
    gate: Gate,
    settings: RunSettings,
    now: datetime,
    ended: Container[AttemptKey] = (),
) -> tuple[Decision, Gate]:
    """Returns the decision, and the gate as it leaves it for the behavior's other schedules.

    `ended` names the attempts whose outcome is in hand but not yet written.
    """
    if agenda.job.rules.fault:
        raise ValueError(agenda.job.rules.fault)
    decider = _Decider(agenda, gate, settings, now, ended)
    if agenda.open:
        waiting = (execution for execution in agenda.open if not execution.running)
        for execution in sorted(waiting, key=lambda e: (not e.manual, e.planned_time)):
            decider.attend(execution)
    decider.attend_future()
    return decider.close(), decider.gate


class _Decider(Draft):
    __slots__ = ("_cause", "_ended", "_max_delay", "_settings", "_timetable", "_wake", "gate")

    def __init__(
        self,
        agenda: Agenda,
        gate: Gate,
        settings: RunSettings,
        now: datetime,
        ended: Container[AttemptKey],
    ) -> None:
        super().__init__(agenda, now)
        self.gate = gate
        self._settings = settings
        self._ended = ended
        self._timetable = agenda.timetable
        self._max_delay = settings.max_delay(agenda.job.rules)
        self._wake: datetime | None = None
        self._cause: WaitCause | None = None

    def attend(self, execution: Execution) -> None:
        """Decides on a retry or a manual run."""
        if execution.planned_time > self.now:
            self._wake_by(execution.planned_time)
        elif self.now > self._stale_after(execution):
            self.give_up(execution, Reason.OUTDATED, self._outdated(execution))
        elif not execution.manual and self._timetable.excluded_until(self.now):
            self.give_up(execution, Reason.EXCLUDED, _EXCLUDED)
        elif obstacle := self.gate.obstacle(manual=execution.manual):
            if execution.manual and obstacle.cause is WaitCause.UNREACHABLE:
                if self.now >= execution.planned_time + _RECONNECT:
                    self.end(execution, ExecutionState.FAILED, Reason.UNREACHABLE, obstacle.detail)
                    return
                self._wake_by(execution.planned_time + _RECONNECT)
            self.open[execution.execution_id] = self._wait_at_gate(execution, obstacle)
        elif any(earlier.running for earlier in self._in_the_way()):
            self.open[execution.execution_id] = self._wait(execution, "another run has not ended")
        else:
            self._start(execution)

    def attend_future(self) -> None:
        """Decides on the due times that have come."""
        first = self.agenda.future
        for _ in range(_STEPS):
            future = self.agenda.future
            if first is None or future is None or future.planned_time > self.now:
                break
            following = self._timetable.after(future.due_time)
            if self._skipped(future, following, first):
                continue
            if waiting := self._start_future(future, following):
                self.agenda = replace(self.agenda, future=waiting)
                if following and not self.agenda.job.rules.keeps_all:
                    self._wake_by(self._timetable.planned(following))
                return
        if self.agenda.future:
            self._wake_by(self.agenda.future.planned_time)

    def close(self) -> Decision:
        agenda = self.agenda
        if self._cause or agenda.wait_cause:
            # Its place in the queue is kept until it has had a turn.
            since = self.now if self.starts else agenda.wait_since or self.now
            self.agenda = replace(
                agenda, wait_cause=self._cause, wait_since=since if self._cause else None
            )
        return self.decision_waking_at(self._wake)

    def _skipped(self, future: Execution, following: datetime | None, first: Execution) -> bool:
        """Skips the future if time has passed it by. `first` knows what they all waited for."""
        timetable, now = self._timetable, self.now
        if now > future.planned_time + self._max_delay:
            last = timetable.latest_planned_by(now - self._max_delay - TICK)
            self.skip(future, last, Reason.OUTDATED, self._outdated(first))
        elif (
            following is not None
            and following <= now
            and not self.agenda.job.rules.keeps_all
            and timetable.planned(following) <= now
        ):
            last = timetable.at_or_before((timetable.latest_planned_by(now) or following) - TICK)
            detail = f"a later due time came first: {self._delay_cause(first)}"
            self.skip(future, last, Reason.SUPERSEDED, detail)
        elif until := timetable.excluded_until(now) or timetable.excluded_until(future.due_time):
            last = timetable.latest_planned_by(min(now, until - TICK))
            self.skip(future, last, Reason.EXCLUDED, _EXCLUDED)
        else:
            return False
        return True

    def _start_future(self, future: Execution, following: datetime | None) -> Execution | None:
        """Applies `overlap`, then the gate. Returns the future if it has to wait."""
        earlier = self._in_the_way()
        replacing = 0
        if earlier:
            overlap = self.agenda.job.rules.effective_overlap
            if any(execution.manual for execution in earlier):
                return self._wait(future, "a manual run has not ended")
            if overlap is Overlap.QUEUE:
                return self._wait(future, "an earlier run has not ended")
            if overlap is Overlap.SKIP:
                return self._skip_overlap(future, earlier)
            if self.starts:
                self._wake_by(self.now)
                return future
            replacing = sum(e.running and e.behavior_id == future.behavior_id for e in earlier)
        if obstacle := self.gate.obstacle(manual=False, replacing=replacing):
            if replacing and obstacle.cause is WaitCause.LIMIT and self.gate.concurrency_room <= 0:
                # Its queue gets no turn while the behavior is full, though this run needs no room.
                self._wake_by(self.now + _REPLACING)
            return self._wait_at_gate(future, obstacle)
        for execution in earlier:
            self.cancel(execution, Reason.REPLACED, "a later run replaced it")
        self._start(future, replacing)
        self.plan(following)
        return None

    def _skip_overlap(self, future: Execution, earlier: list[Execution]) -> Execution | None:
        alive = [execution for execution in earlier if not self._may_have_ended(execution)]
        if not alive:
            self._wake_by(self.now + _DOUBT)
            return self._wait(future, "it is not yet known how the run before it ended")
        doing = "running" if alive[0].running else "waiting for a retry"
        self.skip(future, None, Reason.OVERLAP, f"the run before it was still {doing}")
        return None

    def _may_have_ended(self, execution: Execution) -> bool:
        lapsed = execution.lease_end is not None and execution.lease_end < self.now
        return execution.running and (lapsed or execution.latest_attempt in self._ended)

    def _in_the_way(self) -> list[Execution]:
        if not self.open or self.agenda.job.rules.overlap is Overlap.ALLOW:
            return []
        return list(self.open.values())

    def _start(self, execution: Execution, replacing: int = 0) -> None:
        agenda, job, now = self.agenda, self.agenda.job, self.now
        send_by = self._stale_after(execution)
        scheduled = not execution.manual
        if scheduled and job.rules.exclusions:
            send_by = min(send_by, self._timetable.next_exclusion(now) - TICK)
        if not execution.attempts:
            self.agenda = replace(
                agenda,
                run_count=agenda.run_count + scheduled,
                last_execution_id=execution.execution_id,
                last_execution_time=now,
                # With no failed attempt behind it, the error was that of an unreachable executor.
                last_error=agenda.last_error if agenda.retry_counter or not scheduled else "",
            )
        started = replace(
            execution,
            behavior_id=job.behavior_id,
            entity_id=job.entity_id,
            state=ExecutionState.RUNNING,
            detail="",
            attempts=(*execution.attempts, Attempt(execution.planned_time, now)),
            lease_end=now + self._settings.lease,
            deadline=now + self._settings.timeout,
        )
        self.record(started)
        self.starts.append(Start(started, job.arguments, send_by))
        self.gate = self.gate.after(1, replacing)

    def _wait_at_gate(self, execution: Execution, obstacle: Obstacle) -> Execution:
        # A hold must not hide a manual run, which waits for something else.
        self._cause = self._cause or obstacle.cause
        if obstacle.cause is WaitCause.UNREACHABLE and not execution.manual:
            self.agenda = replace(self.agenda, last_error=obstacle.detail)
        return self._wait(execution, obstacle.detail)

    def _wait(self, execution: Execution, why: str) -> Execution:
        self._wake_by(self._stale_after(execution) + TICK)
        return replace(execution, detail=_WAITING + why)

    def _wake_by(self, time: datetime) -> None:
        if self._wake is None or time < self._wake:
            self._wake = time

    def _stale_after(self, execution: Execution) -> datetime:
        return execution.planned_time + self._patience(execution)

    def _patience(self, execution: Execution) -> timedelta:
        if execution.manual:
            return max(self._max_delay, self._settings.default_max_delay)
        return self._max_delay

    def _outdated(self, execution: Execution) -> str:
        what = "its retry" if execution.attempts else "it"
        return (
            f"{what} could not start within max_delay ({format_span(self._patience(execution))}): "
            f"{self._delay_cause(execution)}"
        )

    def _delay_cause(self, execution: Execution) -> str:
        if execution.detail.startswith(_WAITING):
            return execution.detail.removeprefix(_WAITING)
        return "Tocsin or its database was down, or behind"
