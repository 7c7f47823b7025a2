import os
import pty
import re
from contextlib import suppress

import pytest

from tests.support import block, eventually, fail, succeed
from tocsin.v1.schedule_pb2 import ApplySchedulesRequest

HOSTILE = "\x1b]0;owned\x07\x1b[2J[bold red]x[/]\u202e\x9b\r"
DEFINITION = [
    *("--cron", "0 0 2 1 1 *", "--zone", "Europe/Paris", "--entity", "db", "--name", "none"),
    *("--arg", "keep:=7", "--arg", "code=007", "--label", "team=ops", "--label", "tier=1"),
    *("--exclude", "2090-12-24..2090-12-26", "--jitter", "1m", "--end", "2099-06-30"),
    *("--backoff", "exponential", "--retry-delay", "5s", "--max-retries", "0", "--deactivated"),
]


@pytest.fixture
def get(tocsin, name):
    return lambda: tocsin("schedule", "get", name, "--json").json


def test_every_wrong_flag_is_listed(create):
    ran = create("--cron", "0 25 * * *", "--max-retries", "1001", code=2)
    *problems, summary = ran.err.splitlines()
    assert [line.split()[0] for line in problems] == ["cron:", "retry_policy.max_retries"]
    assert summary == "tocsin: 2 problems, listed above"


def test_create_echoes_the_meaning_and_three_times(create):
    shown = create("--cron", "0 0 1 * * *", "--zone", "Asia/Tokyo").out
    assert re.search(r"When .*01:00.*Asia/Tokyo", shown)
    assert shown.count("01:00:00 JST (in ") == 3


def test_flags_reach_the_server_as_typed(create):
    schedule = create(*DEFINITION, "--json").json
    assert schedule["arguments"] == {"keep": 7, "code": "007"}
    assert type(schedule["arguments"]["keep"]) is type(schedule["run_count"]) is int
    assert schedule["display_name"] == "none"
    assert schedule["end_time"] == "2099-06-30T21:59:59Z"
    assert schedule["effective_retry_policy"]["max_retries"] == 0
    assert schedule["state"] == "SCHEDULE_STATE_DEACTIVATED"


def test_an_update_changes_only_what_was_given(tocsin, create, get, name):
    before = create(*DEFINITION, "--json").json
    flags = ["--every", "1h", "--arg", "keep:=9", "--label", "tier=2", "--max-retries", 5]
    tocsin("schedule", "update", name, *flags)
    after = get()
    assert (after["every"], after["arguments"]) == ("3600s", {"keep": 9, "code": "007"})
    assert after["labels"] == {"team": "ops", "tier": "2"}
    assert after["retry_policy"] == before["retry_policy"] | {"max_retries": 5}
    changed = {key for key in before | after if before.get(key) != after.get(key)}
    derived = {"etag", "revision", "update_time", "description", "effective_retry_policy"}
    assert changed - derived == {"cron", "every", "arguments", "labels", "retry_policy"}
    assert "No change" in tocsin("schedule", "update", name, *flags).out
    tocsin("schedule", "update", name, "--name", "x", "--etag", before["etag"], code=4)


def test_an_update_can_clear(tocsin, create, get, name):
    create(*DEFINITION)
    cleared = ["--clear", "end", "--clear", "retries", "--clear", "arguments"]
    tocsin("schedule", "update", name, *cleared, "--remove-label", "tier", "--arg", "a=b")
    after = get()
    assert after.keys().isdisjoint(["end_time", "retry_policy"])
    assert (after["labels"], after["arguments"]) == ({"team": "ops"}, {"a": "b"})


def test_one_retry_flag_keeps_the_rest_of_an_inherited_policy(tocsin, create, executor, get, name):
    tocsin("behavior", "register", name, "--grpc", executor.address, "--backoff", "quadratic")
    inherited = create("--every", "1h", "--json").json["effective_retry_policy"]
    tocsin("schedule", "update", name, "--max-retries", 2)
    assert get()["effective_retry_policy"] == inherited | {"max_retries": 2}


@pytest.mark.parametrize(
    "flags", [("--retry-delay", "5m"), ("--backoff", "exponential"), ("--max-retries", 1)]
)
def test_a_retry_flag_over_the_default_policy_means_what_it_does_in_a_create(
    tocsin, create, get, name, flags
):
    created = create("--every", "1h", *flags, "--json").json["effective_retry_policy"]
    tocsin("schedule", "update", name, "--clear", "retries")
    tocsin("schedule", "update", name, *flags)
    assert get()["effective_retry_policy"] == created
    tocsin("schedule", "delete", name)


def test_times_are_read_in_the_schedules_zone(tocsin, create, get, name):
    create("--at", "2090-01-01 09:00", "--zone", "Asia/Tokyo")
    assert get()["at"] == "2090-01-01T00:00:00Z"
    tocsin("schedule", "update", name, "--at", "2090-01-01 10:00")
    assert get()["at"] == "2090-01-01T01:00:00Z"


def test_arguments_from_a_file_saved_on_windows(create, tmp_path):
    (tmp_path / "a.json").write_text('{"city":\r\n"Zürich"}', encoding="utf-16")
    schedule = create("--every", "1h", "--arguments", f"@{tmp_path}/a.json", "--json").json
    assert schedule["arguments"] == {"city": "Zürich"}


def test_refusals_have_their_exit_codes_and_store_nothing(tocsin, create, name):
    create("--every", "1h", "--dry-run")
    create("--every", "1h", "--arg", "n:=9007199254740993", code=2)
    create("--every", "1h", "--jitter", "0s", "--max-delay", "0s", code=2)
    create("--cron", "61 * * * *", code=2)
    tocsin("schedule", "get", name, code=3)
    create("--every", "1h")
    create("--every", "1h", code=4)
    assert name in tocsin("schedule", "get", name[:-1], code=3).err
    tocsin("schedule", "update", name, code=2)
    tocsin("behavior", "delete", name, code=4)


def test_a_schedules_life(tocsin, create, get, name):
    times = create("--every", "1h", "--json").json["upcoming_times"]
    tocsin("schedule", "skip", name)
    assert get()["next_execution_time"] == times[1]
    tocsin("schedule", "deactivate", name)
    assert "never: it was deactivated" in tocsin("schedule", "get", name).out
    tocsin("schedule", "skip", name, code=4)
    tocsin("schedule", "reactivate", name)
    assert get()["state"] == "SCHEDULE_STATE_ACTIVE"
    tocsin("schedule", "delete", name)
    tocsin("schedule", "get", name, code=3)
    assert "cancelled" in tocsin("execution", "list", name).out
    tocsin("execution", "list", f"{name}x", code=3)


def test_waiting_gives_the_outcome_as_the_exit_code(tocsin, create, executor, name):
    create("--every", "1h")
    executor.script(name, succeed(rows=3), fail("disk full"), block())
    assert '{"rows": 3}' in tocsin("schedule", "trigger", name, "--wait").out
    assert "disk full" in tocsin("schedule", "trigger", name, "--wait", code=1).out
    execution_id = tocsin("schedule", "trigger", name).out.split()[-1]
    call = executor.wait_for_calls(3)[2]
    assert "still running" in tocsin("execution", "get", execution_id).out
    tocsin("execution", "cancel", execution_id)
    assert "cancelled" in tocsin("execution", "wait", execution_id, code=1).out
    eventually(lambda: call.cancelled)
    listed = tocsin("execution", "list", name, "--state", "failed", "--since", "1h ago", "--json")
    assert [run["attempts"][0]["error"] for run in listed.json] == ["disk full"]


def test_failing_includes_those_that_deactivated_themselves(tocsin, create, executor, get, name):
    executor.script(name, then=fail("disk full\nsecond line"))
    create("--at", "now", "--max-retries", 0, "--after-retries", "deactivate")
    tocsin("schedule", "create", f"{name}-healthy", "--behavior", name, "--every", "1h")
    eventually(lambda: get()["state"] == "SCHEDULE_STATE_DEACTIVATED")
    _, row = tocsin("schedule", "list", "--failing", "--behavior", name).out.splitlines()
    assert re.fullmatch(rf"{name} +deactivated +failed .* never .* disk full second line", row)
    assert "disk full" in tocsin("status").out
    explained = tocsin("why", name).out
    assert "FAILED" in explained
    assert f"tocsin schedule reactivate {name}" in explained


def test_a_list_goes_through_every_page(tocsin, server, executor, name):
    ids = [f"{name}-{number:04}" for number in range(1001)]
    for batch in (ids[:1000], ids[1000:]):
        schedules = [{"schedule_id": id, "behavior_id": name, "cron": "@yearly"} for id in batch]
        server.api.schedules.ApplySchedules(ApplySchedulesRequest(schedules=schedules))
    rows = tocsin("schedule", "list", "--behavior", name).out.splitlines()[1:]
    assert [row.split()[0] for row in rows] == ids
    assert len(tocsin("schedule", "list", "--behavior", name, "--limit", 3, "--json").json) == 3


def test_a_narrow_terminal_cuts_no_id(tocsin, create, spawn, name):
    long_id = "urn:vcloud:entity:" + "0123456789" * 6
    create("--cron", "0 0 9 * * MON-FRI", "--zone", "America/Argentina/Buenos_Aires")
    tocsin("schedule", "create", long_id, "--behavior", name, "--every", "1h")
    screen, terminal = pty.openpty()
    size = {"COLUMNS": "80", "TERM": "xterm"}
    spawn("schedule", "list", "--behavior", name, stdout=terminal, env=size)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    text, colours = re.subn(r"\x1b\[[0-9;]*m", "", shown.decode())
    assert colours
    assert {long_id, name, "America/Argentina/Buenos_Aires"} <= set(text.split())
    assert max(map(len, text.splitlines())) <= 80


def test_users_text_stays_text(tocsin, create, executor, get, name):
    executor.script(name, then=fail(HOSTILE, permanent=True))
    create(
        "--at", "now", "--after-retries", "deactivate", "--max-retries", 0, "--arg", f"a={HOSTILE}"
    )
    eventually(lambda: get()["last_error"])
    for command in (["schedule", "get", name], ["schedule", "list"], ["why", name], ["status"]):
        shown = tocsin(*command).out
        assert r"\x1b[2J[bold red]x[/]\u202e" in shown
        assert shown.replace("\n", "").isprintable()
    assert tocsin("schedule", "get", name, "--json").out.replace("\n", "").isprintable()
    assert get()["arguments"] == {"a": HOSTILE}
