"""Removes old history in small batches, one replica at a time."""

import asyncio

from tocsin.domain.clock_jumps import cutoff
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.store import clock_jumps, retention

_LONGEST_PAUSE_SECONDS = 10
_BETWEEN_BATCHES_SECONDS = 0.02


async def keep_history_short(context: Context) -> None:
    span = context.settings.retention

    async def sweep() -> None:
        more = False
        for step in retention.STEPS:
            async with context.database.transaction(for_loop=True) as transaction:
                if await retention.take_turn(transaction):
                    now = await transaction.now()
                    jumps = await clock_jumps.latest_first(transaction)
                    more |= await step(transaction, cutoff(jumps, now, span))
        pause = min(span.total_seconds() / 4, _LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(_BETWEEN_BATCHES_SECONDS if more else pause)

    await loops.repeat("retention", sweep)
