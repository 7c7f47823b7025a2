"""Writes decisions: the agendas, their executions, and the events that tell of them."""

from collections.abc import Sequence
from datetime import datetime

from tocsin.domain.agenda import STOPPED_STATES, Decision
from tocsin.domain.execution import OPEN_STATES, Execution
from tocsin.store import events, rows
from tocsin.store.rows import AGENDA, ENDED, OPEN
from tocsin.store.transaction import Columns, Transaction

_TRANSITION = Columns(schedule_id="text", time="timestamptz", state="text", principal="text")

_UPDATE_AGENDAS = f"""UPDATE agendas SET {AGENDA.assign("given")} FROM {AGENDA.unnest}
    WHERE agendas.schedule_id = given.schedule_id"""

# Leases are renewed without the agenda's lock, so the one that was read may be out of date.
_UPSERT_OPEN = f"""{OPEN.insert("open_executions")} ON CONFLICT (execution_id) DO UPDATE SET
    {OPEN.assign("excluded")}""".replace(
    "lease_end = excluded.lease_end",
    "lease_end = CASE WHEN open_executions.attempt = excluded.attempt "
    "THEN open_executions.lease_end ELSE excluded.lease_end END",
)


async def save_decisions(
    transaction: Transaction, decisions: Sequence[Decision], now: datetime, by: str
) -> None:
    agendas, opened, closed, transitions = [], [], [], []
    changes: list[Execution] = []
    hint = transaction.hint
    for decision in decisions:
        before, after = decision.before, decision.after
        if after == before:
            continue
        agendas.append(rows.agenda_row(after))
        changes += decision.changes
        hint.wake_by(now if after.wait_cause and not before.wait_cause else after.wake_time)
        if before.open:
            were_open = {execution.execution_id: execution for execution in before.open}
            opened += [e for e in after.open if were_open.pop(e.execution_id, None) != e]
            closed += list(were_open)
            hint.interrupted += decision.interrupted
        else:
            opened += after.open
        if before.state is not after.state and STOPPED_STATES & {before.state, after.state}:
            transitions.append((after.schedule_id, now, after.state, by))
    await transaction.write(_UPDATE_AGENDAS, agendas)
    await transaction.write(_UPSERT_OPEN, list(map(rows.open_row, opened)))
    if closed:
        await transaction.execute(
            "DELETE FROM open_executions WHERE execution_id = ANY($1)", closed
        )
    ended = [rows.ended_row(e) for e in changes if e.state not in OPEN_STATES]
    await transaction.write(ENDED.insert("ended_executions"), ended)
    await transaction.write(_TRANSITION.insert("transitions"), transitions)
    await events.append(transaction, changes, now)
