"""What any released version stored opens whole."""

import json

import asyncpg
import pytest

from tests.api.vocabulary import Tocsin, state
from tests.store.released import FLAGS, FOLDER, SECRET, shown
from tests.support import sql
from tocsin.store.migrate import migrating
from tocsin.v1.schedule_pb2 import ListSchedulesRequest

each_release = pytest.mark.parametrize("dump", sorted(FOLDER.glob("*.sql")), ids=lambda p: p.stem)

SCHEMA = """
    SELECT concat_ws(' ', table_name, column_name, data_type, collation_name, is_nullable,
        column_default) FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'public'::regnamespace
    UNION SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
"""


@pytest.fixture
async def restored(dump, database_url):
    connection = await asyncpg.connect(database_url)
    await connection.execute(dump.read_text("utf-8"))
    await connection.close()
    return database_url


def cut_to(now, then):
    """`now` less the fields that the API has gained since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: cut_to(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


@each_release
def test_it_reads_back_as_it_did_and_still_works(dump, restored, start_server, executor):
    for (table,) in sql(restored, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        assert sql(restored, f"SELECT FROM {table}"), f"{table} is empty"
    facts = json.loads(dump.with_suffix(".json").read_text("utf-8"))
    server = start_server(database_url=restored, **FLAGS)
    # The default policy is not stored, and the changelog gives its upgrade step.
    for schedule in facts["shown"]["ListSchedules"]["schedules"]:
        if "retryPolicy" not in schedule:
            delays = {"backoff": "BACKOFF_EXPONENTIAL", "retryDelay": "1s", "factor": 8}
            schedule["effectiveRetryPolicy"] |= delays
    assert cut_to(shown(server, facts["cursor"]), facts["shown"]) == facts["shown"]

    readable = server.connect(facts["token"]).schedules.ListSchedules(ListSchedulesRequest())
    assert [schedule.schedule_id for schedule in readable.schedules] == ["backup"]
    tocsin = Tocsin(server, executor, "backup")
    successes = tocsin.history(schedule_id="backup", states=["EXECUTION_STATE_SUCCEEDED"])
    assert tocsin.get().last_success_time == successes[-1].end_time
    (first,) = tocsin.call("ListRevisions", schedule_id="backup").revisions
    stored = tocsin.get()
    assert (first.number, first.time, first.principal) == (1, stored.update_time, stored.updated_by)
    tocsin.update(entity_id="another")
    restored_id = tocsin.call("RollbackSchedule", schedule_id="backup", number=1).schedule.entity_id
    assert restored_id == stored.entity_id
    # Registering it at another address would need the secret, which is what is being tested.
    move = f"jsonb_set(definition::jsonb, '{{executor,address}}', '\"{executor.address}\"')"
    sql(restored, f"UPDATE behaviors SET definition = {move} WHERE behavior_id = 'backup'")
    assert tocsin.invoke(request_id="once").execution_id == facts["invoked"]
    assert state(tocsin.wait(tocsin.trigger())) == "SUCCEEDED"
    assert [call.metadata["authorization"] for call in executor.calls] == [f"Bearer {SECRET}"]


@each_release
async def test_it_migrates_to_the_schema_of_a_new_database(restored, postgres):
    """So a released migration cannot be edited unnoticed."""
    new = postgres.create_database()
    for url in (restored, new):
        async with migrating(url):
            pass
    assert set(map(tuple, sql(restored, SCHEMA))) == set(map(tuple, sql(new, SCHEMA)))
