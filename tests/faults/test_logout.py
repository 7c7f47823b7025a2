"""A server that was started at a terminal, and its user's logout."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from tests.faults.driving import create
from tests.support import block, eventually, sql
from tocsin.store.embedded import embedded_postgres
from tocsin.store.embedded.cluster import Cluster

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_it_drains_when_its_terminal_closes(start_server, executor, tmp_path):
    window, terminal = os.openpty()
    attach = f'exec setsid --ctty "$@" <{os.ttyname(terminal)} >{os.ttyname(terminal)} 2>&1'
    server = start_server(wait=False, data_dir=tmp_path, launcher=["sh", "-c", attach, "sh"])
    with os.fdopen(window, "rb") as screen, os.fdopen(terminal, "rb"):
        next(line for line in screen if b"serving" in line)
        server.address = server.flags["listen"]
        server.api = server.connect()
        executor.script("job", block())
        create(server, "job", executor)
        (call,) = executor.wait_for_calls()

    def stopping():
        return server.api.health.Check(HealthCheckRequest()).status != HealthCheckResponse.SERVING

    eventually(stopping)
    # The shell passes the hang-up on as well, and that is no request to hurry.
    server.process.send_signal(signal.SIGHUP)
    server.api.health.Check(HealthCheckRequest())
    call.release()
    assert server.wait() == 0
    with embedded_postgres(tmp_path, None) as url:
        assert sql(url, "SELECT state::text FROM ended_executions")[0][0] == "SUCCEEDED"


def test_under_nohup_it_goes_on_ignoring_the_signal(start_server):
    server = start_server(launcher=["nohup"])
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"SigIgn:\s+(\w+)", status)[1], 16) & 1 << (signal.SIGHUP - 1)


def test_the_private_database_outlasts_the_removal_of_its_users_ipc(tmp_path):
    """Does to this one PostgreSQL what systemd-logind's `RemoveIPC` does to all of a user's."""
    cluster = Cluster(tmp_path / "postgres")
    with embedded_postgres(tmp_path, None) as url:
        maps = sql(url, "SELECT pg_read_file('/proc/self/maps')")[0][0]
        for name in set(re.findall(r"/dev/shm/PostgreSQL\.\d+", maps)):
            Path(name).unlink()
        _, segment = cluster.pid_file.read_text().splitlines()[6].split()
        subprocess.run(["ipcrm", "--shmem-id", segment], check=True)
        started = cluster.postmaster()

        sql(url, "CREATE TABLE after_logout AS SELECT 1")
        assert sql(url, "SELECT * FROM pg_stat_user_tables")
        assert cluster.postmaster() == started
