"""A PostgreSQL of the test's own."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg

from tests.support.ports import free_port
from tests.support.waiting import eventually
from tocsin.store.embedded import embedded_postgres
from tocsin.store.embedded.cluster import Cluster
from tocsin.store.migrate import migrating


def sql(url, query, *arguments):
    """Runs one statement on a new connection and returns its rows. Async tests may call it too."""

    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(query, *arguments)
        finally:
            await connection.close()

    return _run(fetch())


def _run(coroutine):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def with_hosts(url, *ports):
    """The URL with one host for each of these loopback ports, in place of its own."""
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return url.replace(f"127.0.0.1:{urlsplit(url).port}", hosts)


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
        self._own_settings = settings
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
        # A database is hundreds of files, and deleting one mostly waits for the disk.
        with ThreadPoolExecutor(16) as threads:
            threads.map(shutil.rmtree, self.data_dir.glob("postgres/base/*"))
        self._folder.cleanup()

    def url(self, database="postgres", port=None):
        """The URL of a database. Give `port` to go through a proxy or a pooler."""
        return f"postgresql://tocsin@127.0.0.1:{port or self.port}/{database}"

    def create_database(self, template="template1"):
        """Returns the URL of a new database, which by default is empty."""
        name = f"test_{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def create_migrated_database(self):
        """As if it had just been migrated, which takes longer than a server's start."""
        url = self.create_database(self._migrated_template)
        sql(
            url,
            """WITH wound AS (UPDATE clock SET latest_time = now())
            UPDATE cluster SET cluster_id = DEFAULT, signing_key = DEFAULT""",
        )
        return url

    @cached_property
    def _migrated_template(self):
        url = self.create_database()

        async def migrate():
            async with migrating(url):
                pass

        _run(migrate())
        return urlsplit(url).path.removeprefix("/")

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
        # It does not signal those that it starts only to refuse a client, yet it waits for them.
        with ThreadPoolExecutor(1) as thread:
            stopping = thread.submit(self.stop)
            while wait([stopping], 0.2).not_done:
                subprocess.run(["pkill", "-KILL", "-P", str(postmaster.pid)], check=False)
            stopping.result()

    def configure(self, **settings):
        """Changes settings for good, in open sessions too."""
        for name, value in settings.items():
            sql(self.url(), f"ALTER SYSTEM SET {name} = '{value}'")
        sql(self.url(), "SELECT pg_reload_conf()")
        for name, value in settings.items():
            eventually(lambda n=name, v=value: sql(self.url(), f"SHOW {n}")[0][0] == v)

    @contextmanager
    def standby(self):
        """Another `Postgres`, without which this one confirms no commit.

        with Postgres() as first, first.standby() as second:
            url = with_hosts(first.create_database(), first.port, second.port)
            first.crash()
            second.promote()
            first.follow(second)
        """
        standby = Postgres(bin_dir=self._bin_dir, **self._own_settings)
        with ExitStack() as stack:
            stack.push(standby)
            standby.follow(self)
            yield standby

    def follow(self, primary):
        """Drops its own data, and starts as the synchronous standby of `primary`."""
        self.stop()
        folder = self.data_dir / "postgres"
        if folder.exists():
            shutil.rmtree(folder)
        ((programs,),) = sql(primary.url(), "SELECT setting FROM pg_config WHERE name = 'BINDIR'")
        copy = [Path(programs, "pg_basebackup"), "--dbname", primary.url(), "--pgdata", folder]
        subprocess.run([*copy, "--write-recovery-conf", "--checkpoint=fast"], check=True)
        self.start()
        primary.configure(synchronous_standby_names="*")
        synchronous = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"
        eventually(lambda: sql(primary.url(), synchronous))

    def promote(self):
        """Makes a standby the primary. It commits alone until another one follows it."""
        self.configure(synchronous_standby_names="")
        assert sql(self.url(), "SELECT pg_promote()")[0][0]
