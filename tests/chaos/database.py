"""A primary and its synchronous standby, which share a clock that can be stepped."""

from contextlib import ExitStack, suppress

import asyncpg

from tests.chaos.reading import follows_the_clock
from tests.support import Postgres, eventually, sql
from tests.support.clock import DatabaseClock
from tests.support.postgres import with_hosts

# A step ahead would pass for a long silence, and break off the copying of a new standby.
_REPLICATION = {
    "wal_sender_timeout": 0,
    "wal_receiver_timeout": 0,
    "wal_retrieve_retry_interval": "100ms",
}
_CAUGHT_UP = """SELECT FROM pg_stat_replication
    WHERE sync_state = 'sync' AND flush_lsn >= $1::text::pg_lsn"""


class Database(ExitStack):
    def open(self):
        self.clock = self.enter_context(DatabaseClock())
        self._primary = self.enter_context(Postgres(bin_dir=self.clock.bin_dir, **_REPLICATION))
        self._standby = self.enter_context(self._primary.standby())
        self.url = with_hosts(self.primary_url, self._primary.port, self._standby.port)

    @property
    def primary_url(self):
        return self._primary.url()

    def crash(self):
        self._primary.crash()

    def restart(self):
        self._primary.start()
        self._await_standby()

    def promote_standby(self):
        """After `crash`. The old primary is copied anew, and becomes the standby."""
        self._primary, self._standby = self._standby, self._primary
        self._primary.promote()
        self._standby.follow(self._primary)
        self._await_standby()

    def step_clock(self, offset):
        """Returns when Tocsin has followed. If it never does, the checker says what is missing."""

        def followed():
            with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
                return follows_the_clock(self.primary_url)

        self.clock.set(offset)
        with suppress(AssertionError):
            eventually(followed)

    def _await_standby(self):
        """Until it has all that the primary has shown to anyone, a failover would lose commits."""
        url = self.primary_url
        ((position,),) = sql(url, "SELECT pg_current_wal_flush_lsn()::text")
        eventually(lambda: sql(url, _CAUGHT_UP, position), what="the standby to catch up")
