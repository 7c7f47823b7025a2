"""The operations page's backups and restores, run as they are written."""

import os
import re
import subprocess
from pathlib import Path

import grpc
import pytest
from cryptography.fernet import Fernet

from tests.support import ServerExited, clean_environment, eventually
from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.binaries import find_binaries
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.cluster_pb2 import GetStatusRequest, ReleaseDispatchRequest
from tocsin.v1.execution_pb2 import WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import CreateScheduleRequest, DeleteScheduleRequest

PAGE = (Path(__file__).parents[2] / "docs/how-to/back-up.md").read_text("utf-8")


@pytest.fixture
def follow(tmp_path):
    """Runs the block that starts with some words, and returns the flags of its `tocsin serve`."""
    programs = find_binaries(None, None, account_for(tmp_path / "postgres"))
    path = f"{(programs / 'postgres').resolve().parent}{os.pathsep}{os.environ['PATH']}"

    def run(first_words, **variables):
        (block,) = re.findall(rf"```sh\n({first_words}.*?)```", PAGE, re.DOTALL)
        script = f'tocsin() {{ printf "%s\\n" "$@"; }}\n{block}'
        environment = clean_environment(PATH=path, **variables)
        printed = subprocess.check_output(["bash", "-ec", script], env=environment, text=True)
        flags = {}
        for word in printed.splitlines()[1:]:
            if word.startswith("--"):
                flags[name := word[2:].replace("-", "_")] = True
            else:
                flags[name] = word
        return flags

    return run


def fill(server, executor):
    behavior = {"behavior_id": "b", "grpc": {"address": executor.address}, "secret": "s3cret"}
    server.api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))
    schedule = {"schedule_id": "tick", "behavior_id": "b", "every": {"seconds": 1}}
    server.api.schedules.CreateSchedule(CreateScheduleRequest(schedule=schedule))


def watch(server, cursor=""):
    return next(server.api.executions.WatchExecutions(WatchExecutionsRequest(cursor=cursor)))


def lose(server):
    """Returns a cursor that the backup knows nothing of."""
    server.api.schedules.DeleteSchedule(DeleteScheduleRequest(schedule_id="tick"))
    cursor = watch(server).cursor
    assert server.stop() == 0
    return cursor


def assert_restored(server, executor):
    assert server.api.cluster.GetStatus(GetStatusRequest()).HasField("hold")
    earlier = len(executor.calls)
    server.api.cluster.ReleaseDispatch(ReleaseDispatchRequest())
    call = executor.wait_for_calls(earlier + 1, schedule_id="tick")[-1]
    assert call.metadata["authorization"] == "Bearer s3cret"


def test_the_private_database(start_server, executor, follow, tmp_path):
    data = tmp_path / "my data"
    names = {"DATA": str(data), "BACKUP": str(tmp_path / "my backup")}
    server = start_server(data_dir=data)
    fill(server, executor)
    follow("mkdir -m 700", **names)
    cursor = lose(server)
    data.rename(tmp_path / "old")
    restored = start_server(**follow("cp -R", **names))
    assert_restored(restored, executor)

    eventually(lambda: int(watch(restored).cursor.split("-")[1]) >= int(cursor.split("-")[1]))
    with pytest.raises(grpc.RpcError, match="the database was restored"):
        watch(restored, cursor)


def test_a_dump_of_the_private_database_restored_to_ones_own(
    start_server, executor, follow, tmp_path, database_url
):
    data, backup = tmp_path / "data", str(tmp_path / "dump")
    server = start_server(data_dir=data)
    fill(server, executor)
    private_url = f"postgresql://tocsin@/postgres?host={(data / 'socket').readlink()}"
    follow("pg_dump", BACKUP=backup, DATABASE_URL=private_url)
    lose(server)
    flags = follow("pg_restore", BACKUP=backup, NEW_DATABASE_URL=database_url)

    with pytest.raises(ServerExited, match="not the key that it was stored with"):
        start_server(**flags, secret_key=Fernet.generate_key().decode())
    key = (data / "secret.key").read_text()
    assert_restored(start_server(**flags, env={"TOCSIN_SECRET_KEY": key}), executor)
