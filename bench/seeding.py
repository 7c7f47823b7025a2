"""Fills large databases quickly, with copies of rows that were made through the API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import asyncpg

from bench.systems import FAILING, PATIENCE, SUCCEEDING, Tocsin, start_tocsin
from tests.support import eventually
from tocsin.v1.execution_pb2 import EXECUTION_STATE_SUCCEEDED
from tocsin.v1.retry_pb2 import AFTER_RETRIES_DEACTIVATE
from tocsin.v1.schedule_pb2 import (
    SCHEDULE_STATE_DEACTIVATED,
    GetScheduleRequest,
    ListSchedulesRequest,
    Schedule,
)

RARE = "rare"
RARE_LABELS = {"team": RARE}

_RARE_COUNT = 20
_PAST_RUNS = 5
_TEMPLATE = "template"
_CLONE_ID = "'idle-' || lpad(n::text, 8, '0')"
_TABLES = ("agendas", "schedules", "transitions", "ended_executions")


def clone_id(number: int) -> str:
    return f"idle-{number:08}"


async def seed_idle(url: str, count: int, **rules: object) -> None:
    """Daily schedules that are not due for 12 hours, and a few rare ones that have failed."""
    async with start_tocsin(url) as tocsin:
        create_template(tocsin, **rules)
        _create_rare(tocsin)
    await _clone_template(url, count, _PAST_RUNS, hours_ago=0)


async def seed_outdated(url: str, count: int) -> None:
    """Daily schedules that were due 2 to 14 hours ago. Call `create_template` first."""
    await _clone_template(url, count, 1, hours_ago=26)


def create_template(tocsin: Tocsin, **rules: object) -> None:
    """A schedule that has just run, and is due again in a day."""

    def has_run() -> bool:
        request = GetScheduleRequest(schedule_id=_TEMPLATE)
        stored = tocsin.server.api.schedules.GetSchedule(request, timeout=PATIENCE).schedule
        return stored.last_execution_status == EXECUTION_STATE_SUCCEEDED

    fields = {"schedule_id": _TEMPLATE, "behavior_id": SUCCEEDING, "labels": {"team": "storage"}}
    tocsin.apply([Schedule(at=datetime.now(UTC), **fields)])
    eventually(has_run, timeout=PATIENCE)
    tocsin.apply([Schedule(every=timedelta(days=1), **fields, **rules)])


def _create_rare(tocsin: Tocsin) -> None:
    def have_failed() -> bool:
        request = ListSchedulesRequest(states=[SCHEDULE_STATE_DEACTIVATED])
        page = tocsin.server.api.schedules.ListSchedules(request, timeout=PATIENCE)
        return len(page.schedules) == _RARE_COUNT

    fields = {
        "behavior_id": FAILING,
        "entity_id": RARE,
        "labels": RARE_LABELS,
        "every": timedelta(seconds=1),
        "retry_policy": {"max_retries": 0, "after_retries": AFTER_RETRIES_DEACTIVATE},
    }
    tocsin.apply([Schedule(schedule_id=f"{RARE}-{n}", **fields) for n in range(_RARE_COUNT)])
    eventually(have_failed, timeout=PATIENCE)


async def _clone_template(url: str, count: int, runs: int, hours_ago: int) -> None:
    """Each copy is the template moved into the past, the copies spread over 12 hours."""
    settings = {"maintenance_work_mem": "512MB", "jit": "off"}
    connection = await asyncpg.connect(url, server_settings=settings)

    async def copy(table: str, days_ago: int, **columns: str) -> None:
        shift = f"interval '{24 * days_ago + hours_ago} h' + interval '12 h' * (1 - n::float / $1)"
        await _copy(connection, table, count, shift, columns)

    try:
        for table in _TABLES:
            await connection.execute(
                f"CREATE TEMPORARY TABLE template_{table} AS SELECT * FROM {table}"
                f" WHERE schedule_id = '{_TEMPLATE}'"
            )
        # Its one run came a moment before the edit that set its phase.
        await connection.execute(
            "UPDATE template_ended_executions SET due_time = phase, planned_time = phase,"
            " end_time = phase + (end_time - due_time)"
            " FROM (SELECT future_due_time - interval '24 h' AS phase FROM template_agendas) AS a"
        )
        async with _without_indexes(connection):
            await copy(
                "agendas",
                0,
                anchor=f"anchor - shift - interval '{24 * runs} h'",
                future_id=_execution_id("future_due_time"),
                last_execution_id=_execution_id("(SELECT due_time FROM template_ended_executions)"),
            )
            entity = "'machine-' || n"
            await copy("schedules", runs, entity_id=entity, search_text=_CLONE_ID)
            await copy("transitions", runs)
            for days_ago in reversed(range(runs)):
                identity = {"execution_id": _execution_id("due_time"), "entity_id": entity}
                await copy("ended_executions", days_ago, **identity)
        # Otherwise PostgreSQL would do these during the measurement.
        await connection.execute("VACUUM ANALYZE")
        await connection.execute("CHECKPOINT")
    finally:
        await connection.close()


async def _copy(
    connection: asyncpg.Connection, table: str, count: int, shift: str, given: dict[str, str]
) -> None:
    """Copy `n` has its times moved back by `shift`, and the `given` columns replaced."""
    described = await connection.prepare(f"SELECT * FROM {table}")
    columns = {
        column.name: f"{column.name} - shift" if column.type.name == "timestamptz" else column.name
        for column in described.get_attributes()
    }
    columns |= {"schedule_id": _CLONE_ID, **given}
    await connection.execute(
        "WITH copies AS MATERIALIZED"
        f" (SELECT n, {shift} AS shift FROM generate_series(0, $1::int - 1) AS n)"
        f" INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(columns.values())}"
        f" FROM template_{table}, copies",
        count,
    )


def _execution_id(due_time: str) -> str:
    """SQL for a version 7 UUID that is stamped with the moved due time, as the server's are."""
    milliseconds = f"floor(date_part('epoch', {due_time} - shift) * 1000)::bigint"
    return f"(lpad(to_hex({milliseconds}), 12, '0') || '70008' || lpad(to_hex(n), 15, '0'))::uuid"


@asynccontextmanager
async def _without_indexes(connection: asyncpg.Connection) -> AsyncIterator[None]:
    """Building indexes and checking foreign keys afterwards is far quicker than row by row."""
    statements = await connection.fetch(
        """
        SELECT format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
        FROM pg_index WHERE indrelid::regclass::text = ANY($1) AND NOT indisunique
        UNION ALL
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
               format('ALTER TABLE %s ADD CONSTRAINT %I %s',
                      conrelid::regclass, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE conrelid::regclass::text = ANY($1) AND contype = 'f'
        """,
        _TABLES,
    )
    for drop, _ in statements:
        await connection.execute(drop)
    yield
    for _, restore in statements:
        await connection.execute(restore)
