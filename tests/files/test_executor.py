import json
import os
import pwd
from datetime import timedelta
from pathlib import Path

import grpc
import pytest

from tests.files.commands import SECRET, has_ended
from tests.files.processes import running
from tests.support import eventually, free_port
from tests.support.waiting import PATIENCE
from tocsin.command_executor.config import read_config
from tocsin.domain.errors import Invalid
from tocsin.structs import from_struct
from tocsin.v1.executor_pb2 import ExecuteRequest
from tocsin.v1.executor_pb2_grpc import ExecutorServiceStub

ROOT = os.geteuid() == 0
as_root = pytest.mark.skipif(not ROOT, reason="only root can change user")

COMMANDS = {
    "env": {"run": "env", "env": {"GREETING": "héllo"}},
    "echo": {"run": 'printf %s "$TOCSIN_ARG_TEXT"'},
    "cat": {"run": "pwd; cat", "stdin": "one\ntwo\n", "directory": "work"},
    "lost": {"run": "echo ran", "directory": "missing"},
    "fail": {"run": "seq 100000; echo 'no space' >&2; exit 3"},
    "binary": {"run": r"head -c 50000000 /dev/zero; printf '\377end'"},
    "signalled": {"run": "kill -9 $$"},
    "family": {"run": 'sleep 300 & echo $! > "$TOCSIN_ARG_FILE"; wait'},
    "stubborn": {"run": '(trap "" TERM; exec sleep 300) & echo $! > "$TOCSIN_ARG_FILE"; wait'},
    "daemon": {
        "run": 'f=$TOCSIN_ARG_FILE; (until [ -e "$f" ]; do sleep .1; done; echo more; rm "$f") &'
    },
}
if ROOT:
    COMMANDS["nobody"] = {"run": "id -un; id -G; echo $LOGNAME", "user": "nobody"}
    COMMANDS["result"] = {
        "run": """echo > /dev/stderr && echo '{"output": "mine"}' > $TOCSIN_RESULT_FILE""",
        "user": "nobody",
    }
    COMMANDS["closed"] = {"run": "ls", "user": "nobody", "directory": "closed/open"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("executor")
    (folder / "work").mkdir()
    (folder / "closed").mkdir(mode=0o700)
    (folder / "closed/open").mkdir(mode=0o755)
    (folder / "c.json").write_text(json.dumps({"secret": {"env": "KEY"}, "commands": COMMANDS}))
    (folder / "c.json").chmod(0o644)
    return folder


@pytest.fixture(scope="module")
def execute(folder):
    """Returns the future of a call to a real `tocsin executor`."""
    address = f"127.0.0.1:{free_port()}"
    command = ("executor", "--commands", folder / "c.json", "--listen", address, "--attached")
    command += ("--server", f"127.0.0.1:{free_port()}", "--spool", folder / "spool")
    variables = {"KEY": SECRET, "TOCSIN_TOKEN": "an-admin-token", "GRPC_ENABLE_FORK_SUPPORT": "1"}
    with running(*command, **variables) as process:
        process.wait_for("serving")
        with grpc.insecure_channel(address) as channel:

            def execute(name, secret=SECRET, timeout=timedelta(hours=1), **arguments):
                request = ExecuteRequest(
                    execution_id="e1", behavior_id=name, arguments=arguments, timeout=timeout
                )
                metadata = [("authorization", f"Bearer {secret}")]
                return ExecutorServiceStub(channel).Execute.future(request, PATIENCE, metadata)

            yield execute


def output(call):
    assert call.result().HasField("result"), call.result()
    return from_struct(call.result().result)["output"]


def test_a_caller_needs_the_secret_and_gets_only_the_files_commands(execute):
    assert execute("env", secret="guess").code() is grpc.StatusCode.UNAUTHENTICATED
    assert "no behavior 'id'" in execute("id").result().failure.message


def test_arguments_are_data_and_set_no_other_variable(execute):
    text = output(execute("env", PATH="/tmp", days=30, deep={"a": [True]}))
    variables = dict(line.split("=", 1) for line in text.splitlines())
    assert variables["PATH"].startswith("/usr/bin:/bin")
    assert variables["GREETING"] == "héllo"
    assert variables["TOCSIN_EXECUTION_ID"] == "e1"
    assert (variables["TOCSIN_ARG_PATH"], variables["TOCSIN_ARG_DAYS"]) == ("/tmp", "30")
    assert json.loads(variables["TOCSIN_ARGUMENTS"])["deep"] == {"a": [True]}
    assert SECRET not in text
    assert "an-admin-token" not in text
    awkward = "é \"; echo ran; $(echo ran) `echo ran` '\n"
    assert output(execute("echo", text=awkward)) == awkward


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"text": "a\0b"}, "holds NUL"), ({"a-b": 1, "a_b": 2}, "would both be TOCSIN_ARG_A_B")],
)
def test_arguments_that_cannot_be_passed_fail_for_good(execute, arguments, cause):
    failure = execute("echo", **arguments).result().failure
    assert cause in failure.message
    assert failure.permanent


def test_arguments_past_what_the_system_takes_fail_for_good(execute):
    failure = execute("echo", text="x" * 2_000_000).result().failure
    assert "too large" in failure.message
    assert failure.permanent


def test_it_gets_its_input_and_runs_in_its_directory_or_not_at_all(execute, folder):
    assert output(execute("cat")) == f"{folder / 'work'}\none\ntwo\n"
    message = execute("lost").result().failure.message
    assert "missing" in message
    assert not message.endswith("ran")


def test_a_failure_has_the_status_and_the_end_of_the_output(execute):
    message = execute("fail").result().failure.message
    assert message.startswith("exit status 3: …")
    assert message.endswith("100000\nno space")
    assert len(message.encode()) <= 2048
    assert execute("signalled").result().failure.message == "ended by signal 9"


def test_only_the_end_of_a_flood_is_kept(execute):
    text = output(execute("binary"))
    assert text.endswith("\ufffdend")
    assert len(text.encode()) < 9000


@pytest.mark.parametrize("name", ["family", "stubborn"])
def test_a_cancellation_ends_the_whole_group(execute, tmp_path, name):
    file = tmp_path / "pid"
    call = execute(name, file=str(file))
    pid = eventually(lambda: file.exists() and file.read_text().strip())
    assert not has_ended(pid)
    call.cancel()
    eventually(lambda: has_ended(pid))


def test_a_timeout_ends_the_command(execute, tmp_path):
    call = execute("family", timeout=timedelta(seconds=0.3), file=str(tmp_path / "pid"))
    assert "timed out" in call.result().failure.message


def test_a_background_child_neither_holds_up_the_result_nor_loses_its_pipe(execute, tmp_path):
    file = tmp_path / "go on"
    try:
        assert output(execute("daemon", file=str(file))) == ""
    finally:
        file.touch()
    eventually(lambda: not file.exists())


@as_root
def test_a_command_runs_as_its_user_with_none_of_roots_rights(execute):
    gid = pwd.getpwnam("nobody").pw_gid
    for call in [execute("nobody") for _ in range(20)]:
        assert output(call).split() == ["nobody", str(gid), "nobody"]
    assert output(execute("result")) == "mine"
    assert "closed/open" in execute("closed").result().failure.message


SOUND = "secret: {env: KEY}\ncommands:\n  a: {run: date}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("commands: {a: {run: date}}", "c.yaml:1: anyone on this machine could run these"),
        (SOUND, "c.yaml:1: secret: the environment variable KEY is not set"),
        (SOUND.replace("run", "rnu"), "c.yaml:3: commands.a.rnu: there is no such field"),
        (SOUND.replace("date", "date, user: stranger"), "c.yaml:3: commands.a.user: this machine"),
    ],
)
def test_it_does_not_start_on_a_bad_file(tocsin, write, monkeypatch, text, message):
    monkeypatch.delenv("KEY", raising=False)
    ran = tocsin("executor", "--commands", write("c.yaml", text), "--attached", code=2)
    assert ran.err.startswith(f"tocsin: {message}")


def test_a_spool_that_others_can_read_is_refused(tocsin, write):
    Path("spool").mkdir()
    Path("spool").chmod(0o755)
    file = write("c.yaml", "commands: {a: {run: date}}")
    assert "chmod 700" in tocsin("executor", "--commands", file, "--spool", "spool", code=2).err


def test_a_file_that_others_can_edit_is_refused(write):
    write("c.yaml", SOUND).chmod(0o666)
    with pytest.raises(Invalid, match="others can edit"):
        read_config(Path("c.yaml"))


@as_root
def test_root_does_not_run_a_users_file(write):
    os.chown(write("c.yaml", SOUND), pwd.getpwnam("nobody").pw_uid, -1)
    with pytest.raises(Invalid, match="belongs to another user"):
        read_config(Path("c.yaml"))


@pytest.mark.skipif(ROOT, reason="root can become anyone")
def test_a_plain_user_does_not_run_anothers_job_as_itself(write):
    with pytest.raises(Invalid, match="cannot become root"):
        read_config(write("c.yaml", SOUND.replace("date", "date, user: root")))
