"""What executors say of their detached attempts: that they go on, and how they ended."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Set
from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain.agenda import Agenda
from tocsin.domain.execution import Execution
from tocsin.domain.outcome import AttemptKey, Outcome, Report
from tocsin.domain.settling import lapse_report
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.interruptions import Interruptions
from tocsin.store import agendas, behaviors, heartbeats
from tocsin.store.transaction import Transaction

_CONTENDED_SECONDS = 0.02


class Completion(Struct, frozen=True):
    outcome: Outcome
    end_time: datetime


async def heartbeat(
    context: Context, interruptions: Interruptions, attempts: Set[AttemptKey], wait: timedelta
) -> Set[AttemptKey]:
    """Returns the attempts that must stop. While there is none, it waits for one."""
    if not attempts:
        return attempts
    with interruptions.watch(attempts) as interrupted:
        stopped = await _renew(context, attempts)
        if stopped or not wait:
            return stopped
        # The lease began with this call, and the executor needs most of it for the next.
        await interruptions.wait(interrupted, min(wait, context.settings.lease / 3).total_seconds())
    if not interrupted.is_set():
        return stopped
    async with context.database.transaction(read_only=True) as transaction:
        return attempts - (await heartbeats.running(transaction, attempts)).keys()


async def complete(
    context: Context, completions: Mapping[AttemptKey, Completion]
) -> set[AttemptKey]:
    """Returns the attempts for which this is the outcome that stands.

    It never waits for a lock, so a schedule that is being edited holds up no other's outcome.
    """
    recorded: set[AttemptKey] = set()
    while completions:
        async with context.database.transaction() as transaction:
            schedule_ids = await heartbeats.running(transaction, completions)
            locked, busy = await agendas.lock_free(transaction, set(schedule_ids.values()))
            recorded |= await _record(context, transaction, locked, completions)
        completions = {
            attempt: completions[attempt]
            for attempt, schedule_id in schedule_ids.items()
            if schedule_id in busy
        }
        if completions and not locked:
            await asyncio.sleep(_CONTENDED_SECONDS)
    return recorded


async def _renew(context: Context, attempts: Set[AttemptKey]) -> Set[AttemptKey]:
    async with context.database.transaction() as transaction:
        now, lease = await transaction.now(), context.settings.lease
        return attempts - await heartbeats.renew(transaction, attempts, now, lease)


async def _record(
    context: Context,
    transaction: Transaction,
    locked: list[Agenda],
    completions: Mapping[AttemptKey, Completion],
) -> set[AttemptKey]:
    ended = [
        execution
        for agenda in locked
        for execution in agenda.open
        if execution.running and execution.latest_attempt in completions
    ]
    if not ended:
        return set()
    stored = await behaviors.read(transaction, {execution.behavior_id for execution in ended})
    secrets = {id: context.vault.open(id, it.sealed_secrets) for id, it in stored.items()}
    reports, in_time = defaultdict(list), {}
    for execution in ended:
        attempt = execution.latest_attempt
        outcome, end_time = completions[attempt].outcome, completions[attempt].end_time
        if execution.behavior_id in secrets:
            outcome = secrets[execution.behavior_id].hidden_in(outcome)
        report = _detached_report(execution, outcome, end_time)
        reports[execution.schedule_id].append(report)
        if report.outcome is outcome:
            in_time[attempt] = execution.schedule_id
    decisions = await committing.save_reports(context, transaction, locked, reports)
    judged = {decision.after.schedule_id for decision in decisions}
    return {attempt for attempt, schedule_id in in_time.items() if schedule_id in judged}


def _detached_report(execution: Execution, outcome: Outcome, end_time: datetime) -> Report:
    """Work that ended inside its timeout counts, however late the report of it is."""
    if execution.deadline and execution.deadline < end_time:
        return lapse_report(execution, execution.deadline)
    return Report(execution.schedule_id, execution.latest_attempt, outcome, end_time)
