"""`tocsin upgrade-postgres`, between two real versions of PostgreSQL."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ServerExited, clean_environment, eventually, sql
from tocsin.store.embedded import embedded_postgres
from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.binaries import DOWNLOADED_MAJOR, find_binaries
from tocsin.store.embedded.cluster import Cluster
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.execution_pb2 import WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import CreateScheduleRequest

pytestmark = pytest.mark.timeout(900)  # The first run downloads what the machine lacks.

OLD, NEW = 15, DOWNLOADED_MAJOR


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    account = account_for(tmp_path_factory.mktemp("programs") / "postgres")
    return {major: find_binaries(None, major, account) for major in (OLD, NEW)}


def upgrade(data_dir, *flags):
    command = [sys.executable, "-m", "tocsin", "upgrade-postgres", "--data-dir", data_dir, *flags]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True)


def refusal(data_dir, *flags):
    ended = upgrade(data_dir, *flags)
    assert ended.returncode != 0
    return " ".join(ended.stderr.split())


def test_schedules_secrets_and_cursors_outlast_an_upgrade(
    start_server, executor, programs, tmp_path
):
    server = start_server(data_dir=tmp_path, postgres_bin=programs[OLD])
    behavior = {"behavior_id": "b", "grpc": {"address": executor.address}, "secret": "s3cret"}
    server.api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))
    cursor = next(server.api.executions.WatchExecutions(WatchExecutionsRequest())).cursor
    schedule = {"schedule_id": "tick", "behavior_id": "b", "every": {"seconds": 1}}
    server.api.schedules.CreateSchedule(CreateScheduleRequest(schedule=schedule))
    (first, *_) = executor.wait_for_calls()
    assert "another Tocsin server is using" in refusal(tmp_path)
    assert server.stop() == 0

    with pytest.raises(ServerExited, match=r"upgrade-postgres"):
        server.start(postgres_bin=programs[NEW])
    upgraded = upgrade(tmp_path, "--postgres-bin", programs[NEW])
    assert f"from PostgreSQL {OLD} to {NEW}" in upgraded.stdout, upgraded.stderr
    assert Cluster(tmp_path / "postgres").major_version() == NEW
    assert Cluster(tmp_path / f"postgres.{OLD}").major_version() == OLD

    calls_before = len(executor.calls)
    server.start()
    eventually(lambda: len(executor.calls) > calls_before)
    assert executor.calls[-1].metadata["authorization"] == "Bearer s3cret"
    messages = server.api.executions.WatchExecutions(WatchExecutionsRequest(cursor=cursor))
    event = next(event for message in messages for event in message.events)
    assert event.execution_id == first.request.execution_id
    assert server.stop() == 0
    assert f"PostgreSQL {NEW + 1} or later" in refusal(tmp_path, "--postgres-bin", programs[NEW])


@pytest.fixture(scope="module")
def old_database(programs, tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("old")
    with embedded_postgres(data_dir, programs[OLD]) as url:
        sql(url, "CREATE TABLE kept AS SELECT 'old' AS word")
    return data_dir


def word(data_dir):
    with embedded_postgres(data_dir, None) as url:
        return sql(url, "SELECT word FROM kept")[0][0]


def test_a_failed_upgrade_leaves_the_database_as_it_was(old_database, programs, tmp_path):
    data_dir = Path(shutil.copytree(old_database, tmp_path / "data"))
    with embedded_postgres(data_dir, None) as url:
        # PostgreSQL 17 dropped this column, so the restore fails part of the way.
        sql(url, "CREATE VIEW stale AS SELECT checkpoints_timed FROM pg_stat_bgwriter")
    assert "pg_restore failed" in refusal(data_dir, "--postgres-bin", programs[NEW])
    assert [path.name for path in data_dir.glob("postgres*/")] == ["postgres"]
    assert word(data_dir) == "old"


def test_a_start_settles_an_upgrade_that_was_cut_short(old_database, tmp_path):
    """The new database takes its place by three renames, and the power may fail after each."""
    (tmp_path / "postgres.upgraded").mkdir()
    shutil.copytree(old_database / "postgres", tmp_path / "postgres")
    assert word(tmp_path) == "old"
    assert not (tmp_path / "postgres.upgraded").exists()

    (tmp_path / "postgres").rename(tmp_path / "postgres.upgraded")
    assert word(tmp_path) == "old"


def test_a_folder_without_a_database_is_named(tmp_path):
    assert "there is no database in" in refusal(tmp_path)
