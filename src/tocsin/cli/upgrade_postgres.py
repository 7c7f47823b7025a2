"""`tocsin upgrade-postgres`."""

from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.terminal import say
from tocsin.cli.values import File
from tocsin.store import embedded


def upgrade_postgres(
    *,
    data_dir: Annotated[File, Parameter(env_var="TOCSIN_DATA_DIR")] = None,
    postgres_bin: Annotated[File, Parameter(env_var="TOCSIN_POSTGRES_BIN")] = None,
    old_postgres_bin: File = None,
) -> None:
    """Move the private database to a newer major version of PostgreSQL.

    Stop the server first. The old database is kept beside the new one.

    Parameters
    ----------
    data_dir
        The server's data directory. Default: the user's data folder.
    postgres_bin
        The folder with the newer `postgres`. Default: the machine's newest, else a download.
    old_postgres_bin
        The folder with the `postgres` that made the database. Default: the machine's, else a
        download.
    """
    folder = data_dir or embedded.default_data_dir()
    upgrade = embedded.upgrade_postgres(folder, postgres_bin, old_postgres_bin)
    say(f"Upgraded from PostgreSQL {upgrade.old_major} to {upgrade.new_major}.")
    say(f"Once the server runs well, delete the old database: {upgrade.old_folder}")
