import socket
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.files.processes import running
from tests.support.mail import MailServer

CRONTAB = """\
@daily above
MAILTO=ops@example.com, root
@daily first
@daily second
MAILTO=""
@daily silent
MAILFROM=cron@example.com
MAILTO=dba@example.com
@daily third
"""


@pytest.fixture
def convert(tocsin, write):
    def convert(crontab, *flags, code=0):
        source = write("jobs.txt", crontab)
        return tocsin("import", "crontab", source, "--out=out", "--zone=UTC", *flags, code=code)

    return convert


def written():
    return YAML(typ="safe").load(Path("out/schedules.yaml"))


def test_each_mailto_becomes_an_alert_on_the_jobs_below_it(convert):
    assert "TOCSIN_SMTP_PASSWORD" in convert(CRONTAB, "--smtp=smtp://me@mail.example.com").out
    file, mailed = written(), {}
    behaviors = {behavior["behavior_id"]: behavior for behavior in file["behaviors"]}
    for alert in file["alerts"]:
        behavior = behaviors[alert["behavior_id"]]
        assert behavior["secret"] == {"env": "TOCSIN_SMTP_PASSWORD"}
        mailed[behavior["email"]["from_address"], *behavior["email"]["to_addresses"]] = [
            schedule["schedule_id"].partition("-")[0]
            for schedule in file["schedules"]
            if alert["selector"]["labels"].items() <= schedule["labels"].items()
        ]
    assert mailed == {
        ("ops@example.com", "ops@example.com", f"root@{socket.gethostname()}"): ["first", "second"],
        ("cron@example.com", "dba@example.com"): ["third"],
    }


def test_without_a_mail_server_it_asks_for_one(convert):
    assert "jobs.txt:2: MAILTO needs a mail server to become an alert: add --smtp" in (
        convert(CRONTAB).err
    )
    assert "alerts" not in written()


@pytest.mark.parametrize(
    ("mailto", "smtp", "refusal"),
    [
        ("a b@example.com", "smtp://mail.example.com", "jobs.txt:1: MAILTO: 'a b@example.com'"),
        ("a@example.com", "mail.example.com", "--smtp"),
        ("a@example.com", "smtp://me:hunter2@mail.example.com", "holds a password"),
    ],
)
def test_a_bad_address_or_server_writes_nothing(convert, mailto, smtp, refusal):
    said = convert(f"MAILTO={mailto}\n@daily job\n", "--smtp", smtp, code=2).err
    assert refusal in said
    assert "hunter2" not in said
    assert not Path("out").exists()


def test_a_job_that_fails_is_mailed_with_its_error(tocsin, convert, shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    with MailServer() as server:
        crontab = "MAILTO=ops@example.com\n0 2 1 1 * echo disk full >&2; exit 3\n"
        convert(crontab, "--smtp", f"smtp+insecure://127.0.0.1:{server.port}")
        tocsin("apply", "out/schedules.yaml")
        (schedule,), (alert,) = written()["schedules"], written()["alerts"]
        labels = [f"--label={key}={text}" for key, text in alert["selector"]["labels"].items()]
        name = alert["alert_id"]
        tocsin("alert", "put", name, "--notify", name, *labels, "--group-for=100ms")
        commands = ("executor", "--commands", "out/commands.yaml")
        with running(*commands, TOCSIN_SERVER=shared_server.address):
            tocsin("schedule", "trigger", schedule["schedule_id"], "--wait", code=1)
        (mail,) = server.wait_for_mail()
    assert mail.recipients == ["ops@example.com"]
    assert mail.message["Subject"].startswith(f"{schedule['schedule_id']} failed")
    assert "disk full" in mail.text
