"""What executors say of their detached attempts: that they go on, and how they ended."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping, Set
from datetime import timedelta

from msgspec import Struct

from tocsin.domain.agenda import Agenda
from tocsin.domain.outcome import AttemptKey, Outcome
from tocsin.domain.settling import detached_report
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.interruptions import Interruptions
from tocsin.store import agendas, behaviors, leases
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Transaction

_CONTENDED_SECONDS = 0.02
_FEW = 20


class Completion(Struct, frozen=True):
    outcome: Outcome
    ended_at: float
    """On the steady clock, since the database's may step while this waits."""


class Completed(Struct, frozen=True):
    """An attempt that is in neither had already ended, or its work ended too late."""

    recorded: set[AttemptKey]
    postponed: set[AttemptKey]
    """Their schedules are locked or cannot be read, so their outcomes must be sent again."""


class _Fate(Struct, frozen=True):
    recorded: bool
    postponed: bool
    locked_schedule: str


async def heartbeat(
    context: Context,
    interruptions: Interruptions,
    attempts: Set[AttemptKey],
    wait: timedelta,
    lease: timedelta,
) -> Set[AttemptKey]:
    """Returns the attempts that must stop. While there is none, it waits for one."""
    if not attempts:
        return attempts
    with interruptions.watch(attempts) as interrupted:
        stopped = await _renew(context, attempts, lease)
        if stopped or not wait:
            return stopped
        # The lease began with this call, and the executor needs most of it for the next.
        await interruptions.wait(interrupted, min(wait, context.settings.lease / 3).total_seconds())
    if not interrupted.is_set():
        return stopped
    async with context.database.transaction(read_only=True) as transaction:
        return attempts - (await leases.still_running(transaction, attempts)).keys()


async def complete(
    context: Context, completions: Mapping[AttemptKey, Completion], patience: timedelta
) -> Completed:
    """Records what it can at once, and gives schedules that are locked `patience` to come free."""
    give_up = time.monotonic() + patience.total_seconds()
    recorded: set[AttemptKey] = set()
    missed: set[str] = set()
    while completions:
        alone = bool(missed) or len(completions) > _FEW
        async with context.database.shared_transaction(alone=alone) as transaction:
            await agendas.queue_for_one(transaction, missed)
            fates = await _record_unless_locked(transaction, context, completions)
        recorded |= {attempt for attempt, fate in fates.items() if fate.recorded}
        completions = {it: completions[it] for it, fate in fates.items() if fate.postponed}
        missed = {fate.locked_schedule for fate in fates.values()} - {""}
        if not missed or time.monotonic() > give_up:
            break
        if all(fate.locked_schedule for fate in fates.values()):
            await asyncio.sleep(_CONTENDED_SECONDS)
    return Completed(recorded, set(completions))


@merged("completions", locks=True, writes=True)
async def _record_unless_locked(
    transaction: Transaction, context: Context, completions: Mapping[AttemptKey, Completion]
) -> dict[AttemptKey, _Fate]:
    """Leaves out the attempts that had already ended."""
    schedule_ids = await leases.still_running(transaction, completions)
    named = [attempt.execution_id for attempt in schedule_ids]
    locked, unreadable = await agendas.lock_free(transaction, {*schedule_ids.values()}, named)
    judged, in_time = await _record(context, transaction, locked, completions)
    if postponed := {attempt for attempt, id in schedule_ids.items() if id not in judged}:
        # Their executors have stopped their heartbeats, since the work is over.
        now, ended = await transaction.now(), dict.fromkeys(postponed, False)
        await leases.renew(transaction, ended, now, context.settings.lease)
    tried = unreadable | {agenda.schedule_id for agenda in locked}
    return {
        attempt: _Fate(attempt in in_time, attempt in postponed, "" if id in tried else id)
        for attempt, id in schedule_ids.items()
    }


async def _renew(context: Context, attempts: Set[AttemptKey], lease: timedelta) -> Set[AttemptKey]:
    async with context.database.transaction(batch=len(attempts)) as transaction:
        now = await transaction.now()
        return attempts - await leases.renew_by_heartbeat(transaction, attempts, now, lease)


async def _record(
    context: Context,
    transaction: Transaction,
    locked: list[Agenda],
    completions: Mapping[AttemptKey, Completion],
) -> tuple[set[str], set[AttemptKey]]:
    """Returns the schedules that were judged, and the attempts whose outcome stands."""
    ended = [
        execution
        for agenda in locked
        for execution in agenda.open
        if execution.running and execution.latest_attempt in completions
    ]
    stored = await behaviors.read(transaction, {execution.behavior_id for execution in ended})
    secrets = {id: context.vault.open(id, it.sealed_secrets) for id, it in stored.items()}
    reports, in_time = defaultdict(list), {}
    await transaction.read_clock()  # Another replica may just have recorded a step.
    for execution in ended:
        attempt = execution.latest_attempt
        outcome = completions[attempt].outcome
        end_time = context.database.clock.time_at(completions[attempt].ended_at)
        if execution.behavior_id in secrets:
            outcome = secrets[execution.behavior_id].hidden_in(outcome)
        report = detached_report(execution, outcome, end_time)
        reports[execution.schedule_id].append(report)
        if report.outcome is outcome:
            in_time[attempt] = execution.schedule_id
    decisions = await committing.save_reports(context, transaction, locked, reports)
    judged = {decision.after.schedule_id for decision in decisions}
    return judged, {attempt for attempt, schedule_id in in_time.items() if schedule_id in judged}
