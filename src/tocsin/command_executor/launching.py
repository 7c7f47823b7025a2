"""Turns a command and a run into what the supervisor starts."""

import os
import pwd
from pathlib import Path
from typing import Any

from tocsin.client.kit.run import Run
from tocsin.command_executor.config import Command, account_of
from tocsin.command_executor.environment import environment
from tocsin.command_executor.supervisor import Launch

# `Popen` would change directory before it gives up root, and so enter one closed to the user.
_LAUNCHER = 'cd "$1" && exec "$SHELL" -c "$2"'


def launch_of(command: Command, run: Run) -> Launch:
    account = account_of(command.user) if command.user else _own_account()
    variables = environment(command, account, run)
    home = variables["HOME"]
    # Accounts such as `nobody` have a home that does not exist, and cron runs their jobs anyway.
    directory = command.directory or (home if "HOME" in command.env or Path(home).exists() else "/")
    identity: dict[str, Any] = {}
    if account and account.pw_uid != os.geteuid():
        groups = os.getgrouplist(account.pw_name, account.pw_gid)
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": groups}
    return Launch(
        arguments=["/bin/sh", "-c", _LAUNCHER, "tocsin", str(directory), command.run],
        env=variables,
        stdin=command.stdin,
        identity=identity,
        timeout=run.timeout.total_seconds(),
    )


def _own_account() -> pwd.struct_passwd | None:
    """A container's user often has none."""
    try:
        return pwd.getpwuid(os.geteuid())
    except KeyError:
        return None
