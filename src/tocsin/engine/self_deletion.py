"""Deletes finished schedules when their `delete_after_finish` has passed."""

import asyncio
import math

from tocsin.domain import editing
from tocsin.domain.access import SYSTEM
from tocsin.domain.clock_jumps import doubtful
from tocsin.domain.revisions import revise
from tocsin.engine import committing, loops
from tocsin.engine.context import Context
from tocsin.offloading import in_turn
from tocsin.store import clock_jumps, schedules
from tocsin.store.health import ProblemCause

_BATCH = 100
_BETWEEN_LOOKS_SECONDS = 1


async def delete_finished(context: Context) -> None:
    database, cycle = context.database, context.settings.schedule_cycle.total_seconds()
    changed = asyncio.Event()
    database.subscribers.append(lambda hint: changed.set() if hint.events else None)

    async def look() -> None:
        changed.clear()
        async with database.transaction(read_only=True, for_loop=True) as transaction:
            time = await schedules.next_self_delete_time(transaction)
        seconds = (time - database.clock.now()).total_seconds() if time else math.inf
        while seconds <= 0 and await _delete_batch(context) == _BATCH:
            pass
        await asyncio.sleep(_BETWEEN_LOOKS_SECONDS)
        await loops.wait(changed, min(seconds, cycle) - _BETWEEN_LOOKS_SECONDS)

    await loops.repeat("self-deletion", look)


async def _delete_batch(context: Context) -> int:
    async with context.database.transaction(for_loop=True) as transaction:
        context.database.refuse_while(ProblemCause.REPLICA_OUTDATED)
        now = await transaction.now()
        # A correction of the clock plans again what the step skipped, unless that is deleted.
        if doubtful(await clock_jumps.latest_first(transaction), now):
            return 0
        edits = [
            revise(it.schedule, it.schedule, editing.delete(it.agenda, SYSTEM, now), SYSTEM, now)
            async for _, it in in_turn(
                await schedules.lock_to_self_delete(transaction, now, _BATCH)
            )
        ]
        await committing.save_edits(transaction, edits, now)
    return len(edits)
