"""Status, hold and forecast."""

import asyncio
from datetime import datetime

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.access import Caller, Permit
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.errors import Unavailable
from tocsin.domain.forecasting import Forecast, forecast
from tocsin.engine.context import Context
from tocsin.offloading import in_turn
from tocsin.store import agendas, alerts, behaviors, cluster
from tocsin.store.alerts import Undelivered
from tocsin.store.cluster import Backlog, Hold
from tocsin.store.database import REPLY_SECONDS


class Status(Struct, frozen=True):
    time: datetime
    hold: Hold | None = None
    schedules: dict[ScheduleState, int] = {}
    running: int = 0
    backlog: Backlog = Backlog({}, None, 0, [])
    undelivered_alerts: list[Undelivered] = []
    partial: bool = False


async def status(context: Context, permit: Permit) -> Status:
    """A replica that is not ready must be able to say why, so it answers without the database."""
    database = context.database
    try:
        async with asyncio.timeout(None if database.health.ready else REPLY_SECONDS):
            return await _read_status(context, permit.caller)
    except Unavailable:
        if database.health.ready:
            raise
    except TimeoutError:
        pass
    return Status(database.clock.now(), partial=True)


async def _read_status(context: Context, caller: Caller) -> Status:
    viewer = caller.viewer
    async with context.database.transaction(read_only=True) as transaction:
        return Status(
            await transaction.now(),
            await cluster.hold(transaction),
            await cluster.count_schedules(transaction, viewer),
            await cluster.count_running(transaction, viewer),
            await cluster.backlog(transaction, viewer),
            await alerts.undelivered(transaction, caller),
        )


async def hold(context: Context, by: str, note: str) -> Hold:
    async with context.database.transaction() as transaction:
        return await cluster.set_hold(transaction, by, note)


async def release(context: Context) -> None:
    async with context.database.transaction() as transaction:
        await cluster.release(transaction)


async def forecast_page(
    context: Context, permit: Permit, time: datetime, after: str, limit: int
) -> list[Forecast]:
    """What each schedule that has something to decide by `time` would do."""
    limits.check_time("time", time)
    async with context.database.transaction(read_only=True) as transaction:
        pending = await agendas.read_pending(transaction, time, permit.caller.viewer, after, limit)
        used = await behaviors.read(transaction, {agenda.job.behavior_id for agenda in pending})
    return [
        forecast(agenda, context.run_settings(used.get(agenda.job.behavior_id)), time)
        async for _, agenda in in_turn(pending)
    ]
