"""The heart of every round, early or late: decides on locked agendas, and readies their calls."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision, Start
from tocsin.domain.deciding import decide
from tocsin.domain.holds import Hold, HoldsInForce
from tocsin.domain.locks import Locks
from tocsin.engine import committing
from tocsin.engine.polls import Poll
from tocsin.engine.queues import Queues
from tocsin.engine.routes import Route
from tocsin.engine.sender import CallGroup, Carrier, Sender
from tocsin.store import agendas, behaviors, holds, locks
from tocsin.store.transaction import Transaction


class Starter:
    def __init__(self, sender: Sender, waiting: Queues) -> None:
        self._sender = sender
        self._waiting = waiting
        self.last_batch = 0

    async def decide(
        self,
        transaction: Transaction,
        locked: list[Agenda],
        routes: dict[str, Route],
        now: datetime,
        call_groups: list[CallGroup],
    ) -> list[Decision]:
        """Writes the decisions, and adds their attempts to `call_groups`."""
        self.last_batch = len(locked)
        by_behavior: dict[str, dict[str, Agenda]] = defaultdict(dict)
        for agenda in locked:
            by_behavior[agenda.spec.behavior_id][agenda.schedule_id] = agenda
        named = {lock for agenda in locked if (lock := agenda.spec.rules.lock_id)}
        lock_states = Locks()
        if named:
            lock_states = await locks.reserve(transaction, named)
            # A holder may have ended since the time was read, and nothing starts before that.
            now = await transaction.now()
        # Read under the behaviors' locks, which a failure that sets a hold also takes.
        in_force = HoldsInForce(await holds.read(transaction), now)
        held = await holds.covering(transaction, in_force, locked)
        self._waiting.note_held(agenda for agenda in locked if agenda.schedule_id in held)
        decisions: list[Decision] = []
        faults: dict[str, Exception] = {}
        recent_starts = {}
        # One poll may serve several behaviors, so the one with the oldest run goes first.
        for behavior_id in filter(routes.__contains__, by_behavior):
            route = routes[behavior_id]
            decided, carried = self._decide_route(
                by_behavior[behavior_id].values(), route, held, lock_states, now, faults
            )
            decisions += decided
            if carried and route.target:
                call_groups += [self._sender.prepare(route.target, *it) for it in carried.items()]
                if route.rate:
                    route.note_starts(now, sum(map(len, carried.values())))
                    recent_starts[behavior_id] = route.recent_starts
        self._waiting.note_lines(decisions if named else ())
        await agendas.set_aside(transaction, faults)
        await behaviors.put_recent_starts(transaction, recent_starts)
        await committing.save(transaction, decisions, now)
        return decisions

    def _decide_route(
        self,
        locked: Iterable[Agenda],
        route: Route,
        held: Mapping[str, Hold],
        lock_states: Locks,
        now: datetime,
        faults: dict[str, Exception],
    ) -> tuple[list[Decision], dict[Carrier, list[Start]]]:
        gate = route.gate(self._sender.room, self._sender.byte_room(route.target))
        carried: dict[Carrier, list[Start]] = defaultdict(list)

        def rule(agenda: Agenda) -> Decision:
            nonlocal gate
            carrier, gate = route.carrier_for(agenda, gate)
            if held:
                gate = replace(gate, hold=held.get(agenda.schedule_id))
            decision, gate = decide(
                agenda, lock_states.gate_for(agenda, gate), route.settings, now, self._sender.calls
            )
            lock_states.note(decision)
            if carrier and decision.starts:
                carried[carrier] += decision.starts
                if isinstance(carrier, Poll):
                    carrier.reserve(agenda, len(decision.starts))
            return decision

        return committing.judge_each(locked, rule, faults), carried
