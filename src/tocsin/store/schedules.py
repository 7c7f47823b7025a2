"""Schedules' definitions, read together with their agendas."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import HIDDEN_STATES, Agenda, ScheduleState
from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.domain.explaining import Transition
from tocsin.domain.revisions import Edit, recorded
from tocsin.domain.schedule import Schedule
from tocsin.domain.selector import Selector
from tocsin.offloading import in_turn
from tocsin.store import access, agendas, calendars, chains, rows
from tocsin.store.lanes import RunAlone
from tocsin.store.selectors import add_selector, has_text
from tocsin.store.shared_transactions import merged
from tocsin.store.table import Table
from tocsin.store.transaction import Columns, Transaction, in_parts

LISTED = "delete_time IS NULL"
NEEDS_ATTENTION = f"(error_cause IS NOT NULL AND ({rows.ACTIVE} OR deactivated_by = '{SYSTEM}'))"


def _search_text(schedule: Schedule) -> str:
    """A run of no schedule has no revision, and no name that its user knows."""
    if not schedule.spec.revision:
        return ""
    return f"{schedule.schedule_id} {schedule.display_name}".casefold()


_SCHEDULE = Table(
    Schedule,
    schedule_id="text",
    behavior_id=("text", lambda schedule: schedule.spec.behavior_id),
    entity_id=("text", lambda schedule: schedule.spec.entity_id),
    arguments=("text", lambda schedule: schedule.spec.arguments),
    rules=("json", lambda schedule: schedule.spec.rules),
    revision=("bigint", lambda schedule: schedule.spec.revision),
    display_name="text",
    labels="jsonb",
    etag="text",
    create_time="timestamptz",
    update_time="timestamptz",
    updated_by="text",
    delete_time="timestamptz",
    search_text=("text", _search_text),
)
_EDIT = Table(
    Schedule,
    schedule_id="text",
    revision=("bigint", lambda schedule: schedule.spec.revision),
    etag="text",
    update_time="timestamptz",
    updated_by="text",
    delete_time="timestamptz",
)
_SELECT = f"""SELECT {rows.AGENDA.select}, {_SCHEDULE.select}
    FROM agendas JOIN schedules USING (schedule_id)"""
_SELF_DELETING = """FROM agendas WHERE self_delete_time IS NOT NULL
    AND NOT EXISTS (SELECT FROM chain_links WHERE parent_id = agendas.schedule_id)"""


class ScheduleWithAgenda(Struct, frozen=True):
    schedule: Schedule
    agenda: Agenda

    @property
    def schedule_id(self) -> str:
        return self.agenda.schedule_id

    @property
    def deleted(self) -> bool:
        return self.agenda.state in HIDDEN_STATES

    @property
    def deleted_itself(self) -> bool:
        return self.agenda.state is ScheduleState.DELETED and self.schedule.updated_by == SYSTEM


class ScheduleQuery(Struct, frozen=True):
    states: list[ScheduleState]
    selector: Selector
    search: str = ""
    failing: bool = False
    soonest_first: bool = False
    no_success_since: datetime | None = None
    schedule_ids: tuple[str, ...] = ()
    needs_attention: bool = False
    chain_of: str = ""
    skip: int = 0

    def place_of(self, agenda: Agenda) -> str:
        """Where a page that ends with this schedule leaves off."""
        future = agenda.future
        return future.execution_id if future and self.soonest_first else agenda.schedule_id


@merged("schedule_ids")
async def read(
    transaction: Transaction, schedule_ids: Collection[str], named: agendas.Named = None
) -> dict[str, ScheduleWithAgenda]:
    """Deleted ones too."""
    if not schedule_ids:
        return {}
    found = await transaction.fetch(f"{_SELECT} WHERE schedule_id = ANY($1)", list(schedule_ids))
    return {stored.schedule_id: stored for stored in await _complete(transaction, found, named)}


async def definitions(transaction: Transaction, schedule_ids: Collection[str]) -> list[Schedule]:
    """As an audit record would hold them."""
    found: list[Any] = await transaction.fetch(
        f"""SELECT state, {_SCHEDULE.select} FROM agendas JOIN schedules USING (schedule_id)
        WHERE schedule_id = ANY($1)""",
        list(schedule_ids),
    )
    return [
        recorded(_SCHEDULE.read(row, spec=rows.spec_from(row)), ScheduleState(row["state"]))
        for row in found
    ]


async def read_one(
    transaction: Transaction, schedule_id: str, *, lock: bool, named: agendas.Named = None
) -> ScheduleWithAgenda | None:
    if lock:
        await lock_all(transaction, [schedule_id])
    return (await read(transaction, [schedule_id], named)).get(schedule_id)


async def lock_all(transaction: Transaction, schedule_ids: Collection[str]) -> Collection[str]:
    """Returns those that exist. A call that shares its transaction waits for none of them."""
    if transaction.shared:
        locked = await _lock_if_free(transaction, schedule_ids)
        if not all(locked.values()):
            raise RunAlone
        return locked
    return await transaction.fetch_column(
        """SELECT schedule_id FROM agendas WHERE schedule_id = ANY($1)
        ORDER BY schedule_id FOR NO KEY UPDATE""",
        list(schedule_ids),
    )


@merged("schedule_ids", locks=True)
async def _lock_if_free(transaction: Transaction, schedule_ids: Collection[str]) -> dict[str, bool]:
    return await transaction.fetch_dict(
        """SELECT schedule_id, EXISTS (
            SELECT FROM agendas WHERE schedule_id = seen.schedule_id FOR NO KEY UPDATE SKIP LOCKED
        ) FROM agendas AS seen WHERE schedule_id = ANY($1)""",
        list(schedule_ids),
    )


@merged("schedule_ids", writes=True)
async def reserve(transaction: Transaction, schedule_ids: Collection[str]) -> None:
    """Takes ids that `lock_all` did not find. The caller must go on to save their schedules."""
    if not schedule_ids:
        return
    taken = await transaction.fetch(
        """INSERT INTO agendas (schedule_id, anchor, state)
        SELECT unnest($1::text[]), now(), 'DELETED' RETURNING true""",
        sorted(schedule_ids),
    )
    if len(taken) < len(schedule_ids):
        raise Unavailable(
            "another call has just created one of these schedules: try again",
            reason=ErrorReason.LOCKED,
        )


async def next_self_delete_time(transaction: Transaction) -> datetime | None:
    time: datetime | None = await transaction.fetchval(
        f"SELECT self_delete_time {_SELF_DELETING} ORDER BY self_delete_time LIMIT 1"
    )
    return time


async def lock_to_self_delete(
    transaction: Transaction, now: datetime, limit: int
) -> list[ScheduleWithAgenda]:
    locked = await transaction.fetch_column(
        f"""SELECT schedule_id {_SELF_DELETING} AND self_delete_time <= $1
        ORDER BY self_delete_time LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED""",
        now,
        limit,
    )
    # This statement also sees a child that was added just before the lock was taken.
    childless = locked - (await chains.children(transaction, locked)).keys()
    return list((await read(transaction, childless)).values())


async def put(transaction: Transaction, schedules: Sequence[Schedule]) -> None:
    for part in in_parts(schedules, lambda it: len(it.spec.arguments) + 256 * len(it.labels)):
        await transaction.write(_SCHEDULE.upsert("schedules"), _SCHEDULE.rows(part))


@merged("unlisted", writes=True)
async def put_unlisted(transaction: Transaction, unlisted: Sequence[Schedule]) -> None:
    """Like a deleted schedule, each is kept only as long as its history, or until `delete_time`."""
    await transaction.write(
        Columns(schedule_id="text", anchor="timestamptz", state="text").insert("agendas"),
        [(it.schedule_id, it.create_time, ScheduleState.UNLISTED) for it in unlisted],
    )
    await put(
        transaction, [replace(it, delete_time=it.delete_time or it.create_time) for it in unlisted]
    )


async def put_edited(transaction: Transaction, edits: Sequence[Edit]) -> None:
    """A change of state alone leaves the stored definition as it is, even an unreadable one."""
    await put(transaction, [edit.schedule for edit in edits if edit.redefines])
    switched = [edit.schedule for edit in edits if not edit.redefines]
    await transaction.write(_EDIT.update("schedules"), _EDIT.rows(switched))
    transaction.audit_records += [edit.record for edit in edits]


async def page(
    transaction: Transaction, query: ScheduleQuery, viewer: list[str] | None, after: str, limit: int
) -> list[ScheduleWithAgenda]:
    order = "agendas.future_id" if query.soonest_first else "agendas.schedule_id"
    where = await access.visible(transaction, viewer, LISTED, f"{order} IS NOT NULL")
    where.add(f"{order} > {{}}", after)
    where.add("state = ANY({})", query.states)
    add_selector(where, query.selector)
    where.add("schedule_id = ANY({})", query.schedule_ids)
    where.add("coalesce(last_success_time < {}, true)", query.no_success_since)
    where.add(has_text(query.search), query.search.casefold())
    if query.chain_of:
        members = await chains.members(transaction, query.chain_of, viewer)
        where.add("schedule_id = ANY({})", members)
    if query.failing:
        where.require("error_cause IS NOT NULL")
    if query.needs_attention:
        where.require(NEEDS_ATTENTION)
    sql = f"{_SELECT} {where.page(order, limit)}"
    if query.skip and not after:
        sql += f" OFFSET {where.parameter(query.skip)}"
    return await _complete(transaction, await transaction.fetch(sql, *where.values), None)


async def last_transition(
    transaction: Transaction, schedule_id: str, before: datetime
) -> Transition | None:
    found = await transaction.fetch_as(
        Transition,
        """SELECT time, state, principal FROM transitions
        WHERE schedule_id = $1 AND time < $2 ORDER BY time DESC LIMIT 1""",
        schedule_id,
        before,
    )
    return next(iter(found), None)


async def _complete(
    transaction: Transaction, found: list[Any], named: agendas.Named
) -> list[ScheduleWithAgenda]:
    ids = [row["schedule_id"] for row in found if row["most_open"] != 0]
    opened = await agendas.open_rows(transaction, ids, named) if ids else {}
    completed = []
    specs = await calendars.specs_from(transaction, found)
    async for _, (row, spec) in in_turn(zip(found, specs, strict=True)):
        agenda = rows.agenda_from(row, spec, opened.get(row["schedule_id"], ()))
        agenda = await agendas.with_enough_open(transaction, agenda, named)
        completed.append(ScheduleWithAgenda(_SCHEDULE.read(row, spec=spec), agenda))
    return completed
