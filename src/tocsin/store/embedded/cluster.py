"""The folder that holds the database's files, which PostgreSQL calls a cluster."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tocsin.domain.errors import StartupError
from tocsin.store.embedded.account import Account

SUPERUSER = "tocsin"
SOCKET_FOLDER_PREFIX = "tocsin-socket-"


@dataclass(frozen=True)
class Postmaster:
    """What PostgreSQL's main process wrote about itself. It may have died since."""

    pid: int
    socket_folder: Path
    ready: bool

    @property
    def started_by_tocsin(self) -> bool:
        return self.socket_folder.name.startswith(SOCKET_FOLDER_PREFIX)


@dataclass(frozen=True)
class Cluster:
    folder: Path

    @property
    def pid_file(self) -> Path:
        return self.folder / "postmaster.pid"

    def major_version(self) -> int | None:
        """The PostgreSQL that made it, or None if it is yet to be made."""
        if not self.folder.exists():
            return None
        try:
            return int((self.folder / "PG_VERSION").read_bytes())
        except (FileNotFoundError, ValueError):
            raise StartupError(
                f"{self.folder} is not a PostgreSQL database: restore it, or move it away"
            ) from None

    def postmaster(self) -> Postmaster | None:
        try:
            pid, _, _, _, socket_folder, _, _, status = os.fsdecode(
                self.pid_file.read_bytes()
            ).splitlines()
        except (FileNotFoundError, ValueError):
            return None
        return Postmaster(int(pid), Path(socket_folder), status.strip() == "ready")

    def create(self, binaries: Path, account: Account, lock: int) -> None:
        with self.draft(binaries, account, lock) as draft:
            _rename(draft.folder, self.folder)

    @contextmanager
    def draft(self, binaries: Path, account: Account, lock: int) -> Iterator["Cluster"]:
        """An empty cluster under another name, so that this one exists whole or not at all."""
        parent = self.folder.with_suffix(".new")
        shutil.rmtree(parent, ignore_errors=True)
        parent.mkdir(mode=0o700)
        try:
            account.take(parent)
            creator = account.with_name()
            if creator != account:
                # The group lets `initdb` in, and keeps the borrowed user's other processes out.
                parent.chmod(0o710)
            draft = Cluster(parent / "postgres")
            draft.folder.mkdir()
            if cause := draft._initialize(binaries, creator, lock):
                raise StartupError(f"cannot create a database in {self.folder}: {cause}")
            account.take(draft.folder)
            yield draft
        finally:
            shutil.rmtree(parent, ignore_errors=True)

    def replace_with(self, draft: "Cluster", kept: Path) -> None:
        """Moves this one to `kept`. After a crash in between, `settle_replacement` goes on."""
        _rename(draft.folder, self._replacement)
        _rename(self.folder, kept)
        self.settle_replacement()

    def settle_replacement(self) -> None:
        """Without this, a start after a replacement that was cut short would find no database."""
        if not self._replacement.exists():
            return
        if self.folder.exists():
            shutil.rmtree(self._replacement)
        else:
            _rename(self._replacement, self.folder)

    @contextmanager
    def launch(self, command: list[str], account: Account, lock: int) -> Iterator[dict[str, Any]]:
        """Yields the arguments for `subprocess` that run a PostgreSQL program on this folder.

        Linux can name a folder by an open descriptor. The account then needs no right to the
        folders above it, such as root's home, and the real path may hold any character.
        """
        account.take(self.folder)
        with _opened(self.folder) as descriptor:
            alias = Path(f"/proc/self/fd/{descriptor}")
            yield {
                "args": [*command, "-D", str(alias if alias.exists() else self.folder)],
                "pass_fds": [descriptor, lock],
                **account.process_options(),
            }

    @property
    def _replacement(self) -> Path:
        return self.folder.with_suffix(".upgraded")

    def _initialize(self, binaries: Path, account: Account, lock: int) -> str | None:
        """Returns why it failed, if it did."""
        command = [
            str(binaries / "initdb"),
            f"--username={SUPERUSER}",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--data-checksums",
        ]
        with self.launch(command, account, lock) as launch:
            initdb = subprocess.run(capture_output=True, text=True, errors="replace", **launch)
        if initdb.returncode == 0:
            return None
        return " ".join(initdb.stderr.split()) or f"exit status {initdb.returncode}"


def _rename(source: Path, target: Path) -> None:
    source.rename(target)
    with _opened(target.parent) as parent:
        os.fsync(parent)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
