"""Moves the private database to a newer major version of PostgreSQL.

It is copied with `pg_dump`, and not with `pg_upgrade`, which like `initdb` needs a user that has a
name, and would need it for all the data.
"""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tocsin.domain.errors import StartupError
from tocsin.store.embedded.account import Account, account_for
from tocsin.store.embedded.binaries import find_binaries, find_newer_binaries
from tocsin.store.embedded.cluster import Cluster
from tocsin.store.embedded.lifecycle import SETTINGS, running
from tocsin.store.embedded.locks import exclusive_use


@dataclass(frozen=True)
class Upgrade:
    old_major: int
    new_major: int
    old_folder: Path


def upgrade_postgres(data_dir: Path, bin_dir: Path | None, old_bin_dir: Path | None) -> Upgrade:
    """The old database is kept. Until the new one is whole, the old one is the one in use."""
    cluster = Cluster(data_dir.absolute() / "postgres")
    try:
        with exclusive_use(cluster.folder.parent, cluster) as lock:
            return _upgrade(cluster, bin_dir, old_bin_dir, lock)
    except OSError as error:
        raise StartupError(f"cannot upgrade the database in {data_dir}: {error}") from None


def _upgrade(
    cluster: Cluster, bin_dir: Path | None, old_bin_dir: Path | None, lock: int
) -> Upgrade:
    old_major = cluster.major_version()
    if old_major is None:
        raise StartupError(f"there is no database in {cluster.folder.parent}: give --data-dir")
    kept = cluster.folder.with_suffix(f".{old_major}")
    if kept.exists():
        raise StartupError(f"{kept} is where the old database would be kept: move it away")
    account = account_for(cluster.folder)
    new_major, binaries = find_newer_binaries(bin_dir, old_major, account)
    old_binaries = find_binaries(old_bin_dir, old_major, account, flag="--old-postgres-bin")
    # The PATH may hold links to only some of the programs.
    tools = (binaries / "postgres").resolve().parent
    log = cluster.folder.with_suffix(".log")
    with cluster.draft(binaries, account, lock) as draft:
        with (
            running(cluster, old_binaries, account, lock, SETTINGS, log) as old,
            running(draft, binaries, account, lock, SETTINGS, log) as new,
            # The dump holds all the data, and the system's temporary folder may be small.
            tempfile.TemporaryFile(dir=cluster.folder.parent) as dump,
        ):
            _run(tools / "pg_dump", "--format=custom", old.url, stdout=dump.fileno())
            dump.seek(0)
            restore = ("--single-transaction", "--no-owner", "--no-privileges", "--dbname", new.url)
            _run(tools / "pg_restore", *restore, stdin=dump.fileno())
            # A dump has no statistics, and without them the first plans would be poor.
            _run(tools / "psql", "--no-psqlrc", "--command=ANALYZE", new.url)
        cluster.replace_with(draft, kept)
    return Upgrade(old_major, new_major, kept)


def _run(
    program: Path,
    *arguments: str,
    stdin: int = subprocess.DEVNULL,
    stdout: int = subprocess.DEVNULL,
) -> None:
    ended = subprocess.run(
        [program, *arguments],
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        errors="replace",
        **Account(os.geteuid(), os.getegid()).process_options(),
    )
    if ended.returncode != 0:
        cause = " ".join(ended.stderr.split()) or f"exit status {ended.returncode}"
        raise StartupError(f"{program.name} failed, and the database is as it was: {cause}")
