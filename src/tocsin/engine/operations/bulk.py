"""Changing a page of schedules in one transaction."""

import msgspec
from msgspec.structs import replace

from tocsin.domain.access import Permit
from tocsin.domain.agenda import Decision
from tocsin.domain.bulk import BulkAction, BulkChange, BulkPage, BulkResult, checked_action
from tocsin.domain.errors import Denied, Invalid, StaleEtag, TocsinError, WrongState
from tocsin.domain.limits import BULK_SCHEDULES
from tocsin.domain.revisions import Edit, revise
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.operations import linking
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.holding import freezes_on
from tocsin.offloading import in_turn
from tocsin.store import rows, schedules
from tocsin.store.requests import Request
from tocsin.store.schedules import ScheduleQuery, ScheduleWithAgenda
from tocsin.store.transaction import Transaction


async def change(context: Context, permit: Permit, asked: BulkChange, after: str) -> BulkPage:
    action, caller = checked_action(asked), permit.caller
    query = ScheduleQuery(
        asked.states,
        asked.selector,
        asked.search,
        asked.failing,
        needs_attention=asked.needs_attention,
        schedule_ids=tuple(asked.etags),
    )
    async with context.database.transaction(read_only=asked.validate_only) as transaction:
        request_id = "" if asked.validate_only else asked.request_id
        once = Request(transaction, request_id, "bulk", caller.principal, action, after)
        if reply := await once.made():
            return msgspec.json.decode(reply, type=BulkPage)
        guard = Guard(transaction, Permit(caller, action.rule))
        found = await schedules.page(transaction, query, caller.viewer, after, BULK_SCHEDULES + 1)
        last_id = found[BULK_SCHEDULES - 1].schedule_id if found[BULK_SCHEDULES:] else ""
        found = found[:BULK_SCHEDULES]
        # A caller must not be able to keep locked what it may not change.
        allowed, results = await _sort_out(guard, found)
        if allowed and not asked.validate_only:
            ids = tuple(stored.schedule_id for stored in allowed)
            await schedules.lock_all(transaction, ids)
            # One that was edited before it was locked may no longer be selected, or allowed.
            query = replace(query, schedule_ids=ids)
            found = await schedules.page(transaction, query, caller.viewer, "", BULK_SCHEDULES)
            allowed, refused = await _sort_out(guard, found)
            results += refused
        errors = await _broken_chains(guard, action, asked, allowed)
        results += [
            _refusal(it, errors[it.schedule_id]) for it in allowed if it.schedule_id in errors
        ]
        allowed = [stored for stored in allowed if stored.schedule_id not in errors]
        results += await _carry_out(transaction, action, asked, allowed, caller.principal)
        page = BulkPage(sorted(results, key=lambda result: result.schedule_id), last_id)
        await once.remember(rows.to_json(page))
        return page


async def _sort_out(
    guard: Guard, found: list[ScheduleWithAgenda]
) -> tuple[list[ScheduleWithAgenda], list[BulkResult]]:
    """Those that the caller may change, and the refusals of the others."""
    rights = await guard.rights(
        [stored.schedule_id for stored in found], {it.agenda.spec.behavior_id for it in found}
    )
    allowed, refused = [], []
    for stored in found:
        spec = stored.agenda.spec
        try:
            rights.check(stored.schedule_id, spec.behavior_id, spec.entity_id)
            allowed.append(stored)
        except Denied as error:
            refused.append(_refusal(stored, error))
    return allowed, refused


async def _broken_chains(
    guard: Guard, action: BulkAction, asked: BulkChange, allowed: list[ScheduleWithAgenda]
) -> dict[str, WrongState]:
    """A parent is deleted only together with all of its children."""
    if action is not BulkAction.DELETE:
        return await linking.orphans(guard, allowed if action is BulkAction.REACTIVATE else ())
    doomed = {
        stored.schedule_id
        for stored in allowed
        if asked.etags.get(stored.schedule_id, "") in ("", stored.schedule.etag)
    }
    return await linking.undeletable(guard, doomed)


async def _carry_out(
    transaction: Transaction,
    action: BulkAction,
    asked: BulkChange,
    allowed: list[ScheduleWithAgenda],
    by: str,
) -> list[BulkResult]:
    now = await transaction.now()
    results: list[BulkResult] = []
    decisions: list[Decision] = []
    edits: list[Edit] = []
    triggered = [stored.agenda for stored in allowed if action is BulkAction.TRIGGER]
    freezes = await freezes_on(transaction, triggered, now)
    async for _, stored in in_turn(allowed):
        if hold := freezes.get(stored.schedule_id):
            results.append(_refusal(stored, hold.refusal()))
            continue
        schedule = stored.schedule
        try:
            schedule.check_etag(asked.etags.get(stored.schedule_id, ""))
            decision = action.decide(stored.agenda, by, now)
        except (Invalid, StaleEtag, WrongState) as error:
            results.append(_refusal(stored, error))
            continue
        result = BulkResult(stored.schedule_id, schedule.etag)
        if action is BulkAction.TRIGGER:
            execution_id = "" if asked.validate_only else decision.changes[0].execution_id
            result = replace(result, changed=True, execution_id=execution_id)
            decisions.append(decision)
        elif decision.after.state is not stored.agenda.state:
            result = replace(result, changed=True)
            edits.append(revise(schedule, schedule, decision, by, now))
        results.append(result)
    if not asked.validate_only:
        await committing.save_edits(transaction, edits, now, by)
        await committing.save(transaction, decisions, now, by)
        if action is BulkAction.DELETE:
            await linking.stop_orphans(transaction, {it.schedule.schedule_id for it in edits})
    return results


def _refusal(stored: ScheduleWithAgenda, error: TocsinError) -> BulkResult:
    return BulkResult(
        stored.schedule_id, stored.schedule.etag, error=str(error), error_reason=error.reason
    )
