"""The page on pausing a team, run as it is written but for a shorter interval."""

import shlex

from tests.cli.conftest import shared_server, tocsin
from tests.support import Executor, eventually, fail
from tests.support.manual import block_with, blocks
from tocsin.cli.exits import Exit

__all__ = ["shared_server", "tocsin"]

PAGE = "docs/how-to/pause.md"


def test_the_page(tocsin, shared_server, monkeypatch, tmp_path):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    monkeypatch.chdir(tmp_path)

    def follow(words):
        lines = block_with(PAGE, words).splitlines()
        return "".join(tocsin(*shlex.split(line)[1:]).out for line in lines)

    def calls(name):
        return len(executor.find_calls(schedule_id=name))

    def failure():
        shown = tocsin("schedule", "get", "backup-files", "--json").json
        return shown["state"], shown["retry_counter"], shown["last_error"]

    def waiting():
        return {run["schedule_id"] for run in tocsin("forecast", "--json").json["would_wait"]}

    with Executor() as executor:
        (text,) = blocks(PAGE, "yaml")
        text = text.replace("127.0.0.1:7500", executor.address).replace("10m", "1s")
        (tmp_path / "jobs.yaml").write_text(text)
        executor.script("backup-files", then=fail("disk full", permanent=True))
        follow("apply")
        eventually(lambda: "disk full" in follow("--failing"))

        assert "labelled team=storage" in follow("--until monday")
        eventually(lambda: waiting() == {"backup-files"})
        before, tried = failure(), calls("backup-files")

        assert {"incident-7", "storage-away"} <= set(follow("--strict").split())
        assert "strict hold" in tocsin("schedule", "trigger", "backup-site", code=Exit.CONFLICT).err
        eventually(lambda: waiting() == {"backup-files", "backup-site"})
        frozen = calls("backup-site")
        assert "1 run would start" in follow("--without")
        executor.wait_for_calls(frozen + 1, schedule_id="backup-site")
        eventually(lambda: "held by storage-away until" in follow("why"))
        assert (failure(), calls("backup-files")) == (before, tried)

        follow("release storage-away")
        executor.wait_for_calls(tried + 1, schedule_id="backup-files")
        assert "disk full" in follow("--failing")
