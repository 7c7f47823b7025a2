"""Changes and crashes while a round is open ahead of its time.

The database is far from the replica that prepares the run, which makes its lead long.
"""

import asyncio
import itertools
from datetime import timedelta

import asyncpg
import pytest

from tests.faults import driving
from tests.faults.driving import HOUR, SECOND, apply, cancel, ended, fate, now, register, schedule
from tests.faults.proxy import Proxy
from tests.support import PATIENCE, eventually, sql
from tocsin.domain.errors import Unavailable
from tocsin.engine.context import Context
from tocsin.engine.lead import Lead
from tocsin.settings import Settings
from tocsin.store.database import Database
from tocsin.store.transaction import Transaction
from tocsin.v1.calendar_pb2 import PutCalendarRequest
from tocsin.v1.cluster_pb2 import HoldDispatchRequest
from tocsin.v1.schedule_pb2 import UpdateScheduleRequest

_numbers = itertools.count()


@pytest.fixture(scope="module")
def near(start_shared_server):
    return start_shared_server()


@pytest.fixture(scope="module")
def far(near, start_shared_server):
    with Proxy(near.database_url) as proxy:
        server = start_shared_server(database_url=proxy.url)
        proxy.round_trip_seconds = 0.06
        yield server


def put_calendar(server, name, *days):
    dates = [{"first_date": f"{day:%F}", "last_date": f"{day:%F}"} for day in days]
    server.api.calendars.PutCalendar(
        PutCalendarRequest(calendar={"calendar_id": name, "dates": dates})
    )


def prepared(near, executor):
    """A schedule whose attempt is written and not committed, with time to spare, or else None."""
    name, due = f"lead-{next(_numbers)}", now() + 2 * SECOND
    register(near, name, executor, batch=True)
    put_calendar(near, name, due - timedelta(days=9))
    fields = {"at": due, "calendars": [name], "max_delay": 30 * SECOND}
    (job,) = apply(near, [{"schedule_id": name, "behavior_id": name, **fields}])
    written = """SELECT FROM pg_locks WHERE database = (
        SELECT oid FROM pg_database WHERE datname = current_database()
    ) AND granted AND (relation, mode) IN (
        ('holds'::regclass, 'ShareLock'), ('open_executions'::regclass, 'RowExclusiveLock')
    ) GROUP BY pid HAVING count(*) = 2"""
    eventually(lambda: now() > due or sql(near.database_url, written))
    return job if now() < due - 0.3 * SECOND else None


@pytest.fixture
def job(near, far, shared_executor):
    return eventually(lambda: prepared(near, shared_executor), timeout=90)


def test_nothing_is_sent_or_shown_early(near, job, shared_executor):
    due, execution_id = driving.time_of(job.at), job.future.execution_id
    assert fate(driving.execution(near, execution_id)) == "CREATED" or now() >= due
    (call,) = shared_executor.wait_for_calls(schedule_id=job.schedule_id)
    assert call.time >= due
    assert fate(ended(near, execution_id)) == "SUCCEEDED"


def test_an_edit_wins(near, job, shared_executor):
    edited = {"schedule_id": job.schedule_id, "arguments": {"edited": True}}
    request = UpdateScheduleRequest(schedule=edited, update_mask={"paths": ["arguments"]})
    near.api.schedules.UpdateSchedule(request)
    (call,) = shared_executor.wait_for_calls(schedule_id=job.schedule_id)
    assert "edited" in call.request.arguments


def test_a_skip_wins(near, job):
    skipped = cancel(near, job.future.execution_id)
    assert (fate(skipped), len(skipped.attempts)) == ("CANCELLED/REQUESTED", 0)


def test_a_hold_wins(near, job, shared_executor):
    name = job.schedule_id
    near.api.cluster.HoldDispatch(HoldDispatchRequest(selector={"schedule_id": name}))
    eventually(lambda: "held" in schedule(near, name).future.detail)
    assert not shared_executor.find_calls(schedule_id=name)


def test_an_edit_of_a_calendar_wins(near, job):
    put_calendar(near, job.schedule_id, now(), now() + timedelta(days=1))
    assert fate(ended(near, job.future.execution_id)) == "SKIPPED/EXCLUDED"


def test_an_edit_of_the_behavior_wins(near, job, shared_executor):
    register(near, job.behavior_id, shared_executor, timeout=77 * SECOND)
    (call,) = shared_executor.wait_for_calls(schedule_id=job.schedule_id)
    assert call.request.timeout.seconds == 77


async def test_a_round_whose_time_a_step_back_has_put_far_away_gives_way(near):
    database = Database(near.database_url, lease=30 * SECOND)
    lead = Lead(Context(Settings(), database, None, None), None, None, None)
    connection = await asyncpg.connect(near.database_url)
    try:
        transaction = Transaction(connection, database.clock, locks_clock=True)
        assert await lead.wait_out(transaction, await transaction.now(), [])
        with pytest.raises(Unavailable, match="gave way"):
            async with asyncio.timeout(PATIENCE):
                await lead.wait_out(transaction, now() + HOUR, [])
    finally:
        await connection.close()


def test_a_crash_costs_the_run_nothing(near, far, job, shared_executor):
    far.kill()
    assert fate(ended(near, job.future.execution_id)) == "SUCCEEDED"
    assert len(shared_executor.find_calls(schedule_id=job.schedule_id)) == 1
