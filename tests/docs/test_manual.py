"""The manual's commands, run as they are written. Only the ports are changed."""

import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import takewhile

import pytest

from tests.support import eventually, free_port
from tests.support.manual import ROOT, blocks, shell
from tests.support.tools import require
from tocsin.domain.execution import Reason
from tocsin.domain.gate import WaitCause

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def localised(start_server):
    """A server, and what rewrites a command for its port and the example executor's."""
    server, address = start_server(), f"127.0.0.1:{free_port()}"
    with running(sys.executable, ROOT / "examples/python/executor.py", address):
        host, port = address.split(":")
        eventually(lambda: socket.socket().connect_ex((host, int(port))) == 0)
        yield (
            server,
            lambda text: text.replace("127.0.0.1:7420", server.address).replace(
                "127.0.0.1:7500", address
            ),
        )


def grpcurl_commands(page, localise):
    text = localise("\n".join(b for b in blocks(page, "sh") if b.startswith("grpcurl")))
    commands = text.replace("\\\n", "").strip().split("\n\n")
    return [[require("grpcurl"), *shlex.split(command)[1:]] for command in commands]


def watched_until_success(register, create, watch):
    for command in (register, create):
        subprocess.run(command, check=True, capture_output=True)
    with running(*watch) as watcher:
        before = "".join(takewhile(lambda line: "SUCCEEDED" not in line, watcher.stdout))
        assert watcher.poll() is None
    return before


def test_the_grpcurl_examples(localised):
    server, localise = localised
    assert "RETRYING" not in watched_until_success(*grpcurl_commands("README.md", localise))
    *steps, outdated = grpcurl_commands("docs/how-to/grpc.md", localise)
    assert "RETRYING" in watched_until_success(*steps)

    server.stop()
    time.sleep(10)
    server.start().wait_for_log("outdated", schedule_id="mend")
    assert "EXECUTION_STATE_SKIPPED" in subprocess.check_output(outdated, text=True)


def test_the_quickstart(localised, tmp_path):
    server, localise = localised
    commands = [
        block for block in blocks("docs/start/quickstart.md", "sh") if block.startswith("tocsin")
    ]
    output = shell(localise("".join(commands)), tmp_path, TOCSIN_SERVER=server.address)
    for expected in ("Hello, you!", "At 09:00 on Monday to Friday", "not yet created"):
        assert expected in output


@pytest.mark.parametrize(
    "block",
    [
        *blocks("docs/concepts/time.md", "console"),
        *blocks("docs/concepts/late-runs-and-retries.md", "console"),
    ],
)
def test_a_preview_prints_what_the_manual_shows(block):
    command, _, shown = block.removeprefix("$ ").partition("\n")
    assert shell(command) == shown


def test_every_reason_and_every_cause_of_a_wait_is_listed_once():
    listed = re.findall(r"(?m)^\| ([A-Z_]+) \|", (ROOT / "docs/reference/reasons.md").read_text())
    assert sorted(listed) == sorted([*Reason, *WaitCause])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert anchor in (re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)
