"""Commands leave no stray process, keep their output, and outlive their executor."""

import os
import signal
import stat
import time
from datetime import timedelta

import pytest

from tests.files.commands import Machine, has_ended
from tests.files.samples import SECRET_KEY
from tests.support import eventually, free_port, sql
from tocsin.structs import from_struct
from tocsin.v1.execution_pb2 import (
    EXECUTION_STATE_CANCELLED,
    EXECUTION_STATE_SUCCEEDED,
    CancelExecutionRequest,
)

# One makes a group, one a session, and one a session with no parent left.
STRAYS = """
echo so far
timeout 100 sh -c 'echo $$ >> pids; exec sleep 100' &
setsid sh -c 'echo $$ >> pids; exec sleep 100' &
(setsid sh -c 'echo $$ >> pids; exec sleep 100' &)
wait
"""


@pytest.fixture
def machine(tmp_path, shared_server):
    with Machine(tmp_path, shared_server) as machine:
        yield machine


def test_a_timeout_and_a_cancellation_end_every_process_and_keep_the_output(machine):
    machine.write(late=STRAYS, unwanted=STRAYS)
    machine.register("late", timeout=timedelta(seconds=4))
    machine.register("unwanted")
    machine.start()
    late, unwanted = machine.invoke("late"), machine.invoke("unwanted")
    eventually(lambda: len(machine.read("pids")) == 6)
    machine.server.api.executions.CancelExecution(CancelExecutionRequest(execution_id=unwanted))
    eventually(lambda: all(map(has_ended, machine.read("pids"))))
    assert machine.outcome(unwanted).state == EXECUTION_STATE_CANCELLED
    assert "timeout" in machine.outcome(late).detail
    eventually(lambda: machine.log(late) == machine.log(unwanted) == "so far\n")
    eventually(lambda: not machine.spooled())


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_commands_go_on_without_an_executor_and_the_next_reports_them(machine, how):
    begin = "echo $$ >> pids; echo before; wait_for away; echo unwatched; "
    machine.write(
        short=begin + "echo $PPID > supervisor",
        long=begin + "wait_for back; echo after",
        orphaned="echo $PPID $$ > orphaned; wait_for away",
    )
    for name in ("short", "long", "orphaned"):
        machine.register(name, idempotent=True)
    first = machine.start()
    short, long, orphaned = map(machine.invoke, ("short", "long", "orphaned"))
    eventually(lambda: len(machine.read("pids")) == 2 and machine.read("orphaned"))
    first.send_signal(how)
    first.wait()
    awaited = "SELECT FROM open_executions WHERE lease_end > now() + '2 minutes'"
    assert len(sql(machine.server.database_url, awaited)) == (3 if how == signal.SIGTERM else 0)
    if (supervisor := int(machine.read("orphaned")[0])) != first.pid:
        os.kill(supervisor, signal.SIGKILL)  # As the machine's restart would.
    machine.signal("away")
    eventually(lambda: has_ended(*machine.read("supervisor")))
    assert {stat.S_IMODE(path.stat().st_mode) for path in machine.spooled()} == {0o700}

    # The next two share the spool, and their file has none of those commands.
    came_back = time.time()
    machine.write(other="true")
    executors = [machine.start("--listen", f"127.0.0.1:{free_port()}") for _ in range(2)]
    (attempt,) = machine.outcome(short).attempts
    assert (attempt.error, machine.log(short)) == ("", "before\nunwatched\n")
    assert attempt.end_time.ToNanoseconds() / 1e9 < came_back
    assert "the command's end was not recorded" in machine.outcome(orphaned).detail
    machine.signal("back")
    execution = machine.outcome(long)
    assert (execution.state, len(execution.attempts)) == (EXECUTION_STATE_SUCCEEDED, 1)
    assert from_struct(execution.result)["output"] == "before\nunwatched\nafter\n"
    assert machine.log(long) == "before\nunwatched\nafter\n"
    assert len(machine.read("pids")) == 2
    assert sum(executor.output().count("taking over") for executor in executors) == 3
    eventually(lambda: not machine.spooled())


def test_while_no_executor_comes_the_timeout_holds_and_the_lease_lapses(tmp_path, start_server):
    with Machine(tmp_path, start_server(lease="3s", secret_key=SECRET_KEY)) as machine:
        machine.write(late=STRAYS, lapsing="echo $$ > lapsing; echo begun; wait_for never")
        machine.register("late", timeout=timedelta(seconds=4))
        machine.register("lapsing")
        first = machine.start()
        late, lapsing = machine.invoke("late"), machine.invoke("lapsing")
        eventually(lambda: len(machine.read("pids")) == 3 and machine.read("lapsing"))
        first.kill()
        eventually(lambda: all(map(has_ended, machine.read("pids"))))
        assert "lease lapsed" in machine.outcome(lapsing).detail
        assert not has_ended(*machine.read("lapsing"))
        machine.start()
        eventually(lambda: has_ended(*machine.read("lapsing")))
        eventually(lambda: (machine.log(late), machine.log(lapsing)) == ("so far\n", "begun\n"))
        eventually(lambda: not machine.spooled())
