"""What the event log leaves out, so that dispatch need not write it: read only for watchers.

A batch may tell of hundreds of large values, so these come in parts that each fit in a message.
"""

from tocsin.domain.execution import OPEN_STATES, Event
from tocsin.domain.revisions import ScheduleChange
from tocsin.engine.context import Context
from tocsin.engine.feed import cursor_expired
from tocsin.store import executions, revisions
from tocsin.store.events import EventBatch

_PART_EVENTS = 200
# As a `Struct`, JSON can be six times as large.
_PART_BYTES = 256 * 1024


async def labels(context: Context, batch: EventBatch) -> dict[str, dict[str, str]]:
    """Those that the schedules of the batch's executions had at its time."""
    schedule_ids = {event.schedule_id for event in batch.events}
    async with context.database.transaction(read_only=True) as transaction:
        return await revisions.labels_at(transaction, schedule_ids, batch.place.time)


async def results(
    context: Context, batch: EventBatch, first: int
) -> list[tuple[Event, str | None]]:
    """Some of the batch's events, from `first` on, with the result of each that is final."""
    events = batch.events[first : first + _PART_EVENTS]
    found: dict[str, str | None] = {}
    if ended := [event.execution_id for event in events if event.state not in OPEN_STATES]:
        async with context.database.transaction(read_only=True) as transaction:
            found = await executions.results(transaction, ended, _PART_BYTES)
    part = []
    for event in events:
        result = "" if event.state in OPEN_STATES else found.get(event.execution_id, "")
        if result is None:
            break
        part.append((event, result or None))
    return part


async def changes(context: Context, batch: EventBatch, first: int) -> list[ScheduleChange]:
    """Some of the batch's schedule events, from `first` on, with their definitions."""
    events = batch.schedule_events[first : first + _PART_EVENTS]
    keys = [(it.schedule_id, n) for it in events for n in (it.earlier_revision, it.revision)]
    async with context.database.transaction(read_only=True) as transaction:
        count = max(await revisions.how_many_fit(transaction, keys, 2 * _PART_BYTES) // 2, 1)
        found = await revisions.read(transaction, set(keys[: 2 * count]))
    if not found.keys() >= set(keys[: 2 * count]):
        raise cursor_expired()
    return [
        ScheduleChange(
            it, found[it.schedule_id, it.earlier_revision], found[it.schedule_id, it.revision]
        )
        for it in events[:count]
    ]
