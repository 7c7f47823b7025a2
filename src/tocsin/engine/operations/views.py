"""Schedules as callers are shown them, and what a write did."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from tocsin.domain.access import AccessLevel
from tocsin.domain.agenda import RunSettings
from tocsin.domain.behavior import StoredBehavior
from tocsin.domain.execution import Execution
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.store import behaviors
from tocsin.store.schedules import ScheduleWithAgenda


class ScheduleForCaller(ScheduleWithAgenda, frozen=True):
    """With what depends on its behavior and on the caller."""

    settings: RunSettings
    level: AccessLevel | None
    recent: Sequence[Execution] = ()


class Change(Struct, frozen=True):
    id: str
    created: bool = False
    fields: Sequence[str] = ()


async def views_of(
    context: Context,
    guard: Guard,
    found: Sequence[ScheduleWithAgenda],
    created: Collection[str] = (),
    used: Mapping[str, StoredBehavior] | None = None,
) -> list[ScheduleForCaller]:
    """The caller controls what it has `created`, also in a dry run, which stores no grant."""
    owned = dict.fromkeys(created, AccessLevel.FULL_CONTROL)
    rights = await guard.rights([stored.schedule_id for stored in found])
    if used is None:
        used = await behaviors.read(guard.transaction, {it.agenda.spec.behavior_id for it in found})
    return [
        ScheduleForCaller(
            stored.schedule,
            stored.agenda,
            context.run_settings(used.get(stored.agenda.spec.behavior_id)),
            owned.get(stored.schedule_id) or rights.level(stored.schedule_id),
        )
        for stored in found
    ]
