"""Writes decisions: the agendas, their executions, and the events that tell of them."""

from collections.abc import Sequence
from datetime import datetime

from tocsin.domain.agenda import Decision, schedule_event
from tocsin.domain.execution import OPEN_STATES, Execution
from tocsin.domain.gate import WaitCause
from tocsin.store import chains, events
from tocsin.store.rows import ACTIVE, AGENDA, ENDED, OPEN, newest_agenda
from tocsin.store.transaction import Columns, Transaction

_TRANSITION = Columns(schedule_id="text", time="timestamptz", state="text", principal="text")

_ACTIVE_TIME = f"CASE WHEN stored.{ACTIVE} THEN active_time ELSE statement_timestamp() END"
# The rows are locked, so they stay in their places.
_UPDATE_AGENDA = f"""UPDATE agendas AS stored SET {AGENDA.assign("given", active_time=_ACTIVE_TIME)}
    FROM {AGENDA.given} WHERE stored.ctid = (SELECT ctid {newest_agenda("given.schedule_id")})"""
_DELETE_OPEN = "DELETE FROM open_executions WHERE execution_id = ANY($1::text[]::uuid[])"
_UPDATE_OPEN = OPEN.upsert(
    "open_executions AS stored",
    # These are renewed without the agenda's lock, so what was read may be out of date.
    **{
        it: f"CASE stored.attempt WHEN excluded.attempt THEN stored.{it} ELSE excluded.{it} END"
        for it in ("lease_end", "alive_time")
    },
)


async def save_decisions(
    transaction: Transaction, decisions: Sequence[Decision], now: datetime, by: str
) -> None:
    agendas, opened, changed, closed, transitions = [], [], [], [], []
    changes: list[Execution] = []
    switched_children, schedule_events = [], []
    hint = transaction.hint
    for decision in decisions:
        before, after = decision.before, decision.after
        if after == before and not decision.changes:
            continue
        agendas.append(after)
        changes += decision.changes
        queued = after.wait_cause and (not before.wait_cause or after.wait_hold != before.wait_hold)
        # One whose turn at a lock has come may need a worker's poll, which is on another replica.
        had_turn = before.wait_cause is WaitCause.LOCK and after.wait_cause is WaitCause.WORKER
        hint.wake_by(after.wake_time)
        if queued or had_turn:
            hint.wake_by(now)
        were_open = {execution.execution_id: execution for execution in before.open}
        for execution in after.open:
            if (was := were_open.pop(execution.execution_id, None)) is None:
                opened.append(execution)
            elif was != execution:
                changed.append(execution)
        if were_open:
            closed += list(were_open)
            hint.interrupted += decision.interrupted
        if before.state is not after.state or before.spec.revision != after.spec.revision:
            schedule_events.append(event := schedule_event(before, after, by))
            if event.switched:
                transitions.append((after.schedule_id, now, after.state, by))
                if after.spec.rules.after:
                    switched_children.append(after)
    ended = [e for e in changes if e.state not in OPEN_STATES]
    if closed and any(e.lock and e.running for e in changes):
        # A run that is replaced must give up its lock before the new one takes it.
        await transaction.execute(_DELETE_OPEN, closed)
        closed = []
    async with transaction.one_statement():
        await transaction.write(_UPDATE_AGENDA, AGENDA.rows(agendas))
        if closed:
            await transaction.execute(_DELETE_OPEN, closed)
        await transaction.write(_UPDATE_OPEN, OPEN.rows(changed))
        await transaction.write(OPEN.insert("open_executions"), OPEN.rows(opened))
        await transaction.write(ENDED.insert("ended_executions"), ENDED.rows(ended))
        await transaction.write(_TRANSITION.insert("transitions"), transitions)
        await events.append(transaction, changes, schedule_events, now)
    if switched_children:
        await chains.note_switched(transaction, switched_children)
