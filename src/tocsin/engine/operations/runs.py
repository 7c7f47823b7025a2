"""Starting and stopping single runs by hand."""

from datetime import datetime

from tocsin.domain import editing, limits
from tocsin.domain.access import AccessLevel, Permit
from tocsin.domain.behavior import check_use
from tocsin.domain.errors import ErrorReason, WrongState
from tocsin.domain.execution import Execution, ExecutionState
from tocsin.domain.schedule import RunSpec, Schedule, check_lock
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.operations import history, linking
from tocsin.engine.operations.boundaries import Boundaries
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.holding import refuse_during_freeze
from tocsin.store import grants, schedules
from tocsin.store.requests import Request


async def trigger(
    context: Context,
    permit: Permit,
    schedule_id: str,
    due_time: datetime | None,
    arguments: str | None,
    request_id: str,
) -> Execution:
    limits.check_time("due_time", due_time)
    by = permit.caller.principal
    async with context.database.shared_transaction() as transaction:
        guard = Guard(transaction, permit)
        agenda = (await guard.permitted(schedule_id, lock=True, named=())).agenda
        once = Request(transaction, request_id, "trigger", by, schedule_id, due_time)
        if execution_id := await once.made():
            return await guard.execution(execution_id)
        parent = await linking.parent_at(guard, agenda, due_time) if due_time else None
        now = await transaction.now()
        await refuse_during_freeze(transaction, agenda, now)
        latest = await history.find_latest_due_time(transaction, agenda, now) if due_time else None
        decision = editing.trigger(agenda, due_time, by, now, arguments, parent, latest)
        await committing.save(transaction, [decision], now, by)
        await once.remember(decision.changes[0].execution_id)
        return decision.changes[0]


async def invoke(context: Context, permit: Permit, spec: RunSpec, request_id: str) -> Execution:
    check_lock(spec.rules.lock)
    by = permit.caller.principal
    async with context.database.shared_transaction() as transaction:
        guard = Guard(transaction, permit)
        once = Request(transaction, request_id, "invoke", by, spec.behavior_id, spec.entity_id)
        if execution_id := await once.made():
            return await guard.execution(execution_id)
        stored = await guard.behavior(spec.behavior_id, "FOR KEY SHARE")
        rights = await guard.rights(behavior_ids=[spec.behavior_id])
        rights.require(AccessLevel.INVOKE, spec.behavior_id, spec.entity_id)
        check_use(stored.behavior, spec.entity_id, scheduled=False)
        name = spec.behavior_id
        boundaries = await Boundaries.of(guard, {name: spec}, lock=bool(spec.rules.lock))
        boundaries.check(name, spec)
        spec = boundaries.with_local_lock(name, spec)
        now = await transaction.now()
        decision = editing.invoke(spec, by, now)
        await refuse_during_freeze(transaction, decision.after, now)
        schedule_id = decision.after.schedule_id
        await schedules.put_unlisted(transaction, [Schedule(schedule_id, spec).saved(by, now, now)])
        if not (permit.caller.admin or boundaries.may_create(name)):
            await grants.give_full_control(transaction, by, [schedule_id])
        await committing.save(transaction, [decision], now, by)
        await once.remember(decision.changes[0].execution_id)
        return decision.changes[0]


async def cancel(
    context: Context, permit: Permit, execution_id: str, *, only_if_waiting: bool
) -> Execution:
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        seen = await guard.execution(execution_id)
        stored = await schedules.read_one(
            transaction, seen.schedule_id, lock=True, named=[seen.execution_id]
        )
        if stored and (execution := stored.agenda.find(seen.execution_id)):
            if only_if_waiting:
                editing.check_waiting(execution)
            now = await transaction.now()
            decision = editing.cancel(stored.agenda, execution, by, now)
            await committing.save(transaction, [decision], now, by)
            return next(e for e in decision.changes if e.execution_id == seen.execution_id)
        ended = await guard.execution(execution_id)
        if ended.state is not ExecutionState.CANCELLED:
            raise WrongState(
                f"execution {execution_id} has already ended: it is {ended.state}",
                reason=ErrorReason.EXECUTION_ENDED,
            )
        return ended
