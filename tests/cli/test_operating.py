import json
import re
import shlex
import signal

from tests.support import block, eventually, fail, succeed
from tests.support.certificates import Authority


def test_a_behavior_gets_its_secret_from_outside_the_command_line(
    tocsin, executor, name, tmp_path, monkeypatch
):
    register = ["behavior", "register", name, "--grpc", executor.address]
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbffrom-file\r\n")
    monkeypatch.setenv("THE_SECRET", "from-variable")
    for source in (["--secret-file", tmp_path / "secret"], ["--secret-env", "THE_SECRET"], []):
        assert "from-" not in tocsin(*register, *source).out
        tocsin("behavior", "invoke", name, "--entity", "db", "--arg", "n:=1", "--wait")
    sent = [call.metadata["authorization"] for call in executor.calls]
    assert sent == ["Bearer from-file", "Bearer from-variable", "Bearer from-variable"]
    assert dict(executor.calls[0].request.arguments) == {"n": 1}
    assert "hunter2" not in tocsin(*register, "--secret-env", "hunter2", code=2).err
    assert executor.address in tocsin("behavior", "list").out
    assert "reachable; 0 failing" in tocsin("behavior", "get", name, "--health").out
    tocsin("behavior", "delete", name)
    tocsin("behavior", "get", name, code=3)


def test_a_result_of_several_lines_is_shown_as_lines(tocsin, executor, name):
    executor.script(name, succeed(exit_status=0, output="one\n\x1b[2Jtwo\n"))
    shown = tocsin("behavior", "invoke", name, "--wait").out
    assert re.search(r'Result +{"exit_status": 0}\n +output:\n +one\n +\\x1b\[2Jtwo\n', shown)


def test_a_run_with_one_attempt_is_not_said_to_have_exhausted_retries(tocsin, executor, name):
    executor.script(name, fail())
    shown = tocsin("behavior", "invoke", name, "--wait", code=1).out
    assert shown.splitlines()[0] == f"{name} (invoked)  failed"


def test_hold_forecast_skip_and_release(tocsin, create, executor, name):
    tocsin("hold", "moving", "the", "database")
    create("--at", "now")
    other = ["--behavior", name, "--at", "now"]
    tocsin("schedule", "create", "unwanted", *other)
    eventually(lambda: len(tocsin("forecast", "--json").json["would_run"]) == 2)
    assert "moving the database" in tocsin("status").out
    assert re.search(rf"Would run\n +{name} +due .* late\n +unwanted", tocsin("forecast").out)
    assert re.search(rf"skipped as outdated.*\n +{name} +due", tocsin("forecast", "in", "30m").out)
    assert "itself waiting" in tocsin("schedule", "backfill", name, "--from", "30m ago").err
    tocsin("schedule", "skip", "unwanted")
    assert not executor.calls
    tocsin("release")
    assert executor.wait_for_calls(1)[0].request.schedule_id == name
    assert "not held" in tocsin("release").out

    suggested = shlex.split(tocsin("why", "unwanted").out.partition("To run it now: tocsin")[2])
    skipped = tocsin("why", "unwanted", "--json").json["execution"]
    assert tocsin(*suggested, "--wait", "--json").json["due_time"] == skipped["due_time"]
    assert "To run it now" not in tocsin("why", "unwanted").out


def test_a_forecast_says_how_to_stop_a_retry(tocsin, create, executor, name):
    executor.script(name, block())
    create("--at", "now")
    (call,) = executor.wait_for_calls(1)
    tocsin("hold")
    call.release(fail())
    eventually(lambda: f"of execution {call.request.execution_id}" in tocsin("forecast").out)
    assert "tocsin execution cancel" in tocsin("forecast").out
    tocsin("execution", "cancel", call.request.execution_id)
    assert "Nothing would run" in tocsin("forecast").out
    tocsin("release")


def test_why_finds_the_run_that_was_meant(tocsin, create, name):
    create("--cron", "17 0 2 * * *", "--zone", "Asia/Tokyo", "--deactivated")
    tocsin("schedule", "trigger", name, "--due-time", "2024-03-01 02:00:17", "--wait")
    for time in (["2024-03-01"], ["2024-03-01", "02:00"], ["2024-03-01 02:00:17"]):
        assert re.search("02:00:17 JST.*SUCCEEDED", tocsin("why", name, *time).out, re.S)
    assert "NO RUN" in tocsin("why", name, "2024-03-01 03:00").out
    tocsin("why", name, "03/01/2024", code=2)


def test_watch_resumes_by_itself_and_from_a_cursor(tocsin, create, server, spawn, name):
    def until_success(process):
        events = [json.loads(process.stdout.readline())]
        while events[-1]["state"] != "EXECUTION_STATE_SUCCEEDED":
            events.append(json.loads(process.stdout.readline()))
        return events

    create("--every", "1h")
    watch = spawn("watch", name, "--json")
    assert "Watching" in watch.stderr.readline()
    tocsin("schedule", "trigger", name, "--wait")
    cursor = until_success(watch)[-1]["cursor"]
    server.restart()
    second = tocsin("schedule", "trigger", name, "--wait", "--json").json
    assert {event["execution_id"] for event in until_success(watch)} == {second["execution_id"]}
    watch.send_signal(signal.SIGINT)
    assert "Reconnected" in watch.stderr.read()
    assert watch.wait() == 130

    replay = spawn("watch", name, "--cursor", cursor, "--state", "succeeded")
    assert re.search(rf"succeeded +{name}", replay.stdout.readline())


def test_tokens_and_grants_over_mutual_tls(tocsin, start_server, monkeypatch, tmp_path):
    authority = Authority(tmp_path)
    cert, key = authority.issue("both")
    tls = {"tls_cert": cert, "tls_key": key, "tls_client_ca": authority.ca}
    server = start_server(admin_token="the-admin-token-1234", **tls)
    monkeypatch.setenv("TOCSIN_SERVER", server.address)
    tocsin("status", "--ca-cert", authority.ca, code=6)
    for name, path in {"CA_CERT": authority.ca, "CLIENT_CERT": cert, "CLIENT_KEY": key}.items():
        monkeypatch.setenv(f"TOCSIN_{name}", str(path))
    assert "TOCSIN_TOKEN" in tocsin("status", code=5).err
    monkeypatch.setenv("TOCSIN_TOKEN", "the-admin-token-1234")
    tocsin("behavior", "register", "backup", "--grpc", "127.0.0.1:1")
    tocsin("schedule", "create", "nightly", "--behavior", "backup", "--at", "2090-01-01")
    as_ann = ["--token", tocsin("token", "create", "ann", "--expires", "90d").out.strip()]

    tocsin("schedule", "get", "nightly", *as_ann, code=3)
    tocsin("grant", "set", "ann", "READ_WRITE", "--schedule", "nightly")
    assert re.search("ann +read-write +schedule nightly", tocsin("grant", "list").out)
    tocsin("schedule", "deactivate", "nightly", *as_ann)
    tocsin("schedule", "delete", "nightly", *as_ann, code=5)
    tocsin("grant", "delete", "ann", "--schedule", "nightly")
    assert tocsin("grant", "list", "--principal", "ann", "--json").json == []

    token_id, *rest = tocsin("token", "list").out.splitlines()[1].split()
    assert rest[-2:] == ["in", "90d"]
    tocsin("token", "revoke", token_id)
    eventually(lambda: tocsin("status", *as_ann, code=5))
