"""Brings a database's schema up to date, beside running replicas and others that try at once."""

import asyncio
import random
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

import asyncpg
import structlog

from tocsin.domain.errors import StartupError
from tocsin.store.database import OUTAGES
from tocsin.store.hosts import Hosts, cause_of
from tocsin.store.schema import DECLARE_VERSION, MIGRATIONS

log = structlog.get_logger()

_OLDEST_POSTGRESQL = 14
_LOCK = int.from_bytes(b"tocsin")
_REPLY_SECONDS = 20
# It is well under PostgreSQL's deadlock_timeout, so the migration is the one that gives way.
_LOCK_WAIT = "250ms"
_LOCK_TRIES_PER_LOG_LINE = 20
_TURN_PAUSE_SECONDS = 0.1
_TURN_TRIES_PER_LOG_LINE = 100

_WAY_OUT = (
    "Give Tocsin a database of its own, or run `CREATE SCHEMA tocsin` and add "
    "`search_path=tocsin` to the query of --database-url"
)


@asynccontextmanager
async def migrating(url: str) -> AsyncIterator[asyncpg.Connection]:
    """Yields the migrated database. An error in the block leaves the schema as it was."""
    try:
        connection = (await Hosts(url).connect()).connection
    except OUTAGES as error:
        raise StartupError(f"cannot reach the database at {cause_of(error)}") from None
    try:
        _check_server(connection)
        await _begin_in_turn(connection)
        await _apply_pending(connection)
        yield connection
        await connection.execute("COMMIT", timeout=_REPLY_SECONDS)
    except (asyncpg.DuplicateTableError, asyncpg.DuplicateFunctionError) as error:
        raise StartupError(
            f"another program uses a name that Tocsin needs: {cause_of(error)}. {_WAY_OUT}"
        ) from None
    except (*OUTAGES, asyncpg.PostgresError) as error:
        raise StartupError(f"cannot set up the database's schema: {cause_of(error)}") from None
    finally:
        connection.terminate()


def _check_server(connection: asyncpg.Connection) -> None:
    if (major := connection.get_server_version().major) < _OLDEST_POSTGRESQL:
        raise StartupError(
            f"this is PostgreSQL {major}; Tocsin needs {_OLDEST_POSTGRESQL} or later"
        )
    if (encoding := connection.get_settings().server_encoding) != "UTF8":
        raise StartupError(f"the database's encoding is {encoding}; create it with ENCODING 'UTF8'")


async def _begin_in_turn(connection: asyncpg.Connection) -> None:
    """Another replica's migration may take any time, so only each try has a deadline."""
    await connection.execute(
        f"BEGIN ISOLATION LEVEL READ COMMITTED; {DECLARE_VERSION}; "
        "SET LOCAL idle_in_transaction_session_timeout = '5s'",
        timeout=_REPLY_SECONDS,
    )
    for tries in count(1):
        sql = f"SELECT pg_try_advisory_xact_lock({_LOCK})"
        if await connection.fetchval(sql, timeout=_REPLY_SECONDS):
            return
        if tries % _TURN_TRIES_PER_LOG_LINE == 0:
            log.info("waiting to migrate", why="another replica is starting or migrating")
        await asyncio.sleep(_TURN_PAUSE_SECONDS)


async def _apply_pending(connection: asyncpg.Connection) -> None:
    applied = await _applied(connection)
    if unknown := applied - MIGRATIONS.keys():
        raise StartupError(
            f"the database's schema is newer than this Tocsin: it has migration {max(unknown)}, "
            f"and this version knows up to {max(MIGRATIONS)}. Upgrade Tocsin"
        )
    pending = [name for name in MIGRATIONS if name not in applied]
    if pending and applied:
        await _lock_tables(connection)
        log.info("migrating", migrations=pending)
    for name in pending:
        await connection.execute(MIGRATIONS[name])
        await connection.execute("INSERT INTO schema_migrations (name) VALUES ($1)", name)


async def _applied(connection: asyncpg.Connection) -> set[str]:
    await connection.execute(
        "CREATE TABLE IF NOT EXISTS schema_migrations ("
        "name text PRIMARY KEY, apply_time timestamptz NOT NULL DEFAULT now())"
    )
    columns = await connection.fetchval(
        """SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 'schema_migrations'::regclass AND attnum > 0"""
    )
    if columns not in (["name"], ["name", "apply_time"]):
        raise StartupError(f"the table schema_migrations belongs to another program. {_WAY_OUT}")
    return {name for (name,) in await connection.fetch("SELECT name FROM schema_migrations")}


async def _lock_tables(connection: asyncpg.Connection) -> None:
    """Takes all of Tocsin's tables or none, since running replicas lock them in any order."""
    names = re.findall(r"(?:CREATE TABLE|RENAME TO) (\w+)", "\n".join(MIGRATIONS.values()))
    existing = await connection.fetch(
        "SELECT name FROM unnest($1::text[]) AS name WHERE to_regclass(name) IS NOT NULL",
        sorted(["schema_migrations", *names], key=_lock_order),
    )
    tables = ", ".join(name for (name,) in existing)
    # This lock holds up no replica. It is waited for, because only then does autovacuum yield.
    await connection.execute(f"LOCK {tables} IN SHARE UPDATE EXCLUSIVE MODE; SAVEPOINT unlocked")
    for tries in count(1):
        try:
            await connection.execute(f"SET LOCAL statement_timeout = '{_LOCK_WAIT}'")
            await connection.execute(f"LOCK {tables}")
            await connection.execute("SET LOCAL statement_timeout = 0")
            return
        except (asyncpg.QueryCanceledError, asyncpg.DeadlockDetectedError):
            await connection.execute("ROLLBACK TO unlocked")
        if tries % _LOCK_TRIES_PER_LOG_LINE == 1:
            log.info("waiting to migrate", why="a transaction, such as a backup, uses the tables")
        await asyncio.sleep(random.uniform(0.2, 0.6))


def _lock_order(table: str) -> tuple[bool, bool]:
    """The tables that a replica's transactions mostly take first."""
    return table != "schema_migrations", table != "agendas"
