"""A server that cannot start says why in one line, and many may start at once."""

import socket

import pytest

from tests.faults.driving import create
from tests.faults.proxy import Connection, Proxy
from tests.support import PATIENCE, free_port, sql


def last_words(server):
    assert server.wait() != 0
    (line,) = server.output
    return line


def test_replicas_start_at_once_on_an_empty_database(database_url, start_server, executor):
    replicas = [start_server(database_url=database_url, wait=False) for _ in range(3)]
    for number, replica in enumerate(replicas):
        create(replica.wait_until_serving(), f"job-{number}", executor)
    calls = executor.wait_for_calls(3)
    assert sorted(call.request.schedule_id for call in calls) == ["job-0", "job-1", "job-2"]


def test_a_replica_that_went_silent_as_it_migrated_keeps_no_other_from_starting(
    database_url, start_server
):
    """No timeout of PostgreSQL's covers the time between a statement and its parameters."""
    with Proxy(database_url) as proxy:
        vanished = proxy.intercept(
            b"INSERT INTO schema_migrations", action=Connection.silence_before_reply
        )
        start_server(database_url=proxy.url, wait=False)
        assert vanished.wait(PATIENCE)
        other = start_server(database_url=database_url, lease="2s")
    assert other.find_logs("ended the transactions of a silent replica")


def test_a_newer_schema_is_refused_by_name(database_url, start_server):
    sql(database_url, "CREATE TABLE schema_migrations AS SELECT '9999_teleportation' AS name")
    line = last_words(start_server(database_url=database_url, wait=False))
    assert "newer" in line
    assert "9999_teleportation" in line


@pytest.mark.parametrize("table", ["schema_migrations", "requests"])
def test_the_table_of_another_program_is_named_with_a_way_out(database_url, start_server, table):
    sql(database_url, f"CREATE TABLE {table} AS SELECT 20240101 AS version")
    line = last_words(start_server(database_url=database_url, wait=False))
    for words in (table, "another program", "CREATE SCHEMA tocsin", "search_path=tocsin"):
        assert words in line
    sql(database_url, "CREATE SCHEMA tocsin")
    start_server(database_url=f"{database_url}?search_path=tocsin")
    assert sql(database_url, f"SELECT version FROM public.{table}")[0][0] == 20240101


def test_a_port_in_use_is_named(start_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        line = last_words(start_server(listen=address, wait=False))
    assert address in line
    assert "in use" in line


@pytest.mark.parametrize("flag", ["listen", "http_listen"])
def test_it_does_not_listen_beyond_loopback_without_an_admin_token(start_server, flag):
    # The port is taken, so that a server which failed to refuse could still not listen there.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"0.0.0.0:{taken.getsockname()[1]}"
        line = last_words(start_server(**{flag: address}, wait=False))
    assert f"{address} is beyond loopback" in line
    assert "TOCSIN_ADMIN_TOKEN" in line


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@127.0.0.1:{closed}/db", "cannot reach the database at 127.0.0.1"),
        ("postgresql://tocsin:hunter2@127.0.0.1:{open}/absent", '"absent" does not exist'),
        ("mysql://me:hunter2@127.0.0.1:{closed}/db", "--database-url is not like"),
        # Read as a URL, this password is a port and the start of a path.
        ("postgresql://localhost:{closed}/hunter2@127.0.0.1/db", "percent-encode"),
        (
            "postgresql://me:hunter2@127.0.0.1:{open}/db?sslmode=verify-full&sslrootcert=/absent",
            "cannot read the root certificate /absent",
        ),
        ("postgresql://me:hunter2@127.0.0.1:{open}/db?sslmode=verify-ca", "root certificate"),
    ],
    ids=[
        "refused",
        "no such database",
        "scheme",
        "slash in the password",
        "named root",
        "default root",
    ],
)
def test_a_database_that_cannot_be_used_is_named_without_its_password(
    postgres, start_server, url, cause
):
    url = url.format(closed=free_port(), open=postgres.port)
    line = last_words(start_server(database_url=url, wait=False))
    assert cause in line
    assert "hunter2" not in line
