"""`tocsin executor` with no secret in its file, which only connects out."""

import shlex
import socket

import pytest

from tests.files.commands import ADMIN, Machine
from tests.files.processes import running
from tests.support import eventually
from tests.support.manual import blocks
from tocsin.structs import from_struct
from tocsin.v1.execution_pb2 import EXECUTION_STATE_SUCCEEDED, GetExecutionRequest

RESULT = ' > "$TOCSIN_RESULT_FILE"'
COMMANDS = {
    "live": "echo first; wait_for seen; echo second",
    "object": """echo '{"purged": 12}'""" + RESULT,
    "list": "echo '[1]'" + RESULT,
    "prose": "echo done" + RESULT,
    "huge": "head -c 300000 /dev/zero" + RESULT,
    "linked": """echo '{"a": 1}' > other; ln -sf "$PWD/other" "$TOCSIN_RESULT_FILE\"""",
    "flood": r"printf 'a\0b\033[2Jc\377\n'; head -c 200000000 /dev/zero; echo end; wait_for full",
}


@pytest.fixture(scope="module")
def agent(tmp_path_factory, shared_server):
    with Machine(tmp_path_factory.mktemp("agent"), shared_server, socket.gethostname()) as machine:
        machine.write(**COMMANDS, unregistered="true")
        for name in COMMANDS:
            machine.register(name)
        machine.process = machine.start()
        yield machine


def result(agent, name):
    execution = agent.outcome(agent.invoke(name))
    assert execution.state == EXECUTION_STATE_SUCCEEDED, execution
    return from_struct(execution.result)


def test_it_takes_only_the_runs_of_its_host_and_streams_their_output(agent):
    others, own = agent.invoke("live", entity="another-host"), agent.invoke("live")
    eventually(lambda: agent.log(own) == "first\n")
    agent.signal("seen")
    assert agent.outcome(own).state == EXECUTION_STATE_SUCCEEDED
    assert agent.log(own) == "first\nsecond\n"
    request = GetExecutionRequest(execution_id=others)
    assert not agent.server.api.executions.GetExecution(request).execution.attempts


def test_a_command_can_return_a_json_object_and_nothing_else(agent):
    assert result(agent, "object") == {"purged": 12}
    assert result(agent, "list")["note"].endswith("it is not a JSON object")
    assert "line 1 column 1" in result(agent, "prose")["note"]
    assert result(agent, "huge")["note"].endswith("it is over 256 KiB")
    assert result(agent, "linked") == {"exit_status": 0, "output": ""}


def test_a_flood_that_is_not_text_takes_bounded_room_and_reads_as_text(agent, tocsin):
    flood = agent.invoke("flood")
    log = eventually(lambda: (log := agent.log(flood)).endswith("end\n") and log)
    assert sum(file.stat().st_size for it in agent.spooled() for file in it.iterdir()) < 4 * 2**20
    agent.signal("full")
    assert agent.outcome(flood).state == EXECUTION_STATE_SUCCEEDED
    assert "left out" in log
    assert len(log) < 1.01 * 2**20
    shown = tocsin("execution", "logs", flood, "--server", agent.server.address).out
    assert shown.startswith("a\ufffdbc?\n")
    assert not {"\0", "\033"} & set(shown)


def test_an_edit_takes_effect_and_a_broken_one_keeps_the_old_commands(agent):
    agent.register("added")
    agent.write(**COMMANDS, added="echo one")
    assert result(agent, "added")["output"] == "one\n"
    agent.file.write_text('{"commands": {"added": {"rnu": "echo two"}}}')
    agent.process.wait_for("commands.json:1: commands.added.rnu: there is no such field")
    assert result(agent, "added")["output"] == "one\n"
    agent.write(**COMMANDS, added="echo three")
    eventually(lambda: result(agent, "added")["output"] == "three\n")


def test_the_page_on_commands(tocsin, write, start_server, tmp_path, monkeypatch):
    variables = {"TOCSIN_SERVER": start_server(admin_token=ADMIN).address, "TOCSIN_TOKEN": ADMIN}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    example = blocks("docs/how-to/commands.md", "yaml")[0]
    write("commands.yaml", example.replace("/srv/app", str(tmp_path)))
    write("purge.sh", '#!/bin/sh\necho "purged $2 days in $APP_ENV"').chmod(0o755)
    first, fleet = blocks("docs/how-to/commands.md", "sh")
    lines = (first + fleet).replace("$(hostname)", socket.gethostname()).splitlines()
    register, executor, invoke, *others = (shlex.split(line.rstrip("&"))[1:] for line in lines)
    assert "Worker " not in tocsin(*register).out
    with running(*executor, **variables, XDG_STATE_HOME=str(tmp_path)):
        ran = tocsin(*invoke)
    assert "purged 30 days in production" in ran.out + ran.err
    for arguments in others:
        tocsin(*arguments)
