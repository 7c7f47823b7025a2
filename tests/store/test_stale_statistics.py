"""Statistics are mostly taken while no run is open. Work on a few runs must not read them all."""

from datetime import timedelta
from uuid import uuid4

import pytest
from msgspec.structs import replace

from tests.support import sql
from tocsin.domain import editing
from tocsin.domain.agenda import Decision, RunSettings
from tocsin.domain.execution import Attempt, Execution, ExecutionState
from tocsin.domain.revisions import revise
from tocsin.domain.schedule import RunSpec, Schedule, SchedulingRules
from tocsin.engine import committing
from tocsin.store import agendas, executions, leases, logs, schedules
from tocsin.store.decisions import save_decisions
from tocsin.store.rows import OPEN

LEASE = timedelta(seconds=30)
ROWS_READ = """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
    WHERE relname = 'open_executions'"""


@pytest.fixture
async def runs(database, database_url):
    async with database.transaction() as transaction:
        now, spec = await transaction.now(), RunSpec("backup", "", "{}", SchedulingRules())
        await schedules.put_unlisted(transaction, [Schedule("job", spec).saved("admin", now, now)])
    running = {"state": ExecutionState.RUNNING, "attempts": (Attempt(now, now),), "lease_end": now}
    runs = [
        Execution(str(uuid4()), "job", "backup", "", now, now, deadline=now + LEASE, **running)
        for _ in range(1000)
    ]

    async def insert():
        async with database.transaction() as transaction:
            await transaction.write(OPEN.insert("open_executions"), OPEN.rows(runs))

    await insert()
    sql(database_url, "DELETE FROM open_executions")
    sql(database_url, "ANALYZE open_executions")
    await insert()
    return runs


async def test_saving_renewing_and_reporting_read_only_their_own_runs(database, runs):
    few = runs[:3]
    keys = {run.latest_attempt for run in few}
    async with database.transaction(for_loop=True, batch=500) as transaction:
        (agenda,), _ = await agendas.lock_free(transaction, ["job"])
        now, before = await transaction.now(), await transaction.fetchval(ROWS_READ)
        edited = tuple(replace(run, detail="changed") for run in few)
        decision = Decision(replace(agenda, open=tuple(few)), replace(agenda, open=edited), [], [])

        await save_decisions(transaction, [decision], now, "admin")
        renewed = await leases.renew(transaction, dict.fromkeys(keys, True), now, LEASE)
        assert renewed == dict.fromkeys(keys, now + LEASE)
        assert await leases.renew_by_heartbeat(transaction, keys, now, LEASE) == keys
        assert (await leases.still_running(transaction, keys)).keys() == keys
        assert (await logs.reporters(transaction, keys)).keys() == keys

        assert 0 < await transaction.fetchval(ROWS_READ) - before < 100
        changed = "SELECT count(*) FROM open_executions WHERE detail = 'changed'"
        assert await transaction.fetchval(changed) == len(few)


async def test_looking_up_a_run_reads_no_other_schedule(database):
    async with database.transaction(batch=0) as transaction:
        now, spec = (
            await transaction.now(),
            RunSpec("backup", "", "{}", SchedulingRules(every=LEASE)),
        )
        jobs = [Schedule(f"job-{number}", spec) for number in range(3000)]
        settings, edits = RunSettings(LEASE), []
        for job in jobs:
            created = editing.create(
                editing.vacant(job.schedule_id, spec, now), spec, settings, now
            )
            edits.append(revise(None, job, created, "admin", now))
        await schedules.reserve(transaction, [job.schedule_id for job in jobs])
        await committing.save_edits(transaction, edits, now)
        future = edits[-1].decision.after.future
        rows_read = ROWS_READ.replace("open_executions", "schedules")
        before = await transaction.fetchval(rows_read)

        found = await executions.read(transaction, [future.execution_id, str(uuid4())])

        assert found == {future.execution_id: future}
        assert await transaction.fetchval(rows_read) - before == 1
