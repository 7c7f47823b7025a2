"""Fresh databases to measure on, and what PostgreSQL counts of them."""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

from tests.support import Postgres, sql


class Databases:
    def __init__(self, url: str, keep: bool) -> None:
        self._url = url
        self._keep = keep

    @asynccontextmanager
    async def fresh(self) -> AsyncIterator[str]:
        name = f"tocsin_bench_{secrets.token_hex(4)}"
        sql(self._url, f"CREATE DATABASE {name}")
        try:
            yield urlsplit(self._url)._replace(path=f"/{name}").geturl()
        finally:
            if not self._keep:
                sql(self._url, f"DROP DATABASE {name} WITH (FORCE)")

    def setting(self, name: str) -> str:
        return sql(self._url, "SELECT current_setting($1)", name)[0][0]

    def wal_bytes(self) -> int:
        return sql(self._url, "SELECT (pg_current_wal_lsn() - '0/0')::bigint")[0][0]

    def busy_seconds(self, url: str) -> float:
        """The time that its sessions have spent in statements, waits included."""
        return self._statistic(url, "SELECT active_time / 1000 FROM pg_stat_database")

    def queries(self, url: str) -> float:
        """How many statements its clients have run. It needs `counting_databases`."""
        calls = "pg_stat_statements JOIN pg_database ON oid = dbid"
        return self._statistic(url, f"SELECT sum(calls)::float FROM {calls}")

    def _statistic(self, url: str, query: str) -> float:
        """It is read from another database, so as not to count itself."""
        name = urlsplit(url).path.removeprefix("/")
        return sql(self._url, f"{query} WHERE datname = $1", name)[0][0]


@contextmanager
def counting_databases() -> Iterator[Databases]:
    """On a PostgreSQL of their own, since counting statements slows every one of them."""
    with Postgres(shared_preload_libraries="pg_stat_statements") as postgres:
        sql(postgres.url(), "CREATE EXTENSION pg_stat_statements")
        yield Databases(postgres.url(), keep=False)


def table_mib(url: str) -> dict[str, float]:
    """The size of each table with its indexes."""
    query = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables ORDER BY 1"
    return {name: size / 2**20 for name, size in sql(url, query)}
