"""Holds, and the failures that count towards a behavior's brake."""

import secrets
from collections.abc import Collection, Sequence
from copy import deepcopy
from datetime import datetime, timedelta
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, ScheduleState
from tocsin.domain.brake import CountedFailure
from tocsin.domain.holds import MOST_HOLDS, Hold, HoldsInForce
from tocsin.domain.namespace import prefix_of
from tocsin.store import access, rows
from tocsin.store.selectors import add_selector
from tocsin.store.shared_transactions import merged
from tocsin.store.table import Table
from tocsin.store.transaction import Columns, Transaction

_FAILURE = Table(CountedFailure, execution_id="uuid", schedule_id="text", time="timestamptz")
_INSERT_FAILURE = Columns(behavior_id="text", **_FAILURE.types).insert("counted_failures")


@merged()
async def read(transaction: Transaction) -> list[Hold]:
    """By id. One that has ended stays until a later request clears it away."""
    found = await transaction.fetch("SELECT definition FROM holds ORDER BY hold_id")
    return [_hold_from(definition) for (definition,) in found]


@lru_cache(maxsize=4 * MOST_HOLDS)
def _hold_from(definition: str) -> Hold:
    return msgspec.json.decode(definition, type=Hold)


async def covering(
    transaction: Transaction, in_force: HoldsInForce, agendas: Sequence[Agenda]
) -> dict[str, Hold]:
    """The hold on each of these agendas that has one."""
    if not (in_force.holds and agendas):
        return {}
    labels: dict[str, dict[str, str]] = {}
    if in_force.need_labels:
        sql = "SELECT schedule_id, labels FROM schedules WHERE schedule_id = ANY($1)"
        found = await transaction.fetch(sql, [agenda.schedule_id for agenda in agendas])
        labels = {schedule_id: msgspec.json.decode(text) for schedule_id, text in found}
    held = {}
    for agenda in agendas:
        name = agenda.schedule_id
        shown = prefix_of(name) if agenda.state is ScheduleState.UNLISTED else name
        if hold := in_force.on(shown, agenda.spec, labels.get(name, {}), failing=agenda.failing):
            held[name] = hold
    return held


async def shown_to(
    transaction: Transaction, viewer: list[str] | None, holds: list[Hold]
) -> list[Hold]:
    """A selector names things, so it is shown to those who may read its namespace or a match."""
    if viewer is None or all(hold.covers_all for hold in holds):
        return holds
    levels = await access.namespace_levels(transaction, viewer)
    visible = await access.visible(transaction, viewer)

    async def matches_one(hold: Hold) -> bool:
        add_selector(where := deepcopy(visible), hold.selector)
        sql = f"SELECT EXISTS (SELECT FROM schedules {where.where()})"
        return bool(await transaction.fetchval(sql, *where.values))

    return [
        it for it in holds if it.covers_all or it.namespace_id in levels or await matches_one(it)
    ]


async def take_turn(transaction: Transaction) -> None:
    """Requests that change holds go one at a time. Dispatch does not wait for them."""
    await transaction.execute("SELECT FROM cluster FOR NO KEY UPDATE")


async def put(transaction: Transaction, hold: Hold, now: datetime) -> None:
    await transaction.execute(
        """INSERT INTO holds (hold_id, definition) VALUES ($1, $2)
        ON CONFLICT (hold_id) DO UPDATE SET definition = $2""",
        hold.hold_id,
        rows.to_json(replace(hold, queue=f"hold {secrets.token_hex(8)}")),
    )
    transaction.hint.wake_by(now)


async def delete(transaction: Transaction, holds: Collection[Hold], now: datetime) -> None:
    """Leaves alone one that a brake has since set under the same id."""
    await transaction.execute(
        "DELETE FROM holds WHERE definition ->> 'queue' = ANY($1)", [hold.queue for hold in holds]
    )
    transaction.hint.wake_by(now)


async def counted_failures(transaction: Transaction, behavior_id: str) -> list[CountedFailure]:
    sql = f"SELECT {_FAILURE.select} FROM counted_failures WHERE behavior_id = $1"
    return _FAILURE.read_all(await transaction.fetch(sql, behavior_id))


async def change_counted_failures(
    transaction: Transaction,
    behavior_id: str,
    old: Collection[CountedFailure],
    new: Collection[CountedFailure],
) -> None:
    if gone := [failure.execution_id for failure in set(old) - set(new)]:
        await transaction.execute(
            """DELETE FROM counted_failures
            WHERE behavior_id = $1 AND execution_id = ANY($2::text[]::uuid[])""",
            behavior_id,
            gone,
        )
    added = _FAILURE.rows(list(set(new) - set(old)))
    await transaction.write(_INSERT_FAILURE, [(behavior_id, *row) for row in added])


async def move_times(transaction: Transaction, step: timedelta) -> None:
    await transaction.execute("UPDATE counted_failures SET time = time + $1", step)
