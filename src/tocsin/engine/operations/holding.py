"""Setting and releasing holds. Neither touches a schedule, so neither takes longer for many."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain.access import Permit
from tocsin.domain.agenda import Agenda
from tocsin.domain.audit import ResourceKind, differing
from tocsin.domain.clock_jumps import cutoff
from tocsin.domain.errors import NotFound
from tocsin.domain.holds import MOST_HOLDS, Hold, HoldsInForce, displaced, hold_id_of, placed
from tocsin.domain.limits import suggestion
from tocsin.domain.namespace import Namespace
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.store import audit, clock_jumps, holds, namespaces
from tocsin.store.transaction import Transaction

_KEPT_AFTER_END = timedelta(hours=1)


async def hold(context: Context, permit: Permit, wanted: Hold) -> tuple[Hold, datetime]:
    """Also returns the time."""
    selector, name = wanted.selector, wanted.hold_id
    if not (name or permit.caller.admin):
        name = selector.schedule_id or selector.id_prefix or selector.behavior_id
    async with context.database.transaction() as transaction:
        namespace = await Guard(transaction, permit).require_owner("hold", name, lock=True)
        return await place(transaction, wanted, namespace), await transaction.now()


async def place(transaction: Transaction, wanted: Hold, namespace: Namespace | None = None) -> Hold:
    await holds.take_turn(transaction)
    now, stored = await transaction.now(), await holds.read(transaction)
    teams = await namespaces.read(transaction, {hold.namespace_id for hold in stored})
    current = {
        hold.hold_id: hold
        for hold in stored
        if not hold.ended(now) and teams.get(hold.namespace_id) == namespace
    }
    if earlier := displaced(wanted, current, now):
        await holds.put(transaction, earlier, now)
        _record(transaction, wanted.held_by, now, current.pop(""), earlier)
    result = placed(wanted, current, now, namespace)
    if result != current.get(result.hold_id):
        await _forget_ended(transaction, stored, now)
        await holds.put(transaction, result, now)
        _record(transaction, wanted.held_by, now, current.get(result.hold_id), result)
    return result


def _record(transaction: Transaction, by: str, now: datetime, old: Hold | None, new: Hold) -> None:
    # What the server fills in is no change.
    asked = old and replace(old, queue=new.queue, create_time=new.create_time)
    fields = differing(asked, new)
    audit.record(transaction, ResourceKind.HOLD, new.hold_id, by, now, old, new, fields)


async def _forget_ended(transaction: Transaction, stored: list[Hold], now: datetime) -> None:
    """One that only a wrong clock has ended must be there when the clock is put right."""
    surely = cutoff(await clock_jumps.latest_first(transaction), now, _KEPT_AFTER_END)
    before = surely if len(stored) < 2 * MOST_HOLDS else now
    await holds.delete(transaction, [hold for hold in stored if hold.ended(before)], now)


async def with_an_end(
    context: Context,
    permit: Permit,
    schedule_id: str,
    behavior_id: str,
    entity_id: str,
    labels: Mapping[str, str],
) -> list[Hold]:
    """The holds that a preview goes by. What follows one with no end cannot be foretold."""
    async with context.database.transaction(read_only=True) as transaction:
        covering = [
            hold
            for hold in await holds.read(transaction)
            if hold.end_time
            and not hold.failing
            and hold.selector.matches(schedule_id, behavior_id, entity_id, labels)
        ]
        return await holds.shown_to(transaction, permit.caller.viewer, covering)


async def release(context: Context, permit: Permit, hold_id: str) -> None:
    async with context.database.transaction() as transaction:
        # It is judged by its id alone, so that a stranger does not learn whether it exists.
        owned = hold_id.removeprefix(hold_id_of(""))
        namespace = await Guard(transaction, permit).require_owner("hold", owned)
        await holds.take_turn(transaction)
        stored = {
            hold.hold_id: hold
            for hold in await holds.read(transaction)
            if permit.caller.admin or (namespace and hold.namespace_id == namespace.namespace_id)
        }
        if hold_id in stored:
            old, by, now = stored[hold_id], permit.caller.principal, await transaction.now()
            await holds.delete(transaction, [old], now)
            audit.record(transaction, ResourceKind.HOLD, hold_id, by, now, old, None)
        elif hold_id:
            raise NotFound(f"there is no hold {hold_id!r}{suggestion(hold_id, stored)}")


async def freezes_on(
    transaction: Transaction, agendas: Sequence[Agenda], now: datetime
) -> dict[str, Hold]:
    """The strict holds on these. The gate stops a manual run that gets in as one begins."""
    strict = HoldsInForce((hold for hold in await holds.read(transaction) if hold.strict), now)
    return await holds.covering(transaction, strict, agendas)


async def refuse_during_freeze(transaction: Transaction, agenda: Agenda, now: datetime) -> None:
    if hold := (await freezes_on(transaction, [agenda], now)).get(agenda.schedule_id):
        raise hold.refusal()
