"""The page on getting alerted, run as it is written against receivers of each kind."""

import re
import shlex
from urllib.request import urlopen

from tests.cli.conftest import shared_server, tocsin
from tests.support import Executor, fail
from tests.support.manual import block_with, blocks
from tests.support.receiver import Receiver
from tests.support.services import Slack

__all__ = ["shared_server", "tocsin"]

PAGE = "docs/how-to/get-alerted.md"


def shape(message):
    return re.sub(r"\d+", "0", message).strip()


def test_the_page(tocsin, shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    monkeypatch.setenv("SMTP_PASSWORD", "change-me")

    def follow(words):
        text = (
            block_with(PAGE, words).replace("\\\n", "").replace("mail.example.com", "127.0.0.1:9")
        )
        text = text.replace("$SLACK_URL", slack.hook).replace("$HEARTBEAT_URL", f"{monitor.url}/id")
        return "".join(tocsin(*shlex.split(line)[1:]).out for line in text.splitlines())

    with Slack() as slack, Receiver() as monitor, Executor() as executor:
        follow("put ops")
        executor.script("backup", then=fail("disk full"))
        tocsin("behavior", "register", "backup", "--grpc", executor.address)
        flags = ("--behavior=backup", "--every=1d", "--max-retries=0")
        tocsin("schedule", "create", "backup", *flags)
        tocsin("schedule", "trigger", "backup")
        (message,) = slack.wait_for_messages()
        assert [shape(message)] == [shape(shown) for shown in blocks(PAGE, "text")]
        with urlopen(message.split()[-1]) as page:
            assert b"disk full" in page.read()

        assert "backup failed" in follow("alert test")
        assert "This is a test" in slack.wait_for_messages(2)[1]
        assert "labelled team=db" in follow("put dba")
        assert "stale, recovered" in follow("put nightly")

        follow("HEARTBEAT_URL")
        tocsin("schedule", "trigger", "heartbeat", "--wait")
        assert (monitor.requests[0].method, monitor.requests[0].path) == ("GET", "/id")
