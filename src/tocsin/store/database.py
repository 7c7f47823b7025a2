"""Transactions on a pool of connections, which fail quickly while the database is away."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from datetime import timedelta
from typing import Any

import asyncpg
from asyncpg.pool import PoolConnectionProxy

from tocsin.domain.errors import TocsinError, Unavailable
from tocsin.store import hints
from tocsin.store.clock import Clock
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

CONNECT_SECONDS = 3
_STATEMENT_SECONDS = 20
_REQUEST_CONNECTIONS = 8
_LOOP_CONNECTIONS = 7

# The faults that say nothing about the request: asking again later may work.
OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InvalidTransactionStateError,
    asyncpg.TransactionRollbackError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.PostgresSystemError,
    asyncpg.LockNotAvailableError,
    asyncpg.InvalidCachedStatementError,
)

# With no named statements, and with settings made for each transaction, PgBouncer's transaction
# mode needs nothing special.
CONNECTION_OPTIONS: dict[str, Any] = {
    "statement_cache_size": 0,
    "timeout": CONNECT_SECONDS,
    "server_settings": {"application_name": "tocsin"},
}

# A loop's work follows its batch, and must not follow the size of a table. The statistics that
# say otherwise are often stale, since a burst fills and empties tables within a second.
_BY_INDEX = "; ".join(
    f"SET LOCAL enable_{way} = off" for way in ("seqscan", "hashjoin", "mergejoin")
)


def cause_of(error: BaseException) -> str:
    return " ".join(str(error).split()) or "no answer in time"


class Database:
    def __init__(self, url: str, lease: timedelta) -> None:
        self.url = url
        self.clock = Clock()
        self.replica_id = secrets.token_hex(4)
        self.subscribers: list[Callable[[Hint], None]] = []
        self.suspect = False
        """A pooled connection gave no answer, so the others are probably dead too."""
        self._pool: asyncpg.Pool | None = None
        # Requests cannot take every connection, so a flood of them does not starve dispatch.
        self._requests = asyncio.Semaphore(_REQUEST_CONNECTIONS)
        # A frozen replica gives up its locks well before its leases lapse.
        self.longest_silence = timedelta(seconds=min(max(lease.total_seconds() / 2, 2), 5))
        idle_ms = self.longest_silence // timedelta(milliseconds=1)
        self._settings = (
            f"SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; "
            f"SET LOCAL statement_timeout = {_STATEMENT_SECONDS * 1000}; "
            "SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1; "
            "SET LOCAL plan_cache_mode = force_custom_plan"
        )

    @property
    def up(self) -> bool:
        return self._pool is not None

    async def open(self, *, direct: bool) -> None:
        """On `direct` connections statements are named, which saves each of them a round trip."""
        self.suspect = False
        options: dict[str, Any] = CONNECTION_OPTIONS | {
            "statement_cache_size": 100 if direct else 0
        }
        self._pool = await asyncpg.create_pool(
            self.url,
            min_size=0,
            max_size=_REQUEST_CONNECTIONS + _LOOP_CONNECTIONS,
            max_inactive_connection_lifetime=60,
            command_timeout=_STATEMENT_SECONDS + 1,
            reset=_nothing_to_reset,
            **options,
        )

    def close(self) -> None:
        """Fails every transaction under way, and every new one until `open`."""
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.terminate()

    def publish(self, hint: Hint) -> None:
        for subscriber in self.subscribers:
            subscriber(hint)

    @asynccontextmanager
    async def transaction(
        self, *, read_only: bool = False, dry_run: bool = False, for_loop: bool = False
    ) -> AsyncIterator[Transaction]:
        """A read-only transaction sees one snapshot. An outage is raised as `Unavailable`."""
        mode = "REPEATABLE READ READ ONLY" if read_only else "READ COMMITTED"
        try:
            async with nullcontext() if for_loop else self._requests:
                if (pool := self._pool) is None:
                    raise Unavailable("the database cannot be reached: try again shortly")
                async with _borrowed(pool) as connection:
                    if pool is not self._pool:
                        raise ConnectionError("it was lost while connecting")
                    transaction = Transaction(connection, self.clock)
                    await self._begin(transaction, mode, _BY_INDEX if for_loop else "")
                    try:
                        yield transaction
                    except TocsinError:
                        await connection.execute("ROLLBACK")
                        raise
                    await (connection.execute("ROLLBACK") if dry_run else self._commit(transaction))
        except OUTAGES as error:
            raise Unavailable(f"the database failed ({cause_of(error)}): try again") from error
        if not dry_run:
            self.publish(transaction.hint)
            for callback in transaction.after_commit:
                callback()

    async def _begin(self, transaction: Transaction, mode: str, settings: str) -> None:
        try:
            await transaction.execute(
                f"BEGIN ISOLATION LEVEL {mode}; {self._settings}; {settings}",
                timeout=CONNECT_SECONDS,
            )
        except TimeoutError:
            self.suspect = True
            raise

    async def _commit(self, transaction: Transaction) -> None:
        if transaction.hint != Hint():
            await transaction.execute(
                "SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload",
                hints.CHANNEL,
                list(transaction.hint.payloads(self.replica_id)),
            )
        await transaction.execute("COMMIT")


@asynccontextmanager
async def _borrowed(pool: asyncpg.Pool) -> AsyncIterator["PoolConnectionProxy[asyncpg.Record]"]:
    async with pool.acquire(timeout=_STATEMENT_SECONDS) as connection:
        try:
            yield connection
        except TocsinError:
            raise
        except BaseException as error:
            try:
                connection.terminate()  # Its state is unknown, and a polite rollback could hang.
            except asyncpg.InterfaceError:
                # It was closed in mid-statement, on which asyncpg may raise anything. Only a
                # cancellation is still what it seems.
                if isinstance(error, Exception):
                    raise ConnectionError("the connection was lost") from error
            raise


async def _nothing_to_reset(connection: object) -> None:
    """No transaction leaves anything behind on its session."""
