"""Whose jobs a crontab holds. A wrong answer could run them with more privilege than cron did."""

import os
import pwd
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tocsin.cli.files.source import STDIN, name_of
from tocsin.cli.importers.crontab import Job
from tocsin.domain.errors import Invalid

_SAY_WHICH = "pass --system if it has a user column, or --user NAME if it is one user's"
_SPOOLS = ("/cron/crontabs", "/spool/cron", "/cron/tabs", "/at/tabs", "/etc/crontabs")
_STARTS_A_COMMAND = {"[", "cd", "command", "if", "test"}
_BUILT_IN = _STARTS_A_COMMAND | {"!", ".", "(", "{", "eval", "exec", "source", "time"}


def owner_of(path: Path, jobs: Sequence[Job]) -> str | None:
    """The user whose crontab it is, or None if each job names its own. Refuses if in doubt."""
    folder = path.absolute().parent.resolve()
    uid = os.geteuid() if path == STDIN else path.stat().st_uid
    if path != STDIN and str(folder).endswith(_SPOOLS):
        return path.name
    if _has_user_column(path, jobs):
        if uid not in (0, os.geteuid()):
            raise Invalid(
                f"{path} names the users of its jobs but does not belong to root, so cron would "
                "not run it: pass --system if you trust it"
            )
        return None
    uid = uid or os.geteuid()
    if uid == 0 and (not path.is_file() or (_is_account(path.stem) and path.stem != "root")):
        raise Invalid(f"{name_of(path)} may not be root's own crontab: say whose with --user NAME")
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        raise Invalid(f"{name_of(path)} belongs to no known user: pass --user NAME") from None


def is_in_cron_d(path: Path) -> bool:
    return path != STDIN and path.absolute().parent.name == "cron.d"


def _has_user_column(path: Path, jobs: Sequence[Job]) -> bool:
    if is_in_cron_d(path) or path.absolute().parts[-2:] == ("etc", "crontab"):
        return True
    with_user = [job for job in jobs if _starts_with_user(job.rest)]
    if with_user and len(with_user) < len(jobs):
        first = with_user[0]
        raise first.place.problem(f"{first.rest.split()[0]!r} may be a user: {_SAY_WHICH}")
    return bool(with_user)


def _starts_with_user(rest: str) -> bool:
    first, second, *_ = [*rest.split(), "", ""]
    if not re.fullmatch(r"[\w.-]+", first) or second[:1] in "-<>|&;" or first in _BUILT_IN:
        return False
    return not shutil.which(first) and (_is_account(first) or second in _STARTS_A_COMMAND)


def _is_account(name: str) -> bool:
    try:
        return bool(pwd.getpwnam(name))
    except KeyError:
        return False
