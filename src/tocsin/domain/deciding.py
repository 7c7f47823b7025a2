"""The one function that decides what a schedule does now: start, skip or wait.

The dispatcher, the preview and the forecast all call it.
"""

from collections.abc import Container
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision, ErrorCause, RunSettings, Start
from tocsin.domain.deadlines import delay_cause, stale_after, why_stale
from tocsin.domain.draft import Draft
from tocsin.domain.execution import Attempt, Execution, ExecutionState, Reason
from tocsin.domain.gate import GATE_CAUSES, Gate, Obstacle, WaitCause
from tocsin.domain.limits import FIRST_TIME, TICK
from tocsin.domain.locks import line_of, lock_obstacle
from tocsin.domain.origins import Origin
from tocsin.domain.outcome import AttemptKey
from tocsin.domain.schedule import CatchUp, OnExcluded, Overlap
from tocsin.domain.settling import refuse_repeat, skip_overlapped, unsafe_to_repeat

# Bounds the work of one decision. What is left over is decided in the next round.
_STEPS = 100
_DOUBT = timedelta(seconds=1)
_REPLACING = timedelta(milliseconds=250)
# Time for one more try to connect, so that an executor that has just come up is found.
_RECONNECT = timedelta(milliseconds=800)
_NOT_KNOWN = "it is not yet known how the run before it ended"
_SUPERSEDED = "a later due time came first"
_ANOTHER_RUN = Obstacle(WaitCause.EARLIER_RUN, "another run has not ended")
_MANUAL_RUN = Obstacle(WaitCause.EARLIER_RUN, "a manual run has not ended")
_EARLIER_RUN = Obstacle(WaitCause.EARLIER_RUN, "an earlier run has not ended")
_LAPSED_RUN = Obstacle(WaitCause.EARLIER_RUN, _NOT_KNOWN)
_UNCONFIRMED_RUN = Obstacle(WaitCause.UNCONFIRMED_RUN, _NOT_KNOWN)


def decide(
    agenda: Agenda,
    gate: Gate,
    settings: RunSettings,
    now: datetime,
    open_calls: Container[AttemptKey] | None = None,
) -> tuple[Decision, Gate]:
    """Returns the decision, and the gate as it leaves it for the behavior's other schedules.

    `open_calls` names the attempts that the caller knows to be running. None stands for all.
    """
    if agenda.spec.rules.fault:
        raise ValueError(agenda.spec.rules.fault)
    decider = _Decider(agenda, gate, settings, now, open_calls)
    if agenda.open:
        waiting = (execution for execution in agenda.open if not execution.running)
        for execution in sorted(waiting, key=_turn):
            if execution.execution_id in decider.open:  # One before it may have replaced it.
                decider.attend(execution)
    decider.attend_future()
    return decider.close(), decider.gate


def _turn(execution: Execution) -> tuple[bool, datetime]:
    time = execution.due_time if execution.policy.in_order else execution.planned_time
    return not execution.manual, time


class _Decider(Draft):
    __slots__ = (
        "_cause",
        "_open_calls",
        "_settings",
        "_timetable",
        "_waits_since",
        "_wake",
        "gate",
    )

    def __init__(
        self,
        agenda: Agenda,
        gate: Gate,
        settings: RunSettings,
        now: datetime,
        open_calls: Container[AttemptKey] | None,
    ) -> None:
        super().__init__(agenda, now)
        self.gate = gate
        self._settings = settings
        self._open_calls = open_calls
        self._timetable = agenda.timetable
        self._wake: datetime | None = None
        self._cause: WaitCause | None = None
        self._waits_since = now

    def attend(self, execution: Execution) -> None:
        """Decides on a retry, a manual or chained run, or an attempt that was taken back."""
        policy = execution.policy
        if execution.planned_time > self.now:
            self._wake_by(execution.planned_time)
        elif self.now > self._stale_after(execution):
            self.give_up(execution, *self._why_stale(execution, execution))
        elif not execution.manual and self._timetable.is_excluded(self.now):
            self.give_up(execution, Reason.EXCLUDED, self._timetable.why_excluded(self.now))
        elif self._superseded(execution):
            self.give_up(execution, Reason.SUPERSEDED, f"{_SUPERSEDED}: {delay_cause(execution)}")
        elif execution.origin is Origin.CHAIN and not execution.attempts:
            if obstacle := self._start_chained(execution):
                self.open[execution.execution_id] = self._wait(execution, obstacle)
        elif policy.in_order and any(
            other.policy.in_order and other.due_time < execution.due_time
            for other in self.open.values()
        ):
            self.open[execution.execution_id] = self._wait(execution, _EARLIER_RUN)
        elif obstacle := self._obstacle(execution):
            if obstacle.cause is WaitCause.UNREACHABLE and not policy.waits_for_executor:
                if self.now >= execution.planned_time + _RECONNECT:
                    self.end(execution, ExecutionState.FAILED, Reason.UNREACHABLE, obstacle.detail)
                    return
                self._wake_by(execution.planned_time + _RECONNECT)
            self.open[execution.execution_id] = self._wait(execution, obstacle)
        elif any(earlier.running for earlier in self._in_the_way()):
            self.open[execution.execution_id] = self._wait(execution, _ANOTHER_RUN)
        elif unsafe_to_repeat(execution, self.agenda, self._settings):
            refuse_repeat(self, execution)
        elif obstacle := self._lock_obstacle():
            self.open[execution.execution_id] = self._wait(execution, obstacle)
        else:
            self._start(execution)

    def attend_future(self) -> None:
        """Decides on the due times that have come."""
        first = self.agenda.future
        for _ in range(_STEPS):
            future = self.agenda.future
            if first is None or future is None or future.planned_time > self.now:
                break
            if self.agenda.spec.rules.on_excluded is OnExcluded.NEXT_DAY and self._moved(future):
                continue
            if future.wait_cause is WaitCause.UNCONFIRMED_RUN and self._may_overlap():
                if self._confirm_overlap(future):
                    continue
                self._wake_by(self.now + _DOUBT)
                return
            following = self._timetable.after(future.due_time)
            if self._skipped(future, following, first):
                continue
            if waiting := self._start_future(future, following):
                self.agenda = replace(self.agenda, future=waiting)
                if following and not self.agenda.spec.rules.keeps_all:
                    self._wake_by(self._timetable.planned(following))
                return
        if self.agenda.future:
            self._wake_by(self.agenda.future.planned_time)

    def close(self) -> Decision:
        agenda = self.agenda
        unloaded = agenda.first_unloaded
        if unloaded and not unloaded.running and all(e.running for e in self.open.values()):
            self._wake_by(unloaded.planned_time)
        if self._cause or agenda.wait_cause:
            # Its place in the queue is kept until it has had a turn.
            since = self.now if self.starts else agenda.wait_since or self._waits_since
            hold = self.gate.hold if self._cause is WaitCause.HOLD else None
            self.agenda = replace(
                agenda,
                wait_cause=self._cause,
                wait_since=since if self._cause else None,
                wait_lock=line_of(agenda, self._cause),
                wait_hold=hold.queue if hold else None,
            )
        return self.decision_waking_at(self._wake)

    def _moved(self, future: Execution) -> bool:
        """Moves it off an excluded date, but only to its next daily chance, where it is judged
        again. So an edit of a calendar needs to wake no schedule, and to rewrite none."""
        timetable, due, planned = self._timetable, future.due_time, future.planned_time
        start_time = timetable.start_time(due, planned)
        if start_time is None or start_time == planned:
            return False
        why = timetable.why_excluded(timetable.moved_due(due, planned), planned)
        moved = replace(
            future,
            planned_time=min(start_time, timetable.next_daily_chance(due, self.now)),
            detail=f"it moves to the next allowed date: {why}",
            wait_cause=None,
        )
        self.agenda = replace(self.agenda, future=moved)
        return True

    def _skipped(self, future: Execution, following: datetime | None, first: Execution) -> bool:
        """Skips the future if time has passed it by. `first` knows what they all waited for."""
        timetable, now = self._timetable, self.now
        if now > (stale_time := self._stale_after(future)):
            if self._excluded(future):  # It would not have run, so it was not missed.
                return True
            reason, detail = self._why_stale(future, first)
            allowed = (
                self.agenda.spec.rules.start_within if reason is Reason.WINDOW_CLOSED else None
            )
            late = now - (allowed or stale_time - future.planned_time)
            self.skip(future, timetable.latest_planned_by(late - TICK), reason, detail)
        elif (
            following is not None
            and following <= now
            and not self.agenda.spec.rules.keeps_all
            and timetable.planned(following) <= now
        ):
            last = timetable.at_or_before((timetable.latest_planned_by(now) or following) - TICK)
            detail = f"{_SUPERSEDED}: {delay_cause(first)}"
            self.skip(future, last, Reason.SUPERSEDED, detail)
        else:
            return self._excluded(future, now)
        return True

    def _excluded(self, future: Execution, start: datetime | None = None) -> bool:
        """Skips the future if it is due on an excluded date, or would start on one."""
        timetable, now, spec = self._timetable, self.now, self.agenda.spec
        if not (spec.rules.exclusions or spec.calendar_dates):
            return False
        due = timetable.moved_due(future.due_time, future.planned_time)
        start = start or due
        until = timetable.excluded_until(start, now) or timetable.excluded_until(due, now)
        if until is None:
            return False
        last = timetable.latest_planned_by(min(now, until - TICK))
        why = timetable.why_excluded(start, due)
        self.skip(future, last, Reason.EXCLUDED, why)
        if timetable.holidays_unknown(start):
            self.note_error(ErrorCause.UNREADABLE, why)
        return True

    def _start_future(self, future: Execution, following: datetime | None) -> Execution | None:
        """Applies `overlap`, then the gate. Returns the future if it has to wait."""
        earlier = self._in_the_way()
        if earlier:
            overlap = self.agenda.spec.rules.effective_overlap
            if any(execution.manual for execution in earlier):
                return self._wait(future, _MANUAL_RUN)
            if overlap is Overlap.QUEUE:
                return self._wait(future, _EARLIER_RUN)
            if overlap is Overlap.SKIP:
                return self._skip_overlap(future, earlier)
            if self.starts:
                self._wake_by(self.now)
                return future
        if obstacle := self._start_in_place_of(earlier, future):
            return self._wait(future, obstacle)
        self.agenda = replace(self.agenda, run_count=self.agenda.run_count + 1)
        self.plan(following)
        return None

    def _start_chained(self, run: Execution) -> Obstacle | None:
        """Applies `overlap`, then the gate. Returns what the run has to wait for, if anything."""
        earlier = [other for other in self._in_the_way() if other.manual or other.attempts]
        if earlier:
            overlap = self.agenda.spec.rules.effective_overlap
            if any(other.manual for other in earlier):
                return _MANUAL_RUN
            # One that started only after this run's time had come is merely ahead of it in line.
            before = [e for e in earlier if e.attempts[0].start_time < run.planned_time]
            if overlap is Overlap.SKIP and before:
                if any(not e.running or self._alive_time(e) >= run.planned_time for e in before):
                    self.give_up(run, Reason.OVERLAP, "the run before it had not ended")
                    return None
                self._wake_by(self.now + _DOUBT)
            if overlap is not Overlap.REPLACE:
                return _EARLIER_RUN
            if self.starts:
                self._wake_by(self.now)
                return None
        return self._start_in_place_of(earlier, run)

    def _start_in_place_of(self, earlier: list[Execution], run: Execution) -> Obstacle | None:
        """Returns what stops the run, in which case the `earlier` go on."""
        replacing = (
            sum(e.running and e.behavior_id == run.behavior_id for e in earlier) if earlier else 0
        )
        if obstacle := self._obstacle(run, replacing):
            if replacing and obstacle.cause is WaitCause.LIMIT and self.gate.concurrency_room <= 0:
                # Its queue gets no turn while the behavior is full, though this run needs no room.
                self._wake_by(self.now + _REPLACING)
            return obstacle
        if obstacle := self._lock_obstacle(replacing=bool(earlier)):
            if earlier:
                # Its line gets no turn while its own run has the lock, even if the others leave.
                self._wake_by(self.now + _REPLACING)
            return obstacle
        for execution in earlier:
            self.cancel(execution, Reason.REPLACED, "a later run replaced it")
        self._start(run, replacing)
        return None

    def _skip_overlap(self, future: Execution, earlier: list[Execution]) -> Execution | None:
        """Skips only on evidence, since an outcome may be in hand somewhere, still unwritten."""
        if not all(execution.running for execution in earlier):
            self.skip(
                future, None, Reason.OVERLAP, "the run before it was still waiting for a retry"
            )
            return None
        lapsed = all(e.lease_end and e.lease_end < self.now for e in earlier)
        if not lapsed and self._confirm_overlap(future):
            return None
        self._wake_by(self.now + _DOUBT)
        return self._wait(future, _LAPSED_RUN if lapsed else _UNCONFIRMED_RUN)

    def _may_overlap(self) -> bool:
        skips = self.agenda.spec.rules.effective_overlap is Overlap.SKIP
        return skips and any(e.running and not e.manual for e in self.open.values())

    def _confirm_overlap(self, future: Execution) -> bool:
        alive_time = max(map(self._alive_time, self.open.values()))
        if alive_time >= future.planned_time:
            skip_overlapped(self, future, alive_time)
        return alive_time >= future.planned_time

    def _alive_time(self, execution: Execution) -> datetime:
        if self._open_calls is None or execution.latest_attempt in self._open_calls:
            return self.now
        return min(execution.alive_time or FIRST_TIME, self.now)

    def _superseded(self, execution: Execution) -> bool:
        """A due time whose first attempt was taken back is a late run like any other."""
        if execution.origin is Origin.CHAIN:
            # Each has a result of its own to work on, so none is dropped unless the user asks.
            return (
                self.agenda.spec.rules.catch_up is CatchUp.LATEST
                and not execution.attempts
                and any(
                    other.origin is Origin.CHAIN
                    and not other.attempts
                    and execution.planned_time < other.planned_time <= self.now
                    for other in self.open.values()
                )
            )
        future = self.agenda.future
        unstarted = not (execution.attempts or execution.manual or self.agenda.spec.rules.keeps_all)
        if not unstarted or future is None:
            return False
        # After the clock has stepped back, the future may be the earlier of the two.
        return execution.due_time < future.due_time and future.planned_time <= self.now

    def _obstacle(self, execution: Execution, replacing: int = 0) -> Obstacle | None:
        if (hold := self.gate.hold) and hold.stops(execution.policy):
            return Obstacle(WaitCause.HOLD, hold.detail)
        size = execution.input_size(self.agenda.spec.arguments)
        return self.gate.obstacle(size=size, replacing=replacing)

    def _lock_obstacle(self, *, replacing: bool = False) -> Obstacle | None:
        """It is asked last, so that a run joins the line only when nothing else stops it."""
        lock = self.agenda.spec.rules.lock_id
        if not lock:
            return None
        return lock_obstacle(lock, self.gate, () if replacing else self.open.values())

    def _in_the_way(self) -> list[Execution]:
        if not self.open or self.agenda.spec.rules.overlap is Overlap.ALLOW:
            return []
        return list(self.open.values())

    def _start(self, execution: Execution, replacing: int = 0) -> None:
        agenda, spec, now = self.agenda, self.agenda.spec, self.now
        send_by = self._stale_after(execution)
        if (spec.rules.exclusions or spec.calendar_dates) and not execution.manual:
            send_by = min(send_by, self._timetable.next_exclusion(now) - TICK)
        if not execution.attempts:
            self.agenda = replace(
                agenda, last_execution_id=execution.execution_id, last_execution_time=now
            )
        if agenda.error_cause and execution.policy.failure_counts:
            self._count_only_failed_attempts()
        attempt = Attempt(
            execution.planned_time, now, worker_id=self.gate.worker_id, revision=spec.revision
        )
        started = replace(
            execution,
            behavior_id=spec.behavior_id,
            entity_id=spec.entity_id,
            state=ExecutionState.RUNNING,
            detail="",
            wait_cause=None,
            attempts=(*execution.attempts, attempt),
            lock=spec.rules.lock_id,
            lease_end=now + self._settings.lease,
            alive_time=None,
            deadline=now + self._settings.timeout,
        )
        self.record(started)
        arguments = execution.arguments or spec.arguments
        self.starts.append(Start(started, arguments, send_by))
        self.gate = self.gate.after_start(execution.input_size(arguments), replacing)

    def _wait(self, execution: Execution, obstacle: Obstacle) -> Execution:
        if obstacle.cause in GATE_CAUSES:
            # A hold must not hide a manual run, which waits for something else.
            self._cause = self._cause or obstacle.cause
            # Runs that were planned together have waited equally long, whichever round finds them.
            since = max(execution.planned_time, self.agenda.last_execution_time or FIRST_TIME)
            self._waits_since = min(self._waits_since, since)
        if obstacle.cause is WaitCause.UNREACHABLE and execution.policy.failure_counts:
            self.note_error(ErrorCause.UNREACHABLE, obstacle.detail)
        elif (
            obstacle.cause is WaitCause.WORKER and self.agenda.error_cause is ErrorCause.UNREACHABLE
        ):
            self._count_only_failed_attempts()
        self._wake_by(self._stale_after(execution) + TICK)
        return replace(execution, detail=obstacle.detail, wait_cause=obstacle.cause)

    def _count_only_failed_attempts(self) -> None:
        """Whatever else was wrong with the schedule is over."""
        if self.agenda.retry_counter:
            self.note_error(ErrorCause.FAILED_ATTEMPT, self.agenda.last_error)
        else:
            self.note_error(None)

    def _wake_by(self, time: datetime) -> None:
        if self._wake is None or time < self._wake:
            self._wake = time

    def _stale_after(self, execution: Execution) -> datetime:
        return stale_after(execution, self.agenda, self._settings)

    def _why_stale(self, execution: Execution, waiter: Execution) -> tuple[Reason, str]:
        return why_stale(execution, self.agenda, self._settings, delay_cause(waiter))
