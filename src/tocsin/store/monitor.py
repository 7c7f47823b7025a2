"""Keeps watch on the database: whether it takes writes, its time, and whether hints arrive."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

import asyncpg
import msgspec
import structlog

from tocsin.domain.errors import StartupError, Unavailable
from tocsin.store import hints
from tocsin.store.clock import steady
from tocsin.store.database import OUTAGES, REPLY_SECONDS, Database
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.hosts import Hosts, OnlyStandbys, Primary, cause_of

log = structlog.get_logger()

_BEAT_SECONDS = 1.0
_POLL_SECONDS = 0.2
_STANDBY_SECONDS = 1.5

_ERRORS = (*OUTAGES, asyncpg.PostgresError, StartupError)

_OUR_SESSIONS = """pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND application_name = 'tocsin'"""

# PostgreSQL's timeouts miss a client that stops between a statement and its parameters, or while
# it is sent rows, and a step back of the clock puts off those that are pending. A frozen or
# cut-off replica would keep its locks for hours.
_END_SILENT_TRANSACTIONS = f"""SELECT pg_terminate_backend(pid) FROM {_OUR_SESSIONS}
    AND wait_event_type = 'Client' AND (
        state = 'active' AND state_change < now() - $1::interval
        OR state <> 'idle' AND state_change > clock_timestamp() + $1::interval
    )"""

_OLDEST_WAIT_FOR_STANDBY = f"""SELECT min(state_change) FROM {_OUR_SESSIONS}
    AND wait_event = 'SyncRep'"""


class Monitor:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._health = database.health
        self._hosts = Hosts(database.url)
        self._connection: asyncpg.Connection | None = None
        self._lost = asyncio.Event()
        self.hears_hints = False
        self._server_start: datetime | None = None
        self._since = self._last_beat = self._next_check = 0.0
        self._has_synchronous_standby = False
        self._standby_wait: tuple[datetime | None, float] = None, 0.0
        """The oldest commit that waits for a standby, and when this replica first saw it."""

    @property
    def unbroken_for(self) -> timedelta:
        """How long this replica has been able to write, with neither side away or frozen."""
        if not self._database.up or self._stalled or self._broken:
            return timedelta(0)
        return timedelta(seconds=self._last_beat - self._since)

    @property
    def _stalled(self) -> bool:
        return steady() - self._last_beat > 2 * _BEAT_SECONDS

    @property
    def _broken(self) -> bool:
        outdated = self._health.find(ProblemCause.REPLICA_OUTDATED)
        return bool(outdated) or not self._health.database_writable

    async def start(self) -> None:
        try:
            await self._use(await self._hosts.connect())
        except _ERRORS as error:
            raise StartupError(f"cannot use the database: {cause_of(error)}") from None

    async def end_silent_transactions(self) -> None:
        """For the time before `run`, since a start may wait for the locks of a frozen replica."""
        while True:
            await asyncio.sleep(_BEAT_SECONDS)
            with suppress(*_ERRORS):
                connection = (await self._hosts.connect()).connection
                try:
                    async with asyncio.timeout(REPLY_SECONDS):
                        await self._end_silent_transactions(connection)
                finally:
                    connection.terminate()

    def close(self) -> None:
        self._database.close()
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.terminate()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch())
            tasks.create_task(self._probe())

    async def _watch(self) -> None:
        while True:
            try:
                if self._connection is None:
                    await self._use(await self._hosts.connect())
                    log.info("database is back")
                else:
                    await self._pause()
                    await self._beat(self._connection)
                    await self._check(self._connection)
            except _ERRORS as error:
                was_up = self._database.up
                self.close()
                self._report_loss(error)
                if was_up:
                    log.error("database lost", cause=cause_of(error))
                else:
                    await asyncio.sleep(_POLL_SECONDS)

    async def _probe(self) -> None:
        """Commits a write now and then, since nothing else shows that a standby is missing."""
        while True:
            await asyncio.sleep(_BEAT_SECONDS)
            if self._has_synchronous_standby:
                with suppress(Unavailable):
                    async with self._database.transaction(for_loop=True) as transaction:
                        # A row lock is replicated like any write, and leaves no dead row.
                        await transaction.execute("SELECT FROM schema_migrations FOR KEY SHARE")

    async def _use(self, primary: Primary) -> None:
        connection = self._connection = primary.connection
        lost = self._lost = asyncio.Event()
        connection.add_termination_listener(lambda _: lost.set())
        async with asyncio.timeout(REPLY_SECONDS):
            # A pooler answers with a process id of its own making, and would drop a LISTEN.
            backend = await connection.fetchval("SELECT pg_backend_pid()")
            self.hears_hints = backend == connection.get_server_pid()
            if self.hears_hints:
                await connection.add_listener(hints.CHANNEL, self._on_hint)
            else:
                log.info("polling", why="a pooler passes on no notifications", every="200ms")
        self._since = steady()
        if not primary.read_only:
            self._health.clear(ProblemCause.DATABASE_READ_ONLY)
        await self._beat(connection)
        await self._database.open(primary.host, direct=self.hears_hints)
        self._health.clear(ProblemCause.DATABASE_UNREACHABLE)
        self._database.publish(hints.look_everywhere())

    def _report_loss(self, error: Exception) -> None:
        self._health.clear(ProblemCause.DATABASE_AWAITS_STANDBY)
        if isinstance(error, OnlyStandbys):
            self._health.clear(ProblemCause.DATABASE_UNREACHABLE)
            detail = f"no host of the database takes writes ({cause_of(error)})"
            self._health.report(ProblemCause.DATABASE_READ_ONLY, detail)
        else:
            self._health.clear(ProblemCause.DATABASE_READ_ONLY)
            detail = f"the database cannot be reached ({cause_of(error)})"
            self._health.report(ProblemCause.DATABASE_UNREACHABLE, detail)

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
        async with asyncio.timeout(REPLY_SECONDS):
            ((now, server_start, standby, read_only, synchronous),) = await connection.fetch(
                """SELECT clock_timestamp(), pg_postmaster_start_time(), pg_is_in_recovery(),
                current_setting('transaction_read_only')::boolean,
                current_setting('synchronous_standby_names') <> ''"""
            )
        if standby:
            raise OnlyStandbys("it is a read-only standby")
        if read_only:
            detail = "the database is read-only, since default_transaction_read_only is on"
            self._health.report(ProblemCause.DATABASE_READ_ONLY, detail)
        self._has_synchronous_standby = synchronous
        self._database.clock.correct(now, asked_at)
        if self._stalled or self._broken or server_start != self._server_start:
            self._since = steady()
        self._last_beat, self._server_start = steady(), server_start

    async def _check(self, connection: asyncpg.Connection) -> None:
        if self._database.suspicion:
            raise ConnectionError(self._database.suspicion)
        if steady() < self._next_check:
            return
        self._next_check = steady() + _BEAT_SECONDS / 2
        async with asyncio.timeout(REPLY_SECONDS):
            await self._end_silent_transactions(connection)
            await self._check_standby(connection)
        if self._health.find(ProblemCause.DATABASE_READ_ONLY):
            await self._look_for_writable_host()

    async def _end_silent_transactions(self, connection: asyncpg.Connection) -> None:
        silence = self._database.longest_silence
        if ended := await connection.fetch(_END_SILENT_TRANSACTIONS, silence):
            log.warning("ended the transactions of a silent replica", count=len(ended))

    async def _check_standby(self, connection: asyncpg.Connection) -> None:
        oldest = None
        if self._has_synchronous_standby:
            oldest = await connection.fetchval(_OLDEST_WAIT_FOR_STANDBY)
        if oldest is None or oldest != self._standby_wait[0]:
            self._standby_wait = oldest, steady()
            self._health.clear(ProblemCause.DATABASE_AWAITS_STANDBY)
        elif steady() - self._standby_wait[1] > _STANDBY_SECONDS:
            self._health.report(
                ProblemCause.DATABASE_AWAITS_STANDBY,
                "the database confirms no commit while it waits for a synchronous standby: "
                "bring the standby back, or change synchronous_standby_names",
            )

    async def _look_for_writable_host(self) -> None:
        """It takes a new session to tell, since an open one keeps its database's old settings."""
        primary = await self._hosts.connect()
        if primary.read_only:
            primary.connection.terminate()
        else:
            self.close()
            await self._use(primary)

    def _on_hint(self, connection: object, pid: int, channel: str, payload: object) -> None:
        hint = msgspec.json.decode(str(payload), type=Hint)
        if hint.origin != self._database.replica_id:
            self._database.publish(hint)
