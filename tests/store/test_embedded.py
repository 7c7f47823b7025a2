import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import asyncpg
import pytest

from tests.support import eventually, sql
from tocsin.domain.errors import StartupError
from tocsin.store.embedded import binaries, download, embedded_postgres
from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.cluster import Cluster

# Stands in for a server: it prints its URL, and has a last query to make after a signal.
OWNER = """
import signal, sys, threading
from pathlib import Path
from tests.support import sql
from tocsin.store.embedded import embedded_postgres

with embedded_postgres(Path(sys.argv[1]), None) as url:
    interrupted = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    print(url, flush=True)
    while not interrupted.wait(0.05):
        pass
    print(sql(url, "SELECT 'drained' FROM pg_sleep(0.2)")[0][0])
"""


@contextmanager
def owner(data_dir):
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, data_dir],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def value(url, query):
    return sql(url, query)[0][0]


def postmaster(data_dir):
    return Cluster(data_dir / "postgres").postmaster()


def supervisor_pid(data_dir):
    status = Path(f"/proc/{postmaster(data_dir).pid}/stat")
    if not status.exists():
        pytest.skip("needs Linux")
    return int(status.read_text().rpartition(")")[2].split()[1])


def fake_binaries(folder, *, version, initdb="exit 1"):
    for name, script in [
        ("postgres", f"echo 'postgres (PostgreSQL) {version}'"),
        ("initdb", initdb),
    ]:
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    """Holds a database with one row, under a private folder, at a long and odd path."""
    folder = tmp_path_factory.mktemp("embedded") / 'it\'s "$odd",\n ünd %20 `long`' / ("x" * 200)
    with embedded_postgres(folder, None) as url:
        sql(url, "CREATE TABLE kept AS SELECT 'žluťoučký' AS word")
    return folder


@pytest.fixture
def public_folder():
    """A folder that the account which PostgreSQL runs as can enter."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def test_data_outlasts_a_stop_and_nothing_else_does(data_dir):
    with embedded_postgres(data_dir, None) as url:
        assert value(url, "SELECT word FROM kept") == "žluťoučký"
        sockets = (data_dir / "socket").readlink()
    assert postmaster(data_dir) is None
    assert not sockets.exists()
    assert not (data_dir / "socket").is_symlink()


def test_it_is_durable_and_private(data_dir):
    with embedded_postgres(data_dir, None) as url:
        settings = dict(sql(url, "SELECT name, setting FROM pg_settings"))
        for folder in (data_dir, data_dir / "postgres", data_dir / "socket"):
            assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert settings["listen_addresses"] == ""
    for name in ("fsync", "synchronous_commit", "full_page_writes", "data_checksums"):
        assert settings[name] == "on"


def test_the_callers_locale_and_variables_do_not_matter(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "xx_XX.ISO-8859-1")
    monkeypatch.setenv("PGPORT", "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    monkeypatch.chdir(tmp_path)
    with embedded_postgres(Path("relative"), None) as url:
        assert value(url, "SHOW server_encoding") == "UTF8"
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


def test_a_second_server_is_refused_and_the_first_goes_on(data_dir):
    with embedded_postgres(data_dir, None) as url:
        refusal = pytest.raises(StartupError, match="another Tocsin server is using")
        with refusal, embedded_postgres(data_dir, None):
            pass
        assert value(url, "SELECT count(*) FROM kept") == 1


def test_it_stops_when_its_owner_is_killed(data_dir):
    with owner(data_dir) as process:
        process.stdout.readline()
        sockets = postmaster(data_dir).socket_folder
    eventually(lambda: not sockets.exists())
    assert postmaster(data_dir) is None


@pytest.mark.parametrize("supervisor_too", [False, True])
def test_it_starts_again_right_after_a_kill(data_dir, supervisor_too):
    with owner(data_dir) as process:
        process.stdout.readline()
        sockets = postmaster(data_dir).socket_folder
        if supervisor_too:
            os.kill(supervisor_pid(data_dir), signal.SIGKILL)
    with embedded_postgres(data_dir, None) as url:
        assert value(url, "SELECT count(*) FROM kept") == 1
    shutil.rmtree(sockets, ignore_errors=True)


def test_a_process_id_that_was_reused_after_a_power_cut_is_left_alone(data_dir):
    pid_file = Cluster(data_dir / "postgres").pid_file
    with embedded_postgres(data_dir, None):
        _, *rest = pid_file.read_text().splitlines(keepends=True)
    account = account_for(data_dir / "postgres")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **account.process_options()) as other:
        pid_file.write_text("".join([f"{other.pid}\n", *rest]))
        os.chown(pid_file, account.uid, account.gid)
        with embedded_postgres(data_dir, None) as url:
            assert value(url, "SELECT count(*) FROM kept") == 1
        assert other.poll() is None


def test_ctrl_c_leaves_it_running_while_its_owner_drains(data_dir):
    with owner(data_dir) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == "drained\n"
        assert process.wait() == 0
    assert postmaster(data_dir) is None


def test_it_comes_back_after_a_crash(data_dir):
    def rows():
        with suppress(OSError, asyncpg.PostgresError):
            return value(url, "SELECT count(*) FROM kept")

    with embedded_postgres(data_dir, None) as url:
        crashed = postmaster(data_dir).pid
        os.kill(crashed, signal.SIGKILL)
        eventually(lambda: postmaster(data_dir) and postmaster(data_dir).pid != crashed)
        assert eventually(rows) == 1


def test_a_kill_while_the_database_is_created_leaves_nothing_broken(tmp_path):
    with owner(tmp_path):
        eventually((tmp_path / "postgres.new" / "postgres" / "PG_VERSION").exists)
    with embedded_postgres(tmp_path, None) as url:
        assert value(url, "SELECT 1") == 1
    assert not (tmp_path / "postgres.new").exists()


def test_a_failed_start_gives_postgresqls_reason(data_dir):
    refusal = pytest.raises(StartupError, match=r'did not start: .*"shared_buffers"')
    with refusal, embedded_postgres(data_dir, None, {"shared_buffers": "plenty"}):
        pass


@pytest.mark.parametrize(
    ("files", "version", "message"),
    [
        ({}, "13.9", "no `initdb` and `postgres` of PostgreSQL 14 or later"),
        ({}, "16.1", "cannot create a database in .*: the disk is full"),
        ({"postgres/PG_VERSION": "15\n"}, "16.1", "no `initdb` and `postgres` of PostgreSQL 15 "),
        ({"postgres/notes.txt": "mine"}, "16.1", "is not a PostgreSQL database"),
        ({"server.lock/file": ""}, "16.1", "cannot run PostgreSQL in .*Is a directory"),
    ],
)
def test_refusals_name_the_cause(tmp_path, public_folder, files, version, message):
    fake_binaries(public_folder, version=version, initdb="echo the disk is full >&2; exit 1")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    with pytest.raises(StartupError, match=message), embedded_postgres(tmp_path, public_folder):
        pass
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_the_machines_postgresql_is_chosen_to_match_the_data(tmp_path, public_folder, monkeypatch):
    folders = [public_folder / "old", public_folder / "new"]
    for folder, version in zip(folders, ["13.2", "99beta1"], strict=True):
        folder.mkdir()
        folder.chmod(0o755)
        fake_binaries(folder, version=version)
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    account = account_for(tmp_path)
    assert binaries.find_binaries(None, 13, account) == folders[0]
    assert binaries.find_binaries(None, None, account) == folders[1]


@pytest.fixture
def bare_machine(public_folder, monkeypatch):
    monkeypatch.setattr(binaries, "_folders_on_machine", list)
    monkeypatch.setattr(binaries, "_cache", lambda: public_folder / "cache")


def crash_installer(monkeypatch, folder, *, times):
    """Makes the installer's first runs die by a signal, each leaving half an installation."""
    script = folder / "installer.py"
    script.write_text(f"""
import os, pathlib, runpy, sys
with open({str(folder / "tries")!r}, "a") as tries:
    tries.write(".")
    crash = tries.tell() <= {times}
if crash:
    pathlib.Path(sys.argv[2], "half").mkdir(parents=True)
    os.kill(os.getpid(), 9)
runpy.run_path({download.__file__!r}, run_name="__main__")
""")
    monkeypatch.setattr(download, "__file__", str(script))


@pytest.mark.timeout(900)
@pytest.mark.usefixtures("bare_machine")
def test_a_bare_machine_gets_a_download_even_if_the_installer_crashes(tmp_path, monkeypatch):
    crash_installer(monkeypatch, tmp_path, times=1)
    umask = os.umask(0o077)
    try:
        for _ in range(2):
            with embedded_postgres(tmp_path / "data", None) as url:
                assert value(url, "SHOW server_version").startswith(f"{binaries.DOWNLOADED_MAJOR}.")
    finally:
        os.umask(umask)
    assert (tmp_path / "tries").read_text() == ".."


@pytest.mark.usefixtures("bare_machine")
def test_a_download_that_keeps_failing_says_what_to_do(tmp_path, monkeypatch):
    crash_installer(monkeypatch, tmp_path, times=download.TRIES)
    refusal = pytest.raises(StartupError, match=r"could not be fetched .* give --database-url")
    with refusal, embedded_postgres(tmp_path / "data", None):
        pass
