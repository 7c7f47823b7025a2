"""Whenever runs cannot start, readiness, status, the metrics and the dashboard say why."""

import asyncio
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import asyncpg
import grpc
import pytest

from tests.faults.driving import HOUR, create, ended, fate, invoke, metric, refusal, serving
from tests.support import PATIENCE, Postgres, clean_environment, eventually, sql
from tocsin.v1.cluster_pb2 import GetStatusRequest, ProblemCause


@pytest.fixture(scope="module")
def database():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(scope="module")
def server(database, start_shared_server, shared_executor):
    server = start_shared_server(database_url=database.create_database())
    create(server, "job", shared_executor, every=HOUR)
    return server


def status(server):
    return server.api.cluster.GetStatus(GetStatusRequest(), timeout=PATIENCE)


def causes(server):
    names = [ProblemCause.Name(problem.cause) for problem in status(server).problems]
    return [name.removeprefix("PROBLEM_CAUSE_").lower() for name in names]


def overview(server):
    try:
        with urllib.request.urlopen(server.http_url, timeout=PATIENCE) as page:
            return page.read().decode()
    except urllib.error.HTTPError as error:
        return error.read().decode()


def assert_reported(server, cause, words):
    eventually(lambda: not serving(server) and metric(server, "tocsin_problem", cause=cause))
    assert serving(server, "liveness")
    reply = status(server)
    assert not reply.ready
    assert causes(server)[0] == cause
    assert words in reply.problems[0].detail
    assert reply.problems[0].stops_runs
    assert metric(server, "tocsin_ready") == 0
    assert metric(server, "tocsin_database_up") == (not cause.startswith("database"))
    assert words in overview(server)


def assert_recovers(server, waiting=None):
    eventually(lambda: serving(server) and status(server).ready)
    assert metric(server, "tocsin_ready") == metric(server, "tocsin_database_up") == 1
    execution = ended(server, waiting or invoke(server, "job"))
    assert (fate(execution), len(execution.attempts)) == ("SUCCEEDED", 1)


@contextmanager
def starts_refused(server, condition):
    """PostgreSQL raises this error at each start of an attempt."""
    sql(
        server.database_url,
        f"""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE {condition} USING MESSAGE = 'not today'; END $$""",
    )
    sql(
        server.database_url,
        """CREATE TRIGGER refuse AFTER INSERT OR UPDATE ON open_executions
        FOR EACH ROW WHEN (NEW.state = 'RUNNING') EXECUTE FUNCTION refuse()""",
    )
    try:
        yield
    finally:
        sql(server.database_url, "DROP FUNCTION refuse CASCADE")


def test_a_database_that_is_away(database, server):
    database.stop()
    try:
        assert_reported(server, "database_unreachable", f"127.0.0.1:{database.port}")
        assert status(server).partial
        command = [sys.executable, "-m", "tocsin", "status", "--server", server.address]
        shown = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
    finally:
        database.start()
    assert shown.returncode == 6
    assert "Runs cannot start" in shown.stdout
    assert "database unreachable" in shown.stdout
    assert_recovers(server)


def test_a_server_that_is_set_to_be_read_only(database, server):
    database.configure(default_transaction_read_only="on")
    try:
        assert_reported(server, "database_read_only", "default_transaction_read_only")
        assert status(server).active_schedules == 1
        assert "<title>Runs cannot start" in overview(server)
        error = refusal(invoke, server, "job")
        assert error.code() is grpc.StatusCode.UNAVAILABLE
        assert "read-only" in error.details()
    finally:
        database.configure(default_transaction_read_only="off")
    assert_recovers(server)


def test_a_database_that_only_new_sessions_find_read_only(database, server):
    name = server.database_url.rpartition("/")[2]
    sql(database.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    try:
        # The monitor's session stays, and is still writable.
        sql(
            database.url(),
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1
            AND backend_start > (SELECT min(backend_start) FROM pg_stat_activity
                WHERE datname = $1 AND application_name = 'tocsin')""",
            name,
        )
        assert refusal(invoke, server, "job").code() is grpc.StatusCode.UNAVAILABLE
        assert_reported(server, "database_read_only", "default_transaction_read_only")
    finally:
        sql(database.url(), f"ALTER DATABASE {name} RESET default_transaction_read_only")
    assert_recovers(server)


def test_a_synchronous_standby_that_is_missing_shows_though_nothing_is_due(database, server):
    database.configure(synchronous_standby_names="absent")
    try:
        assert_reported(server, "database_awaits_standby", "synchronous standby")
        assert "synchronous standby" in refusal(invoke, server, "job").details()
    finally:
        database.configure(synchronous_standby_names="")
    assert_recovers(server)


def test_a_full_database(server):
    with starts_refused(server, "disk_full"):
        waiting = invoke(server, "job")
        assert_reported(server, "database_full", "not today")
    assert_recovers(server, waiting)


def test_rounds_that_keep_failing(server):
    with starts_refused(server, "insufficient_privilege"):
        waiting = invoke(server, "job")
        assert_reported(server, "dispatch_stuck", "not today")
        assert causes(server) == ["dispatch_stuck", "statement_refused"]
    assert_recovers(server, waiting)


async def test_a_round_that_hangs(server):
    connection = await asyncpg.connect(server.database_url)
    try:
        await connection.execute(
            """CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                WHILE NOT pg_try_advisory_xact_lock(1) LOOP PERFORM pg_sleep(0.05); END LOOP;
                RETURN NULL;
            END $$;
            CREATE TRIGGER hang AFTER UPDATE ON open_executions
            FOR EACH ROW WHEN (NEW.state = 'RUNNING') EXECUTE FUNCTION hang();
            SELECT pg_advisory_lock(1)"""
        )
        waiting = invoke(server, "job")
        await asyncio.to_thread(assert_reported, server, "dispatch_stuck", "has not ended")
    finally:
        await connection.close()
    assert_recovers(server, waiting)
