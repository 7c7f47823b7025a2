"""The one way in which decisions reach the database."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import Agenda, Decision, ScheduleState
from tocsin.domain.audit import ResourceKind
from tocsin.domain.draft import PartlyLoaded
from tocsin.domain.outcome import Report
from tocsin.domain.revisions import Edit
from tocsin.domain.settling import settle
from tocsin.engine import braking, telemetry
from tocsin.engine.context import Context
from tocsin.store import agendas, audit, behaviors, schedules
from tocsin.store.decisions import save_decisions
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Transaction


@merged("decisions", writes=True)
async def save(
    transaction: Transaction, decisions: Sequence[Decision], now: datetime, by: str = SYSTEM
) -> None:
    await save_decisions(transaction, decisions, now, by)
    if by == SYSTEM:
        await _record_self_deactivations(transaction, decisions, now)
    transaction.after_commit.append(telemetry.tally(decisions))


@merged("edits", writes=True)
async def save_edits(
    transaction: Transaction, edits: Sequence[Edit], now: datetime, by: str = SYSTEM
) -> None:
    """The new revisions of schedules, their audit records, and what they do to the agendas."""
    await schedules.put_edited(transaction, edits)
    await save(transaction, [edit.decision for edit in edits], now, by)


async def save_reports(
    context: Context,
    transaction: Transaction,
    locked: Sequence[Agenda],
    reports: Mapping[str, Iterable[Report]],
) -> list[Decision]:
    """Judges outcomes, given by schedule, whether from a call, a detached run or a lapse.

    An agenda that cannot be judged gets no decision.
    """
    if not locked:
        return []
    behavior_ids = {agenda.spec.behavior_id for agenda in locked}
    stored = await behaviors.read(transaction, behavior_ids)
    settings = {
        behavior_id: context.run_settings(stored.get(behavior_id)) for behavior_id in behavior_ids
    }
    now = await transaction.now()
    faults: dict[str, Exception] = {}

    def rule(agenda: Agenda) -> Decision:
        return settle(agenda, reports[agenda.schedule_id], settings[agenda.spec.behavior_id], now)

    decisions = judge_each(locked, rule, faults)
    for agenda in locked if faults else ():
        if isinstance(faults.get(agenda.schedule_id), PartlyLoaded):
            del faults[agenda.schedule_id]
            whole = await agendas.with_every_open(transaction, agenda)
            decisions += judge_each([whole], rule, faults)
    await agendas.set_aside(transaction, faults)
    await save(transaction, decisions, now)
    await braking.count_failures(transaction, decisions, stored)
    return decisions


async def _record_self_deactivations(
    transaction: Transaction, decisions: Sequence[Decision], now: datetime
) -> None:
    """They come of runs, so they change no etag and make no revision."""
    off = ScheduleState.DEACTIVATED
    ids = [it.after.schedule_id for it in decisions if it.after.state is off is not it.before.state]
    for after in await schedules.definitions(transaction, ids) if ids else ():
        kind, before = ResourceKind.SCHEDULE, replace(after, deactivated=False)
        audit.record(transaction, kind, after.schedule_id, SYSTEM, now, before, after, ["state"])


def judge_each(
    locked: Iterable[Agenda], rule: Callable[[Agenda], Decision], faults: dict[str, Exception]
) -> list[Decision]:
    """An agenda that the rule cannot handle goes into `faults`, and holds up no other."""
    decisions = []
    for agenda in locked:
        try:
            decisions.append(rule(agenda))
        except Exception as error:
            faults[agenda.schedule_id] = error
    return decisions
