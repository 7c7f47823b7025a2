"""Takes from the queues of waiting runs those that can start, or now wait for another cause."""

from collections.abc import Iterable, Mapping, Set
from datetime import datetime, timedelta

from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.gate import UNLIMITED, WaitCause
from tocsin.domain.limits import LAST_TIME
from tocsin.domain.workers import ANY_ENTITY
from tocsin.engine.polls import Polls
from tocsin.engine.routes import Route
from tocsin.engine.sender import Sender
from tocsin.store import agendas, holds
from tocsin.store.transaction import Transaction

Queue = tuple[str, WaitCause]

WHILE_WAITING = timedelta(seconds=1)
_WHILE_RELEASING = timedelta(milliseconds=100)
_FEW_ENTITIES = 100


class Queues:
    def __init__(self, sender: Sender, polls: Polls) -> None:
        self._sender = sender
        self._polls = polls
        self._partly_held: set[str] = set()
        """The behaviors in whose queues the last round found runs that a hold has since stopped."""
        self._emptying_lines: set[str] = set()
        """The locks whose lines the last round found to have runs that cannot use their turn."""

    def clear(self) -> None:
        self._polls.queued = {}

    def note_held(self, held: Iterable[Agenda]) -> None:
        self._partly_held = {
            agenda.spec.behavior_id
            for agenda in held
            if agenda.wait_cause not in (None, WaitCause.HOLD)
            and not any(run.manual for run in agenda.open)
        }

    def note_lines(self, decisions: Iterable[Decision]) -> None:
        self._emptying_lines = {
            lock
            for decision in decisions
            if (lock := decision.before.wait_lock)
            and decision.after.wait_cause in (WaitCause.HOLD, WaitCause.UNREACHABLE)
        }

    async def lock_released(
        self, transaction: Transaction, names: Set[str], now: datetime, most: int
    ) -> tuple[list[Agenda], datetime]:
        """From those of these queues of holds whose hold is over. Also says when to look again."""
        stored = await holds.read(transaction)
        ends = {hold.queue: hold.end_time or LAST_TIME for hold in stored if hold.in_force(now)}
        turns = [(name, WaitCause.HOLD, most) for name in names - ends.keys()]
        locked = await agendas.lock_waiting(transaction, turns, most) if turns else []
        return locked, min(ends.get(name, now + _WHILE_RELEASING) for name in names)

    async def lock_turns(
        self, transaction: Transaction, queues: list[Queue], routes: Mapping[str, Route], most: int
    ) -> list[Agenda]:
        in_line = any(cause is WaitCause.LOCK for _, cause in queues)
        queues = [(id, cause) for id, cause in queues if cause is not WaitCause.LOCK]
        polled = {id for id, _ in queues if routes[id].polled}
        queued = self._polls.queued = await self._waiting_entities(transaction, polled)
        turns: list[tuple[str, WaitCause, int]] = []
        by_entity: list[tuple[str, WaitCause, str, int]] = []
        for behavior_id, cause in queues:
            route = routes[behavior_id]
            gate = route.gate(self._sender.room, self._sender.byte_room(route.target))
            size = UNLIMITED if cause is WaitCause.MEMORY else 0
            obstacle = gate.obstacle(size=size)
            room = min(gate.room, most)
            if obstacle is None and behavior_id in self._partly_held:
                # Held runs use no room, and a few at a time they would be long in others' way.
                turns.append((behavior_id, cause, most))
            elif route.polled:
                # Polls come and go, so only the roster moves such a run to another cause.
                rooms = {} if obstacle else self._rooms(behavior_id, queued[behavior_id], room)
                if room := rooms.pop(ANY_ENTITY, 0):
                    turns.append((behavior_id, cause, room))
                by_entity += [(behavior_id, cause, id, room) for id, room in rooms.items() if room]
            elif obstacle is None:
                turns.append((behavior_id, cause, room))
            elif obstacle.cause not in (cause, WaitCause.CONNECTING):
                turns.append((behavior_id, cause, most))
        turns.sort(key=lambda turn: turn[0] in self._partly_held)
        locked = await agendas.lock_waiting(transaction, turns, most) if turns else []
        if by_entity:
            locked += await agendas.lock_waiting_by_entity(transaction, by_entity, most)
        if in_line:
            locked += await agendas.lock_next_in_line(transaction, most)
            if self._emptying_lines:
                # One to a round, they would keep the lock idle for long.
                locked += await agendas.lock_in_line(transaction, self._emptying_lines, most)
        return locked

    def _rooms(self, behavior_id: str, waiting: Set[str] | None, most: int) -> dict[str, int]:
        asked = self._polls.entities(behavior_id)
        entity_ids = asked if waiting is None else asked & {ANY_ENTITY, *waiting}
        return {id: self._polls.room(behavior_id, id, most) for id in entity_ids}

    async def _waiting_entities(
        self, transaction: Transaction, behavior_ids: Set[str]
    ) -> dict[str, Set[str] | None]:
        """None where listing them would cost more than a look at each entity that has a poll."""
        limits = {
            behavior_id: _FEW_ENTITIES + len(asked)
            for behavior_id in behavior_ids
            if (asked := self._polls.entities(behavior_id) - {ANY_ENTITY})
        }
        found = await agendas.waiting_entities(transaction, limits) if limits else {}
        complete = {id: set(ids) for id, ids in found.items() if len(ids) < limits[id]}
        return {behavior_id: complete.get(behavior_id) for behavior_id in behavior_ids}
