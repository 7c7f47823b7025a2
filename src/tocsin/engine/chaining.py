"""What chains do as a follower of the event log."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from tocsin.domain import chaining
from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.execution import OPEN_STATES, ExecutionState
from tocsin.engine import committing
from tocsin.store import agendas, chains, clock_jumps, followers
from tocsin.store.events import EventBatch
from tocsin.store.transaction import Transaction

# Each may have a result of 256 KiB.
_PARENTS_AT_ONCE = 100


class Chaining:
    name = chains.FOLLOWER

    async def wanted_states(self, transaction: Transaction) -> Collection[ExecutionState]:
        return set(ExecutionState) - OPEN_STATES

    async def react(
        self, transaction: Transaction, batches: Sequence[EventBatch], now: datetime
    ) -> None:
        ends = [
            (event, batch.place.position)
            for batch in batches
            for event in batch.events
            if event.state not in OPEN_STATES
        ]
        followed = await chains.children(transaction, {event.schedule_id for event, _ in ends})
        ends = [(event, position) for event, position in ends if event.schedule_id in followed]
        for start in range(0, len(ends), _PARENTS_AT_ONCE):
            some = ends[start : start + _PARENTS_AT_ONCE]
            child_ids = {name for event, _ in some for name in followed[event.schedule_id]}
            await _follow(transaction, {e.execution_id: at for e, at in some}, child_ids)

    async def catch_up(self, transaction: Transaction, now: datetime) -> None:
        if not await chains.exist(transaction):
            await followers.stop(transaction, self.name)


async def _follow(
    transaction: Transaction, positions: Mapping[str, int], child_ids: Collection[str]
) -> None:
    """`positions` says where in the log each of the parents' executions ended."""
    ended = await chains.lock_ended(transaction, list(positions))
    children = await agendas.lock_all(transaction, child_ids)
    # A link is read under its child's lock, since a reactivation moves it.
    found = await chains.links_from(transaction, {parent.schedule_id for parent in ended})
    links = {link.schedule_id: link for link in found}
    all_ran = all(parent.attempts for parent in ended)
    jumps = [] if all_ran else await clock_jumps.latest_first(transaction)
    now = await transaction.now()

    def rule(child: Agenda) -> Decision:
        link = links[child.schedule_id]
        parents = (
            parent
            for parent in ended
            if parent.schedule_id == link.parent_id
            and positions[parent.execution_id] > link.position
        )
        return chaining.follow(child, parents, jumps, now, readable=link.readable)

    faults: dict[str, Exception] = {}
    decisions = committing.judge_each((c for c in children if c.schedule_id in links), rule, faults)
    await agendas.set_aside(transaction, faults)
    await committing.save(transaction, decisions, now)
