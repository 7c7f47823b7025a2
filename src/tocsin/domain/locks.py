"""Whose turn it is, among the runs that share a lock.

A lock is held by a running attempt and by nothing else, so whatever ends an attempt frees it.
A run never waits while it holds one, which is why there can be no deadlock.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.execution import Execution
from tocsin.domain.gate import Gate, Obstacle, WaitCause
from tocsin.domain.limits import FIRST_TIME, LAST_TIME

Place = tuple[datetime, datetime, str]
"""Since when a schedule has waited, when it last ran, and its id. The lowest is first in line."""

# These pass by themselves. If they cost a run its place, it could go back and forth for ever
# between a busy lock and a busy behavior.
_KEEP_THE_PLACE = frozenset({WaitCause.LIMIT, WaitCause.MEMORY, WaitCause.WORKER})


@dataclass
class Locks:
    """The locks at hand, as they stand during one round of decisions."""

    holders: dict[str, str] = field(default_factory=dict)
    """The id of the execution that holds each."""
    first: dict[str, Place] = field(default_factory=dict)
    """The first in the line for each."""

    def gate_for(self, agenda: Agenda, gate: Gate) -> Gate:
        lock = agenda.spec.rules.lock_id
        taken = bool(lock) and self._taken(lock, agenda)
        return gate if taken == gate.lock_taken else replace(gate, lock_taken=taken)

    def note(self, decision: Decision) -> None:
        for start in decision.starts:
            if start.execution.lock:
                self.holders[start.execution.lock] = start.execution.execution_id

    def _taken(self, lock: str, agenda: Agenda) -> bool:
        if (holder := self.holders.get(lock)) and not agenda.find(holder):
            return True
        return lock in self.first and self.first[lock] < place_of(agenda)


def place_of(agenda: Agenda) -> Place:
    last_run = agenda.last_execution_time or FIRST_TIME
    return agenda.wait_since or LAST_TIME, last_run, agenda.schedule_id


def lock_obstacle(lock: str, gate: Gate, own: Iterable[Execution]) -> Obstacle | None:
    """`own` are the schedule's other runs, less those that this one would replace."""
    if gate.lock_taken or any(other.running and other.lock == lock for other in own):
        return Obstacle(WaitCause.LOCK, f"it is another run's turn at the lock {lock!r}")
    return None


def line_of(agenda: Agenda, cause: WaitCause | None) -> str | None:
    """The line in which it stands once it waits for `cause`. One that is held, or whose executor
    is down, steps out of it, and comes back with its `wait_since`."""
    lock = agenda.spec.rules.lock_id
    stays = agenda.wait_lock == lock and cause in _KEEP_THE_PLACE
    return lock if cause is WaitCause.LOCK or stays else None
