"""Status and forecast."""

import asyncio
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.access import Caller, Permit
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.errors import Unavailable
from tocsin.domain.forecasting import ForecastInput, ForecastQuery, ForecastTotals, forecast
from tocsin.domain.gate import Gate
from tocsin.domain.holds import Hold, HoldsInForce
from tocsin.domain.selector import check_selector
from tocsin.domain.workers import absence
from tocsin.engine.context import Context
from tocsin.engine.routes import Router
from tocsin.offloading import each_aside, in_turn
from tocsin.store import agendas, alerts, behaviors, cluster, holds, locks
from tocsin.store.alerts import Undelivered
from tocsin.store.cluster import Backlog, Unreached
from tocsin.store.database import REPLY_SECONDS

_MOST_COUNTED = 20_000
_MOST_RECORDS_COUNTED = 200_000
_COUNTED_AT_ONCE = 100


class Status(Struct, frozen=True):
    time: datetime
    holds: list[Hold] = []
    schedules: dict[ScheduleState, int] = {}
    running_executions: int = 0
    backlog: Backlog = Backlog({}, None, None, 0)
    undelivered_alerts: list[Undelivered] = []
    unreachable_executors: list[Unreached] = []
    partial: bool = False


async def status(context: Context, router: Router, permit: Permit) -> Status:
    """A replica that is not ready must be able to say why, so it answers without the database."""
    database = context.database
    try:
        async with asyncio.timeout(None if database.health.ready else REPLY_SECONDS):
            return await _read_status(context, router, permit.caller)
    except Unavailable:
        if database.health.ready:
            raise
    except TimeoutError:
        pass
    return Status(database.clock.now(), partial=True)


async def _read_status(context: Context, router: Router, caller: Caller) -> Status:
    viewer = caller.viewer
    async with context.database.transaction(read_only=True) as transaction:
        now = await transaction.now()
        current = [hold for hold in await holds.read(transaction) if not hold.ended(now)]
        unreached = await cluster.unreached(
            transaction, viewer, now - absence(context.settings.lease)
        )
        # While no run waits for an executor, only a try can tell whether it is back.
        idle = {it.behavior_id for it in unreached if not it.waiting_schedules}
        to_probe = await behaviors.read(transaction, idle) if idle else {}
        status = Status(
            now,
            await holds.shown_to(transaction, viewer, current),
            await cluster.count_schedules(transaction, viewer),
            await cluster.count_running(transaction, viewer),
            await cluster.backlog(transaction, viewer),
            await alerts.undelivered(transaction, caller),
        )
    back = {name for name, obstacle in (await router.probe(to_probe)).items() if not obstacle}
    still_down = [it for it in unreached if it.behavior_id not in back]
    return replace(status, unreachable_executors=still_down)


async def forecast_page(
    context: Context, permit: Permit, query: ForecastQuery, after: str, limit: int
) -> list[ForecastInput]:
    """The schedules that have something to decide by the query's time."""
    limits.check_time("time", query.time)
    check_selector(query.selector)
    async with context.database.transaction(read_only=True) as transaction:
        pending = await agendas.read_pending(transaction, query, permit.caller.viewer, after, limit)
        used = await behaviors.read(transaction, {agenda.spec.behavior_id for agenda in pending})
        stored = await holds.read(transaction)
        staying = [hold for hold in stored if hold.hold_id != query.without_hold_id]
        held = await holds.covering(transaction, HoldsInForce(staying, query.time), pending)
        lock_states = await locks.read(
            transaction, {it.spec.rules.lock_id for it in pending} - {""}
        )
    return [
        ForecastInput(
            agenda,
            context.run_settings(used.get(agenda.spec.behavior_id)),
            query.time,
            lock_states.gate_for(agenda, Gate(held.get(agenda.schedule_id))),
        )
        async for _, agenda in in_turn(pending)
    ]


async def forecast_totals(context: Context, permit: Permit, query: ForecastQuery) -> ForecastTotals:
    totals, after, schedules, records = ForecastTotals(), "", 0, 0
    while page := await forecast_page(context, permit, query, after, _COUNTED_AT_ONCE):
        async for one in each_aside(forecast(*it) for it in page):
            if schedules >= _MOST_COUNTED or records >= _MOST_RECORDS_COUNTED:
                totals.truncated = True
                return totals
            totals.add(one)
            schedules += 1
            records += len(one.would_run) + len(one.would_skip) + len(one.would_wait)
        after = page[-1].agenda.schedule_id
    return totals
