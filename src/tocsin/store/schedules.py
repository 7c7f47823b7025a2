"""Schedules' definitions, read together with their agendas."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from tocsin.domain.agenda import Agenda, ScheduleState
from tocsin.domain.explaining import Transition
from tocsin.domain.schedule import Schedule
from tocsin.store import agendas, rows
from tocsin.store.transaction import Columns, Filter, Transaction

_SCHEDULE = Columns(
    schedule_id="text",
    behavior_id="text",
    entity_id="text",
    arguments="text",
    rules="json",
    display_name="text",
    labels="jsonb",
    etag="text",
    create_time="timestamptz",
    update_time="timestamptz",
    updated_by="text",
    delete_time="timestamptz",
    search_text="text",
)
_SELECT = f"""SELECT {rows.select_list(rows.AGENDA)}, {_SCHEDULE.names}
    FROM agendas JOIN schedules USING (schedule_id)"""


class StoredSchedule(Struct, frozen=True):
    schedule: Schedule
    agenda: Agenda

    @property
    def schedule_id(self) -> str:
        return self.agenda.schedule_id

    @property
    def deleted(self) -> bool:
        return self.agenda.state is ScheduleState.DELETED


class ScheduleQuery(Struct, frozen=True):
    states: list[ScheduleState]
    behavior_id: str
    entity_id: str
    labels: dict[str, str]
    search: str
    failing: bool
    soonest_first: bool

    def place_of(self, agenda: Agenda) -> str:
        """Where a page that ends with this schedule leaves off."""
        future = agenda.future
        return future.execution_id if future and self.soonest_first else agenda.schedule_id


async def read(
    transaction: Transaction, schedule_ids: Collection[str]
) -> dict[str, StoredSchedule]:
    """Deleted ones too."""
    found = await transaction.fetch(f"{_SELECT} WHERE schedule_id = ANY($1)", list(schedule_ids))
    return {stored.schedule_id: stored for stored in await _complete(transaction, found)}


async def read_one(
    transaction: Transaction, schedule_id: str, *, lock: bool
) -> StoredSchedule | None:
    if lock:
        await transaction.execute(
            "SELECT FROM agendas WHERE schedule_id = $1 FOR NO KEY UPDATE", schedule_id
        )
    return (await read(transaction, [schedule_id])).get(schedule_id)


async def lock_or_reserve(
    transaction: Transaction, schedule_ids: Collection[str]
) -> dict[str, StoredSchedule]:
    """Locks every id, and returns the schedules that exist. The caller must `put` the others."""
    await transaction.execute(
        """INSERT INTO agendas (schedule_id, anchor, state)
        SELECT unnest($1::text[]), now(), 'DELETED'
        ON CONFLICT (schedule_id) DO UPDATE SET state = agendas.state WHERE false""",
        sorted(schedule_ids),
    )
    return await read(transaction, schedule_ids)


async def put(transaction: Transaction, schedules: Sequence[StoredSchedule]) -> None:
    await transaction.write(
        f"""{_SCHEDULE.insert("schedules")}
        ON CONFLICT (schedule_id) DO UPDATE SET {_SCHEDULE.assign("excluded")}""",
        [_row(stored.schedule, stored.deleted) for stored in schedules],
    )


async def mark_edited(transaction: Transaction, stored: StoredSchedule) -> None:
    """Writes all but the definition."""
    await transaction.execute(
        """UPDATE schedules SET etag = $2, update_time = $3, updated_by = $4, delete_time = $5
        WHERE schedule_id = $1""",
        stored.schedule_id,
        stored.schedule.etag,
        stored.schedule.update_time,
        stored.schedule.updated_by,
        stored.schedule.update_time if stored.deleted else None,
    )


async def page(
    transaction: Transaction, query: ScheduleQuery, viewer: list[str] | None, after: str, limit: int
) -> list[StoredSchedule]:
    order = "future_id" if query.soonest_first else "schedule_id"
    where = Filter("state <> 'DELETED'", f"{order} IS NOT NULL")
    where.add(f"{order} > {{}}", after)
    where.add("state = ANY({})", query.states)
    where.add("behavior_id = {}", query.behavior_id)
    where.add("entity_id = {}", query.entity_id)
    where.add("labels @> {}", query.labels and rows.to_json(query.labels))
    search = query.search.casefold()
    where.add("strpos(search_text, {}) > 0", search)
    if len(search) >= 3:
        where.add("trigrams(search_text) @> trigrams({})", search)
    where.add_viewer(viewer)
    failing = ["last_error <> ''"] if query.failing else []
    sql = f"{_SELECT} {where.where(failing)} ORDER BY {order} LIMIT {where.parameter(limit)}"
    return await _complete(transaction, await transaction.fetch(sql, *where.values))


async def last_transition(
    transaction: Transaction, schedule_id: str, before: datetime
) -> Transition | None:
    row = await transaction.fetchrow(
        """SELECT time, state, principal FROM transitions
        WHERE schedule_id = $1 AND time < $2 ORDER BY time DESC LIMIT 1""",
        schedule_id,
        before,
    )
    return None if row is None else Transition(row[0], ScheduleState(row[1]), row[2])


def _row(schedule: Schedule, deleted: bool) -> rows.Row:
    job = schedule.job
    return (
        schedule.schedule_id,
        job.behavior_id,
        job.entity_id,
        job.arguments,
        rows.to_json(job.rules),
        schedule.display_name,
        rows.to_json(schedule.labels),
        schedule.etag,
        schedule.create_time,
        schedule.update_time,
        schedule.updated_by,
        schedule.update_time if deleted else None,
        f"{schedule.schedule_id} {schedule.display_name}".casefold(),
    )


async def _complete(transaction: Transaction, found: list[Any]) -> list[StoredSchedule]:
    opened = await agendas.open_rows(transaction, [row[0] for row in found]) if found else {}
    completed = []
    for row in found:
        schedule_id, *job_fields, display_name, labels = row[-13:-6]
        job = rows.job_from(job_fields)
        labels = msgspec.json.decode(labels)
        schedule = Schedule(schedule_id, job, display_name, labels, False, *row[-6:-2])
        agenda = rows.agenda_from(row, job, opened.get(schedule_id, ()))
        completed.append(StoredSchedule(schedule, agenda))
    return completed
