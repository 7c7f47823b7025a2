"""Finds PostgreSQL's programs: where the user says, else on the machine, else on conda-forge."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from tocsin.domain.errors import StartupError
from tocsin.store.embedded.account import Account
from tocsin.store.embedded.download import DownloadError, download

OLDEST_MAJOR = 14
DOWNLOADED_MAJOR = 17
_UPGRADE = "`tocsin upgrade-postgres`"

# Debian, Red Hat, Alpine and Homebrew keep these programs off the PATH.
PACKAGED_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def find_binaries(
    chosen: Path | None, data_major: int | None, account: Account, flag: str = "--postgres-bin"
) -> Path:
    """The folder of a PostgreSQL that the account can run, and that reads the data if any."""

    def suits(folder: Path) -> bool:
        major = _major_version(folder, account)
        return major == data_major if data_major else major >= OLDEST_MAJOR

    wanted = f"PostgreSQL {data_major or f'{OLDEST_MAJOR} or later'}"
    if chosen is not None:
        if suits(chosen.absolute()):
            return chosen.absolute()
        problem = _lacks(flag, chosen, wanted, account)
        if data_major and (major := _major_version(chosen.absolute(), account)) > data_major:
            problem += f". It has PostgreSQL {major}: {_UPGRADE} moves the database to that"
        raise StartupError(problem)
    if found := next(filter(suits, _folders_on_machine()), None):
        return found
    if data_major:
        advice = f"The database needs it: install it. {_UPGRADE} can then move it to a newer one"
        return _download(data_major, wanted, advice)
    return _download(DOWNLOADED_MAJOR, wanted, "Install it, or give --database-url")


def find_newer_binaries(chosen: Path | None, data_major: int, account: Account) -> tuple[int, Path]:
    """The version and the folder of the newest PostgreSQL at hand, if it is newer than the data."""
    wanted = f"PostgreSQL {data_major + 1} or later"
    folders = [chosen.absolute()] if chosen else _folders_on_machine()
    major, folder = max(((_major_version(it, account), it) for it in folders), default=(0, Path()))
    if major > data_major:
        return major, folder
    if chosen:
        raise StartupError(_lacks("--postgres-bin", chosen, wanted, account))
    if data_major >= DOWNLOADED_MAJOR:
        raise StartupError(
            f"the database is at PostgreSQL {data_major}, and no newer one is installed"
        )
    return DOWNLOADED_MAJOR, _download(DOWNLOADED_MAJOR, wanted, "Install it")


def _lacks(flag: str, folder: Path, wanted: str, account: Account) -> str:
    return (
        f"{flag}: {folder} has no `initdb` and `postgres` of {wanted} "
        f"that user {account.uid} can run"
    )


def _download(major: int, wanted: str, advice: str) -> Path:
    try:
        return download(f"postgresql={major}", _cache() / f"postgresql-{major}")
    except DownloadError as error:
        raise StartupError(f"{wanted} is not installed, and {error}. {advice}") from None


def _folders_on_machine() -> Iterator[Path]:
    yield from (Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute())
    for pattern in PACKAGED_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_version(folder: Path, account: Account) -> int:
    """Zero where the account cannot run both programs."""
    if not all(os.access(folder / program, os.X_OK) for program in ("initdb", "postgres")):
        return 0
    try:
        banner = subprocess.check_output(
            [folder / "postgres", "--version"],
            stderr=subprocess.DEVNULL,
            **account.process_options(),
        )
    except (OSError, subprocess.CalledProcessError):
        return 0
    version = re.search(rb"\(PostgreSQL\) (\d+)", banner)
    return int(version[1]) if version else 0


def _cache() -> Path:
    # Root's home is closed to the account that will run the programs.
    if os.geteuid() == 0:
        return platformdirs.site_cache_path("tocsin")
    return platformdirs.user_cache_path("tocsin")
