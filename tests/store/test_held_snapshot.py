"""Dispatch does not read the dead rows that another program's snapshot keeps."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.support import sql
from tocsin.domain.agenda import Decision
from tocsin.domain.errors import Unavailable
from tocsin.domain.gate import WaitCause
from tocsin.domain.schedule import RunSpec, Schedule, SchedulingRules
from tocsin.store import agendas, locks, schedules
from tocsin.store.decisions import save_decisions

RUNS = 300
BLOCKS = "SELECT pg_stat_get_xact_blocks_fetched('agendas'::regclass)"


@pytest.fixture
async def job(database):
    async with database.transaction() as transaction:
        now = await transaction.now()
        spec = RunSpec("backup", "", "{}", SchedulingRules())
        await schedules.put_unlisted(transaction, [Schedule("job", spec).saved("admin", now, now)])


@pytest.mark.parametrize("analyzed", [False, True])
@pytest.mark.parametrize("batch", [1, 500])
async def test_a_decision_reads_none_of_its_agendas_old_versions(
    database, database_url, job, batch, analyzed
):
    others = "SELECT 'other-' || n, now(), 'DELETED' FROM generate_series(1, 300) AS n"
    sql(database_url, f"INSERT INTO agendas (schedule_id, anchor, state) {others}")
    async with database.transaction(read_only=True):
        sql(
            database_url,
            f"""DO $$ BEGIN FOR run IN 1..{RUNS} LOOP
                UPDATE agendas SET wake_time = to_timestamp(run),
                    last_execution_time = to_timestamp(run);
            END LOOP; END $$""",
        )
        if analyzed:
            sql(database_url, "ANALYZE agendas")
        async with database.transaction(for_loop=True, batch=batch) as transaction:
            blocks = await transaction.fetchval(BLOCKS)
            (agenda,), _ = await agendas.lock_free(transaction, ["job"])
            now = await transaction.now()
            after = replace(agenda, wake_time=now + timedelta(seconds=1), last_execution_time=now)
            await save_decisions(transaction, [Decision(agenda, after, [], [])], now, "admin")
            assert 0 < await transaction.fetchval(BLOCKS) - blocks < 20
    stored = sql(database_url, "SELECT wake_time FROM agendas WHERE schedule_id = 'job'")
    assert stored == [(after.wake_time,)]


@pytest.mark.parametrize("batch", [1, 500])
async def test_the_survey_finds_a_queue_without_reading_those_that_have_left_it(
    database, database_url, job, batch
):
    async with database.transaction(read_only=True):
        sql(
            database_url,
            f"""DO $$ BEGIN FOR run IN 1..{RUNS * 4} LOOP
                UPDATE agendas SET wait_behavior_id = 'backup', wait_cause = 'WORKER',
                    wait_since = to_timestamp(run);
            END LOOP; END $$""",
        )
        async with database.transaction(for_loop=True, batch=batch) as transaction:
            blocks = await transaction.fetchval(BLOCKS)
            now = await transaction.now()
            survey = await agendas.survey(transaction, now, now, 1)
            assert survey.queues == [("backup", WaitCause.WORKER)]
            assert 0 < await transaction.fetchval(BLOCKS) - blocks < 5


@pytest.mark.parametrize("batch", [1, 500])
async def test_a_lock_is_looked_up_without_reading_the_attempts_of_other_locks(
    database, database_url, job, batch
):
    blocks_read = BLOCKS.replace("agendas", "open_executions")
    async with database.transaction(read_only=True):
        # Long names make the index of locks the deepest, which is when the planner shuns it.
        sql(
            database_url,
            """INSERT INTO open_executions (execution_id, schedule_id, behavior_id, entity_id,
                due_time, planned_time, detail, state, trigger, started_by, attempts, lease_end,
                attempt, lock)
            SELECT gen_random_uuid(), 'job', 'backup', '', now(), now(), '', 'RUNNING', 'SCHEDULED',
                '', '[]', now(), 1, repeat(md5(run::text), 6) FROM generate_series(1, 2000) AS run
            """,
        )
        sql(database_url, "DELETE FROM open_executions")
        sql(database_url, "ANALYZE open_executions")
        async with database.transaction(for_loop=True, batch=batch) as transaction:
            blocks = await transaction.fetchval(blocks_read)
            assert not (await locks.read(transaction, ["unused"])).holders
            assert await transaction.fetchval(blocks_read) == blocks


async def test_an_id_has_one_agenda_and_is_free_once_that_is_deleted(database, database_url, job):
    with pytest.raises(Unavailable, match="another call has just created"):
        async with database.transaction() as transaction:
            await schedules.reserve(transaction, ["job"])
    sql(database_url, "DELETE FROM agendas")
    assert not sql(database_url, "SELECT FROM schedules")
    async with database.transaction() as transaction:
        await schedules.reserve(transaction, ["job"])
    assert len(sql(database_url, "SELECT FROM agendas")) == 1
