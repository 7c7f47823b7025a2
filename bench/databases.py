"""Fresh databases on the one PostgreSQL that every system is measured on."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from tests.support import sql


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

    def statistic(self, url: str, expression: str) -> float:
        """From `pg_stat_database`. It is read from another database, so as not to count itself."""
        query = f"SELECT {expression} FROM pg_stat_database WHERE datname = $1"
        return sql(self._url, query, urlsplit(url).path.removeprefix("/"))[0][0]

    def wal_bytes(self) -> int:
        return sql(self._url, "SELECT (pg_current_wal_lsn() - '0/0')::bigint")[0][0]

    def busy_seconds(self, url: str) -> float:
        """The time that its sessions have spent in statements, waits included."""
        return self.statistic(url, "active_time / 1000")


def table_mib(url: str) -> dict[str, float]:
    """The size of each table with its indexes."""
    query = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables ORDER BY 1"
    return {name: size / 2**20 for name, size in sql(url, query)}
