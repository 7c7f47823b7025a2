"""Under root, the private database belongs to no account that another program may have."""

import os
import pwd
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import eventually, sql
from tocsin.domain.errors import StartupError
from tocsin.store.embedded import embedded_postgres
from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.binaries import find_binaries

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def data_dir():
    """One that its maker left open to everyone."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def nobody_can(*command):
    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return subprocess.run(command, capture_output=True, cwd="/", **account).returncode == 0


def owners(folder):
    return {path.lstat().st_uid for path in [folder, *folder.rglob("*")]}


def assert_closed_to_nobody(data_dir, url):
    programs = find_binaries(None, None, account_for(data_dir / "postgres"))
    psql = (programs / "postgres").resolve().with_name("psql")
    assert nobody_can(psql, "--version")
    assert not nobody_can(psql, "--command=SELECT 1", url)
    assert not nobody_can("ls", data_dir / "postgres")


def test_a_new_database_has_an_id_of_its_own_and_adds_no_user(data_dir):
    users = pwd.getpwall()
    with embedded_postgres(data_dir, None) as url:
        assert_closed_to_nobody(data_dir, url)
    (owner,) = owners(data_dir / "postgres")
    assert owner not in {user.pw_uid for user in users}
    assert pwd.getpwall() == users


def test_a_database_of_nobody_is_taken_from_it_and_one_of_a_user_is_left(data_dir):
    def give_to(user):
        subprocess.run(["chown", "-R", f"{user}:", data_dir / "postgres"], check=True)

    with embedded_postgres(data_dir, None) as url:
        sql(url, "CREATE TABLE kept AS SELECT 1")
    give_to("nobody")
    with embedded_postgres(data_dir, None) as url:
        assert sql(url, "SELECT * FROM kept")
        assert_closed_to_nobody(data_dir, url)
    assert pwd.getpwnam("nobody").pw_uid not in owners(data_dir / "postgres")

    give_to("daemon")
    with embedded_postgres(data_dir, None) as url:
        assert sql(url, "SELECT * FROM kept")
    assert owners(data_dir / "postgres") == {pwd.getpwnam("daemon").pw_uid}


def test_a_database_is_closed_to_nobody_while_it_is_made(data_dir):
    programs, go_on = data_dir / "bin", data_dir / "go-on"
    programs.mkdir()
    programs.chmod(0o755)
    scripts = {
        "postgres": "echo 'postgres (PostgreSQL) 17.0'",
        "initdb": f'for last; do :; done; echo $$ > "$last/pid"\n'
        f"until [ -e {go_on} ]; do sleep 0.02; done; exit 1",
    }
    for name, script in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)

    with ThreadPoolExecutor(1) as thread:
        starting = thread.submit(embedded_postgres(data_dir, programs).__enter__)
        try:
            (note,) = eventually(lambda: list(data_dir.rglob("pid")))
            pid = eventually(note.read_text).strip()
            assert not nobody_can("ls", note.parent)
            assert not nobody_can("readlink", f"/proc/{pid}/cwd")
        finally:
            go_on.touch()
        with pytest.raises(StartupError, match="cannot create"):
            starting.result()
