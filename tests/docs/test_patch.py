"""The pages on patching and on calendars, run as they are written."""

import os
import re
import shlex
from datetime import timedelta

import pytest

from tests.api.vocabulary import DAY, SECOND, Tocsin, around_today, now, state
from tests.cli.conftest import shared_server, tocsin
from tests.support import Executor, block, eventually, fail
from tests.support.manual import block_with, blocks

__all__ = ["shared_server", "tocsin"]

PAGE = "docs/how-to/patch.md"
MACHINES = int(os.environ.get("PATCH_SIZE", "24"))


@pytest.fixture
def follow(tocsin, shared_server, monkeypatch, tmp_path):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    monkeypatch.chdir(tmp_path)

    def run(commands):
        lines = commands.replace("\\\n", "").splitlines()
        return "".join(tocsin(*shlex.split(line)[1:]).out for line in lines)

    return run


class Rollout:
    """The page's file, with more machines and with windows that open when the test wants."""

    def __init__(self, api, follow, path):
        self.api, self.follow, self.path = api, follow, path
        (page,) = blocks(PAGE, "yaml")
        line = page.splitlines(keepends=True)[-1]
        page += "".join(line.replace("web2", f"web{n}") for n in range(3, MACHINES + 1))
        page = page.replace("    selector:", "    group_for: 100ms\n    selector:")
        self.text = page.replace("127.0.0.1:7500", api.executor.address)
        self.due = None

    def apply(self, pattern="^", replacement=""):
        self.text = re.sub(pattern, replacement, self.text, count=1)
        self.path.write_text(self.text)
        return self.follow(block_with(PAGE, "apply"))

    def open_window(self):
        # A start that has passed by the time it arrives sets only the phase.
        lead = SECOND + MACHINES * timedelta(milliseconds=5)
        while True:
            self.due, lead = now() + lead, lead * 4
            timing = f'every: 7d\n  start_time: "{self.due.isoformat()}"'
            self.apply("cron: .*|every: .*\n.*", timing)
            if self.runs():
                return

    def runs(self):
        """Those of the latest window, whether or not it has opened."""
        return self.api.history(start_time=self.due, end_time=self.due + SECOND / 1000)

    def with_state(self, wanted, count=None):
        def machines():
            runs = self.runs()
            found = {run.entity_id for run in runs if state(run) == wanted}
            assert count in (None, len(found)), [state(run) for run in runs]
            return [found]

        return eventually(machines)[0]

    def told(self, condition):
        def calls():
            sent = self.api.executor.find_calls(behavior_id="page-on-call")
            return [call for call in sent if call.request.arguments["condition"] == condition]

        return eventually(calls)


def test_patching(follow, tocsin, shared_server, tmp_path):
    with Executor() as executor:
        api = Tocsin(shared_server, executor, "patch")
        rollout = Rollout(api, follow, tmp_path / "patching.yaml")
        assert rollout.apply().count("  Sat ") == 10
        tocsin("diff", "patching.yaml")
        exported = tocsin("export", "--label", "job=patching", "--json").json
        assert exported["calendars"] == [{"calendar_id": "days-off", "holidays": "DE-BY"}]

        rollout.apply("holidays: .*", f"dates: {around_today()}")
        rollout.open_window()
        rollout.with_state("SKIPPED/EXCLUDED", MACHINES)

        freeze = block_with(PAGE, "--strict").replace("2030-12-16", "now")
        follow(freeze.replace("2031-01-06", str((now() + 9 * DAY).date())))
        rollout.apply("dates: .*", "weekends: false")
        rollout.open_window()
        api.passes(rollout.due)
        rollout.apply("3h", "100ms")
        rollout.with_state("SKIPPED/WINDOW_CLOSED", MACHINES)
        rollout.told("MISSED")
        assert "year-end" in follow(block_with(PAGE, "window-closed"))
        assert not api.calls()
        tocsin("release", "year-end")

        api.answer(*[fail("it did not boot")] * 5, then=block())
        rollout.apply("start_within: 100ms", "start_within: 3h")
        rollout.open_window()
        rollout.told("HELD")
        rollout.apply("3h", "100ms")
        running = rollout.with_state("RUNNING")
        assert 5 <= len(running) <= 10
        missed = rollout.with_state("SKIPPED/WINDOW_CLOSED", MACHINES - 5 - len(running))
        for call in api.calls(5 + len(running))[5:]:
            call.release()
        assert rollout.with_state("SUCCEEDED", len(running)) == running
        assert follow(block_with(PAGE, "release")).count("it did not boot") == 5

        earlier = len(api.calls())
        rollout.apply("start_within: 100ms", "start_within: 3h")
        rollout.open_window()
        first_ten = rollout.with_state("RUNNING", 10)
        assert first_ten <= missed or missed <= first_ten
        api.answer()
        for call in api.calls(earlier + 10)[earlier:]:
            call.release()
        rollout.with_state("SUCCEEDED", MACHINES)


def test_the_commands_for_calendars(follow, tocsin):
    tocsin("behavior", "register", "pay", "--worker")
    shown = follow(*blocks("docs/concepts/calendars.md", "sh"))
    assert re.search("days-off +DE-BY +yes +1 range", shown)
    command, output = blocks("docs/concepts/calendars.md", "console")[0].split("\n", 1)
    assert follow(command.removeprefix("$ ")) == output
    backfill = ["schedule", "backfill", "payroll", "--from=2024-04-15", "--to=2024-06-01"]
    moved = ["2024-05-01T07:00:00Z", "2024-06-01T07:00:00Z"]
    assert tocsin(*backfill, "--dry-run", "--json").json["not_run"] == moved
    tocsin("schedule", "update", "payroll", "--on-excluded", "skip")
    assert tocsin(*backfill, "--dry-run", "--json").json["not_run"] == []
    assert "Next holidays" in tocsin("calendar", "get", "days-off").out
    assert "in use" in tocsin("calendar", "delete", "days-off", code=4).err
