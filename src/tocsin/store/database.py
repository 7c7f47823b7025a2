"""Transactions on a pool of connections, which fail quickly while the database is away."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any

import asyncpg
from asyncpg.pool import PoolConnectionProxy

from tocsin.domain.errors import ErrorReason, TocsinError, Unavailable
from tocsin.store import audit, schema
from tocsin.store.clock import CLOCK_LOCK, Clock
from tocsin.store.health import Health, ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.hosts import Host, cause_of, open_connection
from tocsin.store.lanes import LONGEST_LOCK_WAIT_SECONDS, ApiCall, Lane, RunAlone, current_call
from tocsin.store.shared_transactions import SharedTransactions
from tocsin.store.transaction import Transaction

REPLY_SECONDS = 3
"""How long the database gets to answer a statement that has no work to do."""

_STATEMENT_SECONDS = 20
_LOOP_CONNECTIONS = 7
# Only a failed write shows these problems, and a loop that fails tries again well within this.
_FAILURE_SHOWN_SECONDS = 3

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

# After these errors the connection is sound, and is used again.
_ROLLED_BACK = (TocsinError, RunAlone, asyncpg.LockNotAvailableError)

# A loop's work follows its batch, and must not follow the size of a table. The statistics that
# say otherwise are often stale, since a burst fills and empties tables within a second.
_BY_INDEX = "".join(
    f"SET LOCAL enable_{way} = off; " for way in ("seqscan", "hashjoin", "mergejoin")
)
# A sort costs nothing by the statistics, which count no dead rows and may be of an empty table. But
# only an index that is read in order can stop before the dead rows that a snapshot keeps.
_IN_INDEX_ORDER = "SET LOCAL enable_sort = off; SET LOCAL enable_bitmapscan = off; "
# Planning takes as long as a small batch's work.
_KEEP_PLANS = "SET LOCAL plan_cache_mode = force_generic_plan; "
_SMALL_BATCH = 100

_snapshot: ContextVar[Transaction | None] = ContextVar("snapshot", default=None)


class Database:
    def __init__(self, url: str, lease: timedelta) -> None:
        self.url = url
        self.clock = Clock()
        self.health = Health()
        self.replica_id = secrets.token_hex(4)
        self.subscribers: list[Callable[[Hint], None]] = []
        self.suspicion = ""
        """What a pooled connection did that the others probably do too."""
        # No lane can take every connection, so a flood of calls does not starve dispatch.
        self.users = Lane(8)
        self.executors = Lane(4)
        self._shared = {
            (lane, read_only): SharedTransactions(
                lane, partial(self.transaction, read_only=read_only, batch=0)
            )
            for lane in (self.users, self.executors)
            for read_only in (False, True)
        }
        self._pool: asyncpg.Pool | None = None
        # A frozen replica gives up its locks well before its leases lapse.
        self.longest_silence = timedelta(seconds=min(max(lease.total_seconds() / 2, 2), 5))
        idle_ms = self.longest_silence // timedelta(milliseconds=1)
        self._settings = (
            f"SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; "
            f"SET LOCAL statement_timeout = {_STATEMENT_SECONDS * 1000}; "
            "SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1; "
            f"SET LOCAL plan_cache_mode = force_custom_plan; {schema.DECLARE_VERSION}; "
        )

    @property
    def up(self) -> bool:
        return self._pool is not None

    async def open(self, host: Host, *, direct: bool) -> None:
        """On `direct` connections statements are named, which saves each of them a round trip."""
        self.suspicion = ""
        options: dict[str, Any] = host.options | {"statement_cache_size": 100 if direct else 0}
        self._pool = await asyncpg.create_pool(
            min_size=0,
            max_size=self.users.size + self.executors.size + _LOOP_CONNECTIONS,
            max_inactive_connection_lifetime=60,
            command_timeout=_STATEMENT_SECONDS + 1,
            connect=open_connection,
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

    def refuse_while(self, *causes: ProblemCause) -> None:
        for cause in causes:
            if problem := self.health.find(cause):
                raise Unavailable(problem.detail)

    def shared_transaction(
        self, *, read_only: bool = False, alone: bool = False
    ) -> AbstractAsyncContextManager[Transaction]:
        """For a small call, which other calls may join. It may have to start again without them."""
        call = current_call.get()
        if alone or _snapshot.get() or not (call and call.may_share):
            return self.transaction(read_only=read_only)
        return self._shared[call.lane, read_only].join(call, writes=not read_only)

    @asynccontextmanager
    async def transaction(
        self, *, read_only: bool = False, for_loop: bool = False, batch: int | None = None
    ) -> AsyncIterator[Transaction]:
        """A read-only transaction sees one snapshot. An outage is raised as `Unavailable`.

        A loop that runs all the time says how large a `batch` it expects.
        """
        if read_only and (shared := _snapshot.get()):
            yield shared
            return
        call = None if for_loop else current_call.get() or ApiCall(self.users)
        async with (
            call.lane.turn(repeat=call.repeats > 0) if call else nullcontext(),
            self._connection(read_only=read_only, for_loop=for_loop) as connection,
        ):
            transaction = Transaction(connection, self.clock, locks_clock=not read_only)
            try:
                await self._begin(transaction, call, read_only=read_only, batch=batch)
                if call and call.lane is self.users and not read_only:
                    # It would drop the fields that it does not know from whatever it rewrote.
                    self.refuse_while(ProblemCause.REPLICA_OUTDATED)
                yield transaction
                await self._commit(transaction)
            except _ROLLED_BACK:
                await connection.execute("ROLLBACK")
                raise
        if call and not read_only:
            call.repeatable = False
        self.publish(transaction.hint)
        for callback in transaction.after_commit:
            callback()

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Transaction]:
        """A read-only transaction, which every other that the block begins is a part of."""
        async with self.transaction(read_only=True) as transaction:
            token = _snapshot.set(transaction)
            try:
                yield transaction
            finally:
                _snapshot.reset(token)

    @asynccontextmanager
    async def _connection(
        self, *, read_only: bool, for_loop: bool
    ) -> AsyncIterator["PoolConnectionProxy[asyncpg.Record]"]:
        """Raises the database's errors as `Unavailable`, and lets the caller's own pass."""
        self.refuse_while(ProblemCause.DATABASE_UNREACHABLE)
        if not read_only:
            # A commit that waits for a standby cannot be taken back, and it keeps its locks.
            self.refuse_while(ProblemCause.DATABASE_READ_ONLY, ProblemCause.DATABASE_AWAITS_STANDBY)
        if (pool := self._pool) is None:
            raise Unavailable("the database cannot be reached: try again shortly")
        callers_error = None
        try:
            async with pool.acquire(timeout=_STATEMENT_SECONDS) as connection:
                try:
                    if pool is not self._pool:
                        raise asyncpg.ConnectionDoesNotExistError("it was lost while connecting")
                    yield connection
                except _ROLLED_BACK:
                    raise
                except BaseException as error:
                    _discard(connection, error)
                    # The connection was still open, so the error did not come from its socket.
                    if isinstance(error, OSError) and not isinstance(error, TimeoutError):
                        callers_error = error
                    raise
        except Exception as error:
            if error is not callers_error:
                self._refuse_for(error, for_loop=for_loop)
            raise

    def _refuse_for(self, error: Exception, *, for_loop: bool) -> None:
        """If the database is the error's cause, raises what that means, and reports it."""
        if isinstance(error, TocsinError | RunAlone):
            return
        cause = cause_of(error)
        if isinstance(error, asyncpg.LockNotAvailableError):
            raise Unavailable(
                "another transaction holds a lock in the database: try again",
                reason=ErrorReason.LOCKED,
            ) from error
        if isinstance(error, asyncpg.DiskFullError):
            detail = f"the database is full ({cause}): give it more space"
            self.health.report(ProblemCause.DATABASE_FULL, detail, seconds=_FAILURE_SHOWN_SECONDS)
            raise Unavailable(detail) from error
        if isinstance(error, asyncpg.ReadOnlySQLTransactionError):
            self.suspicion = "a pooled connection is read-only"
        if isinstance(error, OUTAGES):
            raise Unavailable(f"the database failed ({cause}): try again") from error
        if self.health.find(ProblemCause.REPLICA_OUTDATED):
            # It may have read a value that it does not know, and it still has attempts to finish.
            raise Unavailable(f"{schema.OUTDATED} ({cause})") from error
        if for_loop and isinstance(error, asyncpg.PostgresError):
            detail = f"the database refused a statement ({cause})"
            self.health.report(
                ProblemCause.STATEMENT_REFUSED, detail, seconds=_FAILURE_SHOWN_SECONDS
            )
            raise Unavailable(detail) from error

    async def _begin(
        self, transaction: Transaction, call: ApiCall | None, *, read_only: bool, batch: int | None
    ) -> None:
        mode = "REPEATABLE READ READ ONLY" if read_only else "READ COMMITTED"
        clock_lock = "" if read_only else f"SELECT pg_advisory_xact_lock_shared({CLOCK_LOCK}); "
        planning = "" if call else _BY_INDEX
        if batch is not None:
            planning = _BY_INDEX + _IN_INDEX_ORDER + (_KEEP_PLANS if batch <= _SMALL_BATCH else "")
        lock_wait = call.lock_wait_seconds if call else LONGEST_LOCK_WAIT_SECONDS
        try:
            status = await transaction.execute(
                f"BEGIN ISOLATION LEVEL {mode}; {self._settings}{planning}"
                f"SET LOCAL lock_timeout = {round(lock_wait * 1000)}; {clock_lock}"
                f"{schema.NEWER_MIGRATIONS}",
                timeout=REPLY_SECONDS,
            )
        except TimeoutError:
            self.suspicion = "a pooled connection gave no answer"
            raise
        if status != "SELECT 0":
            self.health.report(ProblemCause.REPLICA_OUTDATED, schema.OUTDATED)

    async def _commit(self, transaction: Transaction) -> None:
        await audit.write_gathered(transaction)
        notify = transaction.hint.statements(self.replica_id) if transaction.hint != Hint() else ""
        # Commits take turns at the event counter, which is no reason to start again.
        await transaction.execute(
            f"{notify}SET LOCAL lock_timeout = {_STATEMENT_SECONDS * 1000}; COMMIT"
        )


def _discard(connection: "PoolConnectionProxy[asyncpg.Record]", error: BaseException) -> None:
    """Its state is unknown after the error, and a polite rollback could hang."""
    try:
        connection.terminate()
    except asyncpg.InterfaceError:
        # It was closed in mid-statement, on which asyncpg may raise anything. Only a
        # cancellation is still what it seems.
        if isinstance(error, Exception):
            raise ConnectionError("the connection was lost") from error


async def _nothing_to_reset(connection: object) -> None:
    """No transaction leaves anything behind on its session."""
