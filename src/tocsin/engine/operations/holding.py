"""Setting and releasing holds. Neither touches a schedule, so neither takes longer for many."""

from collections.abc import Sequence
from datetime import datetime

from tocsin.domain.agenda import Agenda
from tocsin.domain.errors import NotFound
from tocsin.domain.holds import Hold, HoldsInForce, placed
from tocsin.domain.limits import suggestion
from tocsin.engine.context import Context
from tocsin.store import holds
from tocsin.store.transaction import Transaction


async def hold(context: Context, wanted: Hold) -> tuple[Hold, datetime]:
    """Also returns the time."""
    async with context.database.transaction() as transaction:
        return await place(transaction, wanted), await transaction.now()


async def place(transaction: Transaction, wanted: Hold) -> Hold:
    await holds.take_turn(transaction)
    now, stored = await transaction.now(), await holds.read(transaction)
    current = {hold.hold_id: hold for hold in stored if not hold.ended(now)}
    result = placed(wanted, current, now)
    if result != current.get(result.hold_id):
        await holds.delete(transaction, [hold for hold in stored if hold.ended(now)], now)
        await holds.put(transaction, result, now)
    return result


async def release(context: Context, hold_id: str) -> None:
    async with context.database.transaction() as transaction:
        await holds.take_turn(transaction)
        stored = {hold.hold_id: hold for hold in await holds.read(transaction)}
        if hold_id in stored:
            await holds.delete(transaction, [stored[hold_id]], await transaction.now())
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
