"""Counts failures in the transaction that records them, and holds a behavior that has too many."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import partial

import structlog

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import Decision, ScheduleEvent, ScheduleState
from tocsin.domain.audit import ResourceKind
from tocsin.domain.behavior import StoredBehavior
from tocsin.domain.brake import HoldAfterFailures, changes_count, hold_for, recount
from tocsin.domain.execution import Execution
from tocsin.domain.holds import hold_id_of
from tocsin.store import audit, behaviors, events, holds
from tocsin.store.transaction import Transaction

log = structlog.get_logger()


async def count_failures(
    transaction: Transaction,
    decisions: Iterable[Decision],
    stored: Mapping[str, StoredBehavior],
) -> None:
    brakes = {id: brake for id, it in stored.items() if (brake := it.behavior.hold_after_failures)}
    settled: dict[str, list[Execution]] = defaultdict(list)
    for decision in decisions if brakes else ():
        for run in filter(changes_count, decision.changes):
            if run.behavior_id in brakes:
                settled[run.behavior_id].append(run)
    if not settled:
        return
    # A round of dispatch takes the same lock before it reads the holds, so none starts a run after
    # this commit.
    locked = await behaviors.read(transaction, settled, "FOR NO KEY UPDATE")
    now = await transaction.now()
    held = {hold.hold_id for hold in await holds.read(transaction) if hold.in_force(now)}
    for behavior_id in locked:
        # Nothing counts during the hold, so that a release starts the count afresh.
        if hold_id_of(behavior_id) not in held:
            await _count(transaction, behavior_id, brakes[behavior_id], settled[behavior_id], now)


async def _count(
    transaction: Transaction,
    behavior_id: str,
    brake: HoldAfterFailures,
    settled: list[Execution],
    now: datetime,
) -> None:
    before = await holds.counted_failures(transaction, behavior_id)
    failures = recount(brake, before, settled, now)
    reached = len(failures) >= brake.count
    await holds.change_counted_failures(
        transaction, behavior_id, before, [] if reached else failures
    )
    if reached:
        hold = hold_for(behavior_id, brake, len(failures), now)
        await holds.put(transaction, hold, now)
        audit.record(transaction, ResourceKind.HOLD, hold.hold_id, SYSTEM, now, None, hold)
        told = [
            ScheduleEvent(name, ScheduleState.RETRY, SYSTEM, f"{hold.hold_id}, since {hold.note}")
            for name in sorted({failure.schedule_id for failure in failures})
        ]
        await events.append(transaction, [], told, now)
        transaction.after_commit.append(
            partial(log.warning, "behavior held", behavior_id=behavior_id, note=hold.note)
        )
