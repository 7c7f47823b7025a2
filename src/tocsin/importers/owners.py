"""Whose jobs a crontab holds. A wrong answer could run them with more privilege than cron did."""

import os
import pwd
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tocsin.domain.errors import Invalid
from tocsin.files.source import STDIN, name_of
from tocsin.importers.accounts import is_account
from tocsin.importers.crontab import CronEntry
from tocsin.importers.programs import WRAPPER

_SAY_WHICH = "pass --system if it has a user column, or --user NAME if it is one user's"
_SPOOLS = ("/cron/crontabs", "/spool/cron", "/cron/tabs", "/at/tabs", "/etc/crontabs")
_STARTS_A_COMMAND = {"[", "cd", "command", "if", "test"}
_BUILT_IN = _STARTS_A_COMMAND | {"eval", "for", "source", "time", "while"}


def owner_of(path: Path, jobs: Sequence[CronEntry]) -> str | None:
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
    if uid == 0 and (not path.is_file() or (is_account(path.stem) and path.stem != "root")):
        raise Invalid(f"{name_of(path)} may not be root's own crontab: say whose with --user NAME")
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        raise Invalid(f"{name_of(path)} belongs to no known user: pass --user NAME") from None


def is_in_cron_d(path: Path) -> bool:
    return path != STDIN and path.absolute().parent.name == "cron.d"


def _has_user_column(path: Path, jobs: Sequence[CronEntry]) -> bool:
    if is_in_cron_d(path) or path.absolute().parts[-2:] == ("etc", "crontab"):
        return True
    suspects = [job for job in jobs if _may_start_with_user(job.rest)]
    if len(suspects) == len(jobs) and all(is_account(job.rest.split()[0]) for job in jobs):
        return True
    if suspects:
        first = suspects[0]
        raise first.place.problem(f"{first.rest.split()[0]!r} may be a user: {_SAY_WHICH}")
    return False


def _may_start_with_user(rest: str) -> bool:
    if re.match(r"root[ \t]+-", rest):
        return True
    words = re.match(r"(\w[\w.-]*)[ \t]+([^\s<>|&;-]\S*)", rest)
    if not words or words[1] in _BUILT_IN:
        return False
    first, second = words.groups()
    if second in _STARTS_A_COMMAND:
        return is_account(first) or not shutil.which(first)
    is_program = shutil.which(first) or WRAPPER.fullmatch(first)
    return not is_program and (is_account(first) or second.startswith("/"))
