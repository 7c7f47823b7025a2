"""Whom PostgreSQL runs as. It refuses to run as root."""

import grp
import os
import pwd
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tocsin.domain.errors import StartupError

# Neither `useradd` nor systemd gives these out, and they exist in a container with 65,536 ids.
UNASSIGNED_IDS = range(65_520, 65_530)


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    def process_options(self) -> dict[str, Any]:
        """Arguments for `subprocess` that run a program as this account.

        The environment is not passed on: it holds the server's secrets, and its locale and `PG…`
        variables would change what PostgreSQL does.
        """
        options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if self.uid != os.geteuid():
            options |= {"user": self.uid, "group": self.gid, "extra_groups": []}
        return options

    def take(self, folder: Path) -> None:
        """Makes a folder of ours private to this account, with all that is in it."""
        if folder.stat().st_uid != self.uid:
            # Its last owner is shut out first, so that it cannot change what is being walked.
            os.chown(folder, os.geteuid(), -1)
            folder.chmod(0o700)
            # The folder comes last, so that an interrupted hand-over is done again.
            for path in [*folder.rglob("*"), folder]:
                os.lchown(path, self.uid, self.gid)
        folder.chmod(0o700)

    def with_name(self) -> "Account":
        """The account for `initdb`, which insists on a user that has a name.

        If this one has none it borrows the user `nobody` and keeps its own group. The other
        processes of `nobody` are in another group, so they can neither trace it nor use its files.
        """
        if self.uid == os.geteuid() or _exists(pwd.getpwuid, self.uid):
            return self
        if (nobody := _uid_of_nobody()) is None:
            raise StartupError(
                "PostgreSQL refuses to be set up by root, and there is no user `nobody`: "
                "run Tocsin as another user, or give --database-url"
            )
        return Account(nobody, self.gid)


def account_for(cluster: Path) -> Account:
    """Ourselves; or, for root, the user who owns the database's files, else an unused id.

    An id needs no entry in the machine's list of users, so nothing is added to that. Files that
    belong to `nobody` are taken from it, since any program may run as that user.
    """
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid())
    if cluster.exists() and (owner := cluster.stat()).st_uid not in (0, _uid_of_nobody()):
        return Account(owner.st_uid, owner.st_gid)
    for number in UNASSIGNED_IDS:
        if not _exists(pwd.getpwuid, number) and not _exists(grp.getgrgid, number):
            return Account(number, number)
    raise StartupError(
        f"PostgreSQL refuses to run as root, and the ids from {UNASSIGNED_IDS[0]} to "
        f"{UNASSIGNED_IDS[-1]} are all in use: run Tocsin as another user, or give --database-url"
    )


def _uid_of_nobody() -> int | None:
    try:
        return pwd.getpwnam("nobody").pw_uid
    except KeyError:
        return None


def _exists(look_up: Callable[[int], object], number: int) -> bool:
    try:
        look_up(number)
    except KeyError:
        return False
    return True
