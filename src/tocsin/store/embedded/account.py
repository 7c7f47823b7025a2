"""Whom PostgreSQL runs as. It refuses to run as root."""

import os
import pwd
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tocsin.domain.errors import StartupError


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
            # The folder comes last, so that an interrupted hand-over is done again.
            for path in [*folder.rglob("*"), folder]:
                os.lchown(path, self.uid, self.gid)
        folder.chmod(0o700)


def account_for(cluster: Path) -> Account:
    """Ourselves; or, for root, the user who owns the database's files, else `nobody`."""
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid())
    if cluster.exists() and (owner := cluster.stat()).st_uid != 0:
        return Account(owner.st_uid, owner.st_gid)
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise StartupError(
            "PostgreSQL refuses to run as root, and there is no user `nobody`: "
            "run Tocsin as another user, or give --database-url"
        ) from None
    return Account(nobody.pw_uid, nobody.pw_gid)
