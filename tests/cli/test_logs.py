"""`execution logs`, and the log that `--wait` shows."""

import json

from tests.support import accept
from tocsin.v1.execution_pb2 import CompleteExecutionRequest, HeartbeatExecutionRequest
from tocsin.wording.logs import PlainLog

HOSTILE = "\x1b[31mred\x1b[0m\r\n10%\r20%\t\x1b]0;title\x07\x9b\u202e"
HARMLESS = "red\n10%\n20%\t\\x1b]0;title\\x07\\x9b\\u202e\n"


def test_escapes_are_harmless_wherever_the_pieces_are_cut():
    for cut in range(len(HOSTILE)):
        plain = PlainLog()
        assert plain.add(HOSTILE[:cut]) + plain.add(HOSTILE[cut:]) + plain.finish() == HARMLESS


def test_waiting_shows_each_attempt_as_it_goes(tocsin, spawn, create, server, executor, name):
    executor.script(name, accept(), accept())
    create("--at", "in 1s", "--max-retries", "1", "--retry-delay", "100ms")
    first = executor.wait_for_calls(1)[0].request
    execution_id, calls = first.execution_id, server.api.executions
    assert tocsin("execution", "logs", execution_id).err == "It has logged nothing.\n"
    waiting = spawn("execution", "wait", execution_id)
    progress = {"fraction": 0.29, "message": "copying"}
    calls.HeartbeatExecution(
        HeartbeatExecutionRequest(attempt_token=first.attempt_token, log="1\n", progress=progress)
    )
    assert waiting.stdout.readline() == "1\n"
    assert "29%, copying" in tocsin("execution", "get", execution_id).out
    calls.CompleteExecution(CompleteExecutionRequest(attempt_token=first.attempt_token, failure={}))
    token = executor.wait_for_calls(2)[1].request.attempt_token
    calls.CompleteExecution(CompleteExecutionRequest(attempt_token=token, log=HOSTILE))
    out, err = waiting.communicate()
    assert out.startswith(f"{HARMLESS}{name}  succeeded\n")
    assert (err, waiting.returncode) == ("Attempt 2:\n", 0)

    assert tocsin("execution", "logs", execution_id, "-f").out == HARMLESS
    assert tocsin("execution", "logs", execution_id, "--attempt", 1).out == "1\n"
    assert json.loads(tocsin("execution", "logs", execution_id, "--json").out)["text"] == HOSTILE
    assert tocsin("execution", "wait", execution_id, "--json").json["execution_id"] == execution_id
    tocsin("execution", "logs", execution_id, "--attempt", 3, code=3)
