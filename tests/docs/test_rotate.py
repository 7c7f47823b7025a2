"""The pages on rotating passwords, locks and bulk changes, run as they are written."""

import io
import os
import re
import shlex
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.api.vocabulary import Tocsin, state
from tests.cli.conftest import shared_server, tocsin
from tests.support import Executor, eventually, fail
from tests.support.manual import block_with, blocks

__all__ = ["shared_server", "tocsin"]

PAGE = "docs/how-to/rotate.md"
ASSETS, ACCOUNTS_EACH = map(int, os.environ.get("ROTATE_SIZE", "4x3").split("x"))


@pytest.fixture
def follow(tocsin, shared_server, monkeypatch, tmp_path):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    monkeypatch.chdir(tmp_path)

    def run(block, typed="y\n", code=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        return [tocsin(*shlex.split(line)[1:], code=code) for line in block.splitlines()][-1]

    return run


def test_rotating(follow, tocsin, tmp_path):
    (page,) = blocks(PAGE, "yaml")
    one_account = "".join(page.splitlines(keepends=True)[-2:])
    fleet = "".join(
        one_account.replace("db1", f"host{asset}").replace("app", f"user{account}")
        for asset in range(ASSETS)
        for account in range(ACCOUNTS_EACH)
    )
    broken = ["change-host1-user2", "check-host0-user1"]

    def failing():
        return [s["schedule_id"] for s in tocsin("schedule", "list", "--failing", "--json").json]

    with Executor() as executor:
        for name in broken:
            executor.script(name, fail("the asset refused the login"))
        due_now = re.sub("cron: .*", f'at: "{datetime.now(UTC).isoformat()}"', page)
        due_now = due_now.replace("127.0.0.1:7500", executor.address)
        (tmp_path / "rotation.yaml").write_text(due_now + fleet)
        follow(block_with(PAGE, "apply"))
        tasks = 2 * ASSETS * ACCOUNTS_EACH + 4
        executor.wait_for_calls(tasks)
        eventually(lambda: not tocsin("execution", "list", "--state=running", "--json").json)
        assert failing() == broken

        listed = follow(block_with(PAGE, "--no-success-since")).out.splitlines()[1:]
        assert [line.split()[0] for line in listed] == ["check-host0-user1"]
        retried = follow(block_with(PAGE, "--failing"))
        assert all(name in retried.err for name in broken)
        assert retried.out == "Triggered 2 schedules; 2 succeeded.\n"
        assert (failing(), len(executor.calls)) == ([], tasks + 2)

        by_asset = sorted(executor.calls, key=lambda call: (asset_of(call), call.time))
        for first, second in pairwise(by_asset):
            assert asset_of(first) != asset_of(second) or first.ended <= second.time

        (tmp_path / "rotation.yaml").write_text(due_now)
        assert f"{tasks - 4:,} deleted" in follow(block_with(PAGE, "apply")).out


def asset_of(call):
    return call.request.entity_id.partition("-")[0]


def test_the_commands_for_locks(follow, tocsin):
    for name in ("vacuum", "reboot"):
        tocsin("behavior", "register", name, "--worker")
    follow(*blocks("docs/concepts/locks.md", "sh"))
    assert tocsin("schedule", "get", "vacuum-db1", "--json").json["lock"] == "db1"


def test_a_bulk_change_asks_and_touches_no_more_than_it_showed(follow, tocsin, shared_server):
    api = Tocsin(shared_server, None, "team")
    api.call("RegisterBehavior", behavior={"behavior_id": "team", "worker": {}})
    for name in ("a", "b"):
        api.create(schedule_id=name, labels={"team": "db"})

    class SlowToAgree(io.StringIO):
        def readline(self):
            api.create(schedule_id="c", labels={"team": "db"})
            api.update(schedule_id="b", display_name="edited")
            return "yes\n"

    dry_run, deactivate, reactivate = blocks("docs/how-to/bulk-changes.md", "sh")[0].splitlines()
    assert follow(dry_run).out == "a\nb\nWould deactivate 2 schedules.\n"
    for typed in ("", "n\n"):
        assert "nothing was changed" in follow(deactivate, typed, code=2).err
    assert "b is refused: etag is stale" in follow(deactivate, SlowToAgree(), code=1).err
    assert [state(api.get(name)) for name in "abc"] == ["DEACTIVATED", "ACTIVE", "ACTIVE"]
    assert follow(reactivate, "").out == "Reactivated 1 schedule; 2 already so.\n"
    assert "give a schedule's id" in tocsin("schedule", "delete", "--yes", code=2).err
    assert "not both" in tocsin("schedule", "delete", "a", "--failing", code=2).err
    assert follow("tocsin schedule delete --label team=db -y").out == "Deleted 3 schedules.\n"
