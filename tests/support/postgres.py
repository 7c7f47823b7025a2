"""A PostgreSQL of the test's own."""

import asyncio
import itertools
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import asyncpg

from tests.support.ports import free_port
from tests.support.waiting import eventually
from tocsin.store.embedded import embedded_postgres
from tocsin.store.embedded.cluster import Cluster


def sql(url, query, *arguments):
    """Runs one statement on a new connection and returns its rows. Async tests may call it too."""

    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(query, *arguments)
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, fetch()).result()


class Postgres:
    """A PostgreSQL on `127.0.0.1:port`, with its data in a temporary folder.

        with Postgres(shared_buffers="1GB") as postgres:
            url = postgres.create_database()
            postgres.crash()
            postgres.start()

    `bin_dir` holds its programs. Other keyword arguments are PostgreSQL's settings. URLs stay good
    through a stop or a crash.
    """

    def __init__(self, *, bin_dir=None, **settings):
        self._bin_dir = bin_dir
        self.port = free_port()
        self._settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "max_connections": 300,
            "log_min_messages": "warning",
            **settings,
        }
        self._folder = tempfile.TemporaryDirectory(prefix="tocsin-postgres-")
        self.data_dir = Path(self._folder.name)
        self._numbers = itertools.count(1)
        self._running = ExitStack()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def url(self, database="postgres", port=None):
        """The URL of a database. Give `port` to go through a proxy or a pooler."""
        return f"postgresql://tocsin@127.0.0.1:{port or self.port}/{database}"

    def create_database(self):
        """Returns the URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        """Returns when it accepts connections."""
        self._running.enter_context(embedded_postgres(self.data_dir, self._bin_dir, self._settings))

    def stop(self):
        """A clean shutdown, which ends every connection."""
        self._running.close()

    def restart(self):
        self.stop()
        self.start()

    def crash(self):
        """Ends every process at once with no checkpoint, so `start` must recover from the WAL."""
        postmaster = eventually(Cluster(self.data_dir / "postgres").postmaster)
        os.kill(postmaster.pid, signal.SIGQUIT)
        self.stop()
