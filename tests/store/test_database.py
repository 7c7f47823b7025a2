"""Which errors end a transaction as an outage."""

import asyncio

import pytest

from tocsin.domain.errors import Unavailable


async def test_a_cancellation_is_not_taken_for_an_outage(database):
    """A loop rides out an outage, so its replica would never stop."""
    begun = asyncio.Event()

    async def work():
        async with database.transaction() as transaction:
            begun.set()
            await transaction.execute("SELECT pg_sleep(10)")

    task = asyncio.create_task(work())
    await begun.wait()
    task.cancel()
    database.close()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_an_error_is_an_outage_only_if_the_connection_was_closed_under_it(database):
    """asyncpg raises AttributeError if that happens between preparing and executing."""
    with pytest.raises(AttributeError):
        async with database.transaction():
            raise AttributeError
    with pytest.raises(Unavailable, match="the connection was lost"):
        async with database.transaction():
            database.close()
            raise AttributeError


async def test_only_the_errors_of_the_database_are_blamed_on_it(database, tmp_path):
    with pytest.raises(FileNotFoundError):
        async with database.transaction():
            (tmp_path / "absent").read_text()
    with pytest.raises(Unavailable, match="the database failed"):
        async with database.transaction() as transaction:
            await transaction.execute("SELECT pg_terminate_backend(pg_backend_pid())")
