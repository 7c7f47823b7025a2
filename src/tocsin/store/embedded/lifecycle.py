"""Starts and stops the private PostgreSQL.

A data directory holds:

    postgres/      the database
    postgres.log   its log
    postgres.15/   the database as it was before an upgrade from that version
    socket         while it runs, a link to the folder of its socket, for backups and psql
    *.lock         see `locks`
"""

import json
import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from tocsin.domain.errors import StartupError
from tocsin.store.embedded import supervisor
from tocsin.store.embedded.account import Account, account_for
from tocsin.store.embedded.binaries import find_binaries
from tocsin.store.embedded.cluster import SOCKET_FOLDER_PREFIX, SUPERUSER, Cluster
from tocsin.store.embedded.locks import exclusive_use

SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "timezone": "UTC",
    "log_timezone": "UTC",
    # Nothing rotates the log, so it takes only starts, stops and crashes.
    "log_checkpoints": "off",
    "log_min_messages": "log",
    # The default is in /dev/shm, where systemd-logind removes a user's files at their logout.
    "dynamic_shared_memory_type": "mmap",
}


@dataclass(frozen=True)
class Socket:
    folder: Path
    port: str

    @property
    def url(self) -> str:
        return f"postgresql://{SUPERUSER}@/postgres?host={self.folder}&port={self.port}"


def default_data_dir() -> Path:
    return platformdirs.user_data_path("tocsin")


@contextmanager
def embedded_postgres(
    data_dir: Path, bin_dir: Path | None, settings: Mapping[str, str] | None = None
) -> Iterator[str]:
    """Runs PostgreSQL on `data_dir`, creating the database if need be, and yields its URL.

    `settings` are PostgreSQL's own, and override the defaults.
    """
    with ExitStack() as stack:
        try:
            url = _start(stack, data_dir.absolute(), bin_dir, {**SETTINGS, **(settings or {})})
        except OSError as error:
            raise StartupError(f"cannot run PostgreSQL in {data_dir}: {error}") from None
        yield url


@contextmanager
def running(
    cluster: Cluster,
    binaries: Path,
    account: Account,
    lock: int,
    settings: Mapping[str, str],
    log: Path,
) -> Iterator[Socket]:
    """Runs PostgreSQL on a cluster that exists, and yields once it takes connections."""
    with ExitStack() as stack:
        # A socket's path holds about 100 bytes, which the data directory and TMPDIR may exceed.
        temporary = tempfile.TemporaryDirectory(prefix=SOCKET_FOLDER_PREFIX, dir="/tmp")
        sockets = Path(stack.enter_context(temporary))
        account.take(sockets)
        command = [str(binaries / "postgres"), "-k", str(sockets)]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with cluster.launch(command, account, lock) as launch:
            # Leaving this closes the supervisor's input, and waits until it has stopped PostgreSQL.
            process = stack.enter_context(_supervise(launch, sockets, log))
        assert process.stdout is not None
        while not _is_ready(cluster, sockets):
            if select.select([process.stdout], [], [], 0.02)[0]:
                raise StartupError(f"PostgreSQL did not start: {_last_complaint(log)} (see {log})")
        yield Socket(sockets, settings["port"])


def _start(stack: ExitStack, data_dir: Path, bin_dir: Path | None, settings: dict[str, str]) -> str:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    cluster = Cluster(data_dir / "postgres")
    lock = stack.enter_context(exclusive_use(data_dir, cluster))
    account = account_for(cluster.folder)
    major = cluster.major_version()
    binaries = find_binaries(bin_dir, major, account)
    if major is None:
        cluster.create(binaries, account, lock)

    link, log = data_dir / "socket", data_dir / "postgres.log"
    link.unlink(missing_ok=True)
    socket = stack.enter_context(running(cluster, binaries, account, lock, settings, log))
    link.symlink_to(socket.folder)
    stack.callback(link.unlink, missing_ok=True)
    return socket.url


def _is_ready(cluster: Cluster, sockets: Path) -> bool:
    # The socket's folder tells our PostgreSQL from one started by hand on the same files.
    postmaster = cluster.postmaster()
    return postmaster is not None and postmaster.socket_folder == sockets and postmaster.ready


def _supervise(launch: dict[str, Any], sockets: Path, log: Path) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", supervisor.__file__, json.dumps(launch), sockets],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            pass_fds=launch["pass_fds"],
            # Ctrl-C at the terminal must reach only the server, which drains first.
            start_new_session=True,
        )


def _last_complaint(log: Path) -> str:
    lines = log.read_text("utf-8", errors="replace").splitlines()[-10:]
    fatal = [line for line in lines if "FATAL:" in line or "PANIC:" in line]
    return (fatal or lines or ["it gave no reason"])[-1].split(":  ", 1)[-1]
