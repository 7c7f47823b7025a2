"""Reading schedules, and switching them off and on."""

from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.access import Permit
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.bulk import BulkAction
from tocsin.domain.errors import Denied, NotFound
from tocsin.domain.revisions import revise
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.operations import linking
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.views import ScheduleForCaller, views_of
from tocsin.store import chains, executions, schedules
from tocsin.store.schedules import ScheduleQuery, ScheduleWithAgenda

_MOST_RECENT = 50


async def get(context: Context, permit: Permit, schedule_id: str) -> ScheduleForCaller:
    async with context.database.shared_transaction(read_only=True) as transaction:
        guard = Guard(transaction, permit)
        stored = await guard.permitted(schedule_id)
        return (await views_of(context, guard, [stored]))[0]


async def page(
    context: Context, permit: Permit, query: ScheduleQuery, recent: int, after: str, limit: int
) -> list[ScheduleForCaller]:
    limits.check_count("recent_executions", recent, _MOST_RECENT)
    limits.check_count("skip", query.skip, 2**31 - 1)
    async with context.database.transaction(read_only=True) as transaction:
        found = await schedules.page(transaction, query, permit.caller.viewer, after, limit)
        views = await views_of(context, Guard(transaction, permit), found)
        if not recent:
            return views
        ids, now = [stored.schedule_id for stored in found], await transaction.now()
        ended = await executions.recent(transaction, ids, now, recent)
    for index, view in enumerate(views):
        still_open = (replace(execution, attempts=()) for execution in view.agenda.open)
        latest = [*still_open, *ended.get(view.schedule_id, ())]
        latest.sort(key=lambda execution: execution.execution_id, reverse=True)
        views[index] = replace(view, recent=latest[:recent])
    return views


async def switch(
    context: Context, permit: Permit, schedule_id: str, action: BulkAction, etag: str = ""
) -> ScheduleForCaller:
    """Deactivates, reactivates or deletes one schedule."""
    by = permit.caller.principal
    async with context.database.shared_transaction() as transaction:
        guard = Guard(transaction, permit)
        try:
            stored = await guard.permitted(schedule_id, lock=True)
        except (NotFound, Denied):
            stops = action is BulkAction.DEACTIVATE
            if not (stops and (left := await guard.of_former_guest(schedule_id))):
                raise
            stored = left
        stored.schedule.check_etag(etag)
        now = await transaction.now()
        decision = action.decide(stored.agenda, by, now)
        deletes = decision.after.state is ScheduleState.DELETED
        if deletes_parent := deletes and await chains.children(transaction, [schedule_id]):
            for refusal in (await linking.undeletable(guard, [schedule_id])).values():
                raise refusal
        if action is BulkAction.REACTIVATE:
            for refusal in (await linking.orphans(guard, [stored])).values():
                raise refusal
        if decision.after.state is not stored.agenda.state:
            edit = revise(stored.schedule, stored.schedule, decision, by, now)
            stored = ScheduleWithAgenda(edit.schedule, edit.decision.after)
            await committing.save_edits(transaction, [edit], now, by)
            if deletes_parent:
                await linking.stop_orphans(transaction, [schedule_id])
        return (await views_of(context, guard, [stored]))[0]
