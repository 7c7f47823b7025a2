"""Starting and stopping single runs: by hand, or from a detached executor."""

from datetime import datetime, timedelta

from tocsin.domain import editing, limits
from tocsin.domain.access import Permit
from tocsin.domain.behavior import check_use
from tocsin.domain.errors import ErrorReason, Unavailable, WrongState
from tocsin.domain.execution import Execution, ExecutionState
from tocsin.domain.outcome import Outcome
from tocsin.domain.schedule import Job, Schedule
from tocsin.domain.settling import detached_report
from tocsin.engine import attempt_tokens, committing
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.store import access, behaviors, executions, leases, schedules
from tocsin.store.requests import Request
from tocsin.store.transaction import Transaction


async def trigger(
    context: Context, permit: Permit, schedule_id: str, due_time: datetime | None, request_id: str
) -> Execution:
    limits.check_time("due_time", due_time)
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        agenda = (await guard.permitted(schedule_id, lock=True, named=())).agenda
        once = Request(transaction, request_id, "trigger", by, schedule_id, due_time)
        if execution_id := await once.made():
            return await guard.execution(execution_id)
        now = await transaction.now()
        decision = editing.trigger(agenda, due_time, by, now)
        await committing.save(transaction, [decision], now, by)
        await once.remember(decision.changes[0].execution_id)
        return decision.changes[0]


async def invoke(context: Context, permit: Permit, job: Job, request_id: str) -> Execution:
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        once = Request(transaction, request_id, "invoke", by, job.behavior_id, job.entity_id)
        if execution_id := await once.made():
            return await guard.execution(execution_id)
        stored = await guard.behavior(job.behavior_id, "FOR KEY SHARE")
        check_use(stored.behavior, job.entity_id, scheduled=False)
        now = await transaction.now()
        decision = editing.invoke(job, by, now)
        schedule_id = decision.after.schedule_id
        await schedules.put_unlisted(transaction, Schedule(schedule_id, job).saved(by, now, now))
        await access.put_grants(transaction, permit.caller.grants_as_creator([schedule_id]))
        await committing.save(transaction, [decision], now, by)
        await once.remember(decision.changes[0].execution_id)
        return decision.changes[0]


async def cancel(context: Context, permit: Permit, execution_id: str) -> Execution:
    by = permit.caller.principal
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        seen = await guard.execution(execution_id)
        stored = await schedules.read_one(
            transaction, seen.schedule_id, lock=True, named=[seen.execution_id]
        )
        if stored and (execution := stored.agenda.find(seen.execution_id)):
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


async def heartbeat(context: Context, attempt_token: str) -> bool:
    """Whether the attempt may go on."""
    attempt = attempt_tokens.attempt_of(context, attempt_token)
    async with context.database.transaction() as transaction:
        return await leases.heartbeat(transaction, attempt, context.settings.lease)


async def complete(
    context: Context, attempt_token: str, outcome: Outcome, ended_ago: timedelta = timedelta(0)
) -> bool:
    """Whether this is the outcome that stands."""
    attempt = attempt_tokens.attempt_of(context, attempt_token)
    end_time = context.database.clock.now() - ended_ago
    async with context.database.transaction() as transaction:
        seen = await executions.read(transaction, attempt.execution_id)
        stored = seen and await schedules.read_one(
            transaction, seen.schedule_id, lock=True, named=[attempt.execution_id]
        )
        execution = stored and stored.agenda.find(attempt.execution_id)
        if not stored or not execution or execution.latest_attempt != attempt:
            return False
        outcome = await _without_secrets(context, transaction, execution.behavior_id, outcome)
        report = detached_report(execution, outcome, end_time)
        decisions = await committing.save_reports(
            context, transaction, [stored.agenda], {stored.schedule_id: [report]}
        )
    if not decisions:
        raise Unavailable("the outcome cannot be recorded yet: try again")
    return report.outcome is outcome and bool(decisions[0].changes)


async def _without_secrets(
    context: Context, transaction: Transaction, behavior_id: str, outcome: Outcome
) -> Outcome:
    for stored in (await behaviors.read(transaction, [behavior_id])).values():
        outcome = context.vault.open(behavior_id, stored.sealed_secrets).hidden_in(outcome)
    return outcome
