"""Keeps a data directory to one server, and clears away what a killed one left.

The server alone holds `server.lock`, so a second server is refused at once. Every PostgreSQL
process inherits `postgres.lock`, so that one is free exactly when the last of them has gone.
"""

import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from tocsin.domain.errors import StartupError
from tocsin.store.embedded.cluster import Cluster

SECONDS_FOR_LEFTOVERS = 60


@contextmanager
def exclusive_use(data_dir: Path, cluster: Cluster) -> Iterator[int]:
    """Yields the descriptor that each PostgreSQL process must inherit."""
    with (
        (data_dir / "server.lock").open("w") as server_lock,
        (data_dir / "postgres.lock").open("w") as postgres_lock,
    ):
        if not _try_lock(server_lock):
            raise StartupError(
                f"another Tocsin server is using {data_dir}: stop it, or give another --data-dir. "
                "Replicas share a database through --database-url"
            )
        if not _try_lock(postgres_lock):
            _stop_leftovers(cluster, postgres_lock)
        # After a power cut its process id may be another program's, which stops PostgreSQL.
        if (postmaster := cluster.postmaster()) and postmaster.started_by_tocsin:
            cluster.pid_file.unlink()
        cluster.settle_replacement()
        yield postgres_lock.fileno()


def _stop_leftovers(cluster: Cluster, lock: IO[str]) -> None:
    # It is stopping already, unless its supervisor was killed along with the server.
    if postmaster := cluster.postmaster():
        with suppress(ProcessLookupError):
            os.kill(postmaster.pid, signal.SIGINT)
    deadline = time.monotonic() + SECONDS_FOR_LEFTOVERS
    while not _try_lock(lock):
        if time.monotonic() > deadline:
            raise StartupError(f"the last PostgreSQL on {cluster.folder} is still stopping")
        time.sleep(0.02)


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
