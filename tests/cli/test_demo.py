import re
import signal
import socket
import urllib.request

import pytest

from tests.support import eventually

SOMEONE_ELSES = {
    "TOCSIN_DATABASE_URL": "postgresql://127.0.0.1:1/production",
    "TOCSIN_ADMIN_TOKEN": "theirs",
    "TOCSIN_HOLD": "1",
    "TOCSIN_TLS": "1",
}


def test_the_whole_demo(spawn, tmp_path):
    demo = spawn("demo", "--stay", env=SOMEONE_ELSES | {"TMPDIR": str(tmp_path)})
    shown = ""
    for line in demo.stdout:
        shown += line
        if "In another terminal" in line:
            break
    story = [
        r"running +backup",
        r"copied invoices",
        r"succeeded +backup",
        r"retrying +rotate-password.*vault",
        r"succeeded +rotate-password.*attempt 3",
        r"have stopped",
        r"skipped +reboot",
        r"succeeded +reboot",
        r"An alert sent.*reboot missed",
        r"until Ctrl-C",
    ]
    assert re.search(".*".join(story), shown, re.S), shown + demo.stderr.read()
    (port,) = set(re.findall(r"http://127\.0\.0\.1:(\d+)", shown))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/schedules") as page:
        assert b"rotate-password" in page.read()

    demo.send_signal(signal.SIGINT)
    assert "tocsin serve" in demo.stdout.read()
    assert (demo.wait(), demo.stderr.read()) == (0, "")
    assert not list(tmp_path.iterdir())
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(port)))


def test_ctrl_c_while_the_database_is_being_made_leaves_nothing(spawn, tmp_path):
    demo = spawn("demo", env={"TMPDIR": str(tmp_path)})
    eventually(lambda: list(tmp_path.glob("*/postgres*/*")))
    demo.send_signal(signal.SIGINT)
    assert demo.communicate()[1] == ""
    assert demo.returncode == 130
    assert not list(tmp_path.iterdir())
