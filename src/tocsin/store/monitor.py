"""Keeps watch on the database: whether it answers, what time it is, and whether hints arrive."""

import asyncio
from datetime import datetime, timedelta

import asyncpg
import msgspec
import structlog

from tocsin.domain.errors import StartupError
from tocsin.store import hints
from tocsin.store.clock import steady
from tocsin.store.database import CONNECT_SECONDS, CONNECTION_OPTIONS, OUTAGES, Database, cause_of
from tocsin.store.hints import Hint

log = structlog.get_logger()

_BEAT_SECONDS = 1.0
_POLL_SECONDS = 0.2

# PostgreSQL's timeouts miss a client that stops between a statement and its parameters, or while
# it is sent rows. A frozen or cut-off replica would keep its locks for hours.
_END_SILENT_TRANSACTIONS = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND application_name = 'tocsin'
    AND state = 'active' AND wait_event_type = 'Client' AND state_change < now() - $1::interval"""


class Monitor:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: asyncpg.Connection | None = None
        self._lost = asyncio.Event()
        self.hears_hints = False
        self._server_start: datetime | None = None
        self._since = self._last_beat = self._next_check = 0.0

    @property
    def unbroken_for(self) -> timedelta:
        """How long this replica has had the database, with neither of them away or frozen."""
        if not self._database.up or self._stalled:
            return timedelta(0)
        return timedelta(seconds=self._last_beat - self._since)

    @property
    def _stalled(self) -> bool:
        return steady() - self._last_beat > 2 * _BEAT_SECONDS

    async def start(self) -> None:
        try:
            await self._connect()
        except (*OUTAGES, asyncpg.PostgresError) as error:
            raise StartupError(f"cannot use the database: {cause_of(error)}") from None

    async def _connect(self) -> None:
        connection = self._connection = await asyncpg.connect(
            self._database.url, **CONNECTION_OPTIONS
        )
        lost = self._lost = asyncio.Event()
        connection.add_termination_listener(lambda _: lost.set())
        async with asyncio.timeout(CONNECT_SECONDS):
            # A pooler answers with a process id of its own making, and would drop a LISTEN.
            backend = await connection.fetchval("SELECT pg_backend_pid()")
            self.hears_hints = backend == connection.get_server_pid()
            if self.hears_hints:
                await connection.add_listener(hints.CHANNEL, self._on_hint)
            else:
                log.info("polling", why="a pooler passes on no notifications", every="200ms")
        self._since = steady()
        await self._beat(connection)
        await self._database.open(direct=self.hears_hints)
        self._database.publish(hints.look_everywhere())

    def close(self) -> None:
        self._database.close()
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.terminate()

    async def run(self) -> None:
        while True:
            try:
                if self._connection is None:
                    await self._connect()
                    log.info("database is back")
                else:
                    await self._pause()
                    await self._beat(self._connection)
                    await self._check_sessions(self._connection)
            except (*OUTAGES, asyncpg.PostgresError) as error:
                was_up = self._database.up
                self.close()
                if was_up:
                    log.error("database lost", cause=cause_of(error))
                else:
                    await asyncio.sleep(_POLL_SECONDS)

    async def _pause(self) -> None:
        polling = not self.hears_hints
        try:
            async with asyncio.timeout(_POLL_SECONDS if polling else _BEAT_SECONDS):
                await self._lost.wait()
        except TimeoutError:
            if polling:
                self._database.publish(hints.look_everywhere())

    async def _beat(self, connection: asyncpg.Connection) -> None:
        """Hints come on this same connection, so while it answers none is being lost."""
        asked_at = steady()
        async with asyncio.timeout(CONNECT_SECONDS):
            ((now, server_start, standby),) = await connection.fetch(
                "SELECT clock_timestamp(), pg_postmaster_start_time(), pg_is_in_recovery()"
            )
        if standby:
            raise ConnectionError("it is a read-only standby")
        self._database.clock.correct(now, asked_at)
        if self._stalled or server_start != self._server_start:
            self._since = steady()
        self._last_beat, self._server_start = steady(), server_start

    async def _check_sessions(self, connection: asyncpg.Connection) -> None:
        if self._database.suspect:
            raise ConnectionError("a pooled connection gave no answer")
        if steady() < self._next_check:
            return
        self._next_check = steady() + _BEAT_SECONDS / 2
        if ended := await connection.fetch(
            _END_SILENT_TRANSACTIONS, self._database.longest_silence, timeout=CONNECT_SECONDS
        ):
            log.warning("ended the transactions of a silent replica", count=len(ended))

    def _on_hint(self, connection: object, pid: int, channel: str, payload: object) -> None:
        hint = msgspec.json.decode(str(payload), type=Hint)
        if hint.origin != self._database.replica_id:
            self._database.publish(hint)
