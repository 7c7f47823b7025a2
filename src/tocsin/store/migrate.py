"""Brings a database's schema up to date. Any number of replicas may try at once."""

from importlib.resources import files
from urllib.parse import urlsplit

import asyncpg

from tocsin.domain.errors import StartupError
from tocsin.store.database import CONNECTION_OPTIONS, OUTAGES, cause_of

_OLDEST_POSTGRESQL = 14
_LOCK = int.from_bytes(b"tocsin")


async def migrate(url: str) -> None:
    try:
        place = _place(url)
        connection = await asyncpg.connect(url, **CONNECTION_OPTIONS)
    except (ValueError, IndexError, OverflowError):
        # The message could quote a part of the password.
        raise StartupError(
            "--database-url is not like postgresql://user:password@host:5432/name; "
            "percent-encode any special character in the password"
        ) from None
    except (*OUTAGES, asyncpg.PostgresError) as error:
        raise StartupError(f"cannot reach the database at {place}: {cause_of(error)}") from None
    try:
        _check_server(connection)
        async with connection.transaction(isolation="read_committed"):
            await _apply_pending(connection)
    except (*OUTAGES, asyncpg.PostgresError) as error:
        raise StartupError(f"cannot set up the database's schema: {cause_of(error)}") from None
    finally:
        connection.terminate()


def _place(url: str) -> str:
    """The hosts and ports. With a stray `@`, a part of the password could be taken for them."""
    parts = urlsplit(url)
    if parts.netloc.count("@") > 1 or "@" in parts.path + parts.fragment:
        raise ValueError
    return parts.netloc.rpartition("@")[2] or "its socket"


def _check_server(connection: asyncpg.Connection) -> None:
    if (major := connection.get_server_version().major) < _OLDEST_POSTGRESQL:
        raise StartupError(
            f"this is PostgreSQL {major}; Tocsin needs {_OLDEST_POSTGRESQL} or later"
        )
    if (encoding := connection.get_settings().server_encoding) != "UTF8":
        raise StartupError(f"the database's encoding is {encoding}; create it with ENCODING 'UTF8'")


async def _apply_pending(connection: asyncpg.Connection) -> None:
    await connection.execute("SET LOCAL idle_in_transaction_session_timeout = '5s'")
    await connection.execute("SELECT pg_advisory_xact_lock($1)", _LOCK)
    await connection.execute(
        "CREATE TABLE IF NOT EXISTS schema_migrations ("
        "name text PRIMARY KEY, apply_time timestamptz NOT NULL DEFAULT now())"
    )
    applied = {name for (name,) in await connection.fetch("SELECT name FROM schema_migrations")}
    known = {
        file.name.removesuffix(".sql"): file
        for file in (files("tocsin.store") / "migrations").iterdir()
        if file.name.endswith(".sql")
    }
    if unknown := applied - known.keys():
        raise StartupError(
            f"the database's schema is newer than this Tocsin: it has migration {max(unknown)}, "
            f"and this version knows up to {max(known)}. Upgrade Tocsin"
        )
    for name in sorted(known.keys() - applied):
        await connection.execute(known[name].read_text(encoding="utf-8"))
        await connection.execute("INSERT INTO schema_migrations (name) VALUES ($1)", name)
