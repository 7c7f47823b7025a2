"""Mail, against a real SMTP server."""

import base64

import pytest

from tests.api.vocabulary import SECOND, invalid, now, refused, state
from tests.delivery.hooks import ended, notification, run, scheduled_run
from tests.security.test_secrets import every_row
from tests.support.mail import HANG_UP, STALL, MailServer

PASSWORD = "the mail pässword"
HEADERS = {"From", "To", "Subject", "Date", "Message-ID", "Auto-Submitted", "MIME-Version"}
HEADERS |= {"Content-Type", "Content-Transfer-Encoding"}

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


def register(tocsin, url, secret="", *, behavior=(), **email):
    email = {
        "smtp_url": url,
        "from_address": "Tocsin, Büro <tocsin@example.com>",
        "to_addresses": ["ops@example.com", "Ann <ann@example.com>"],
        **email,
    }
    behavior = {"behavior_id": tocsin.id, "email": email, "secret": secret, **dict(behavior)}
    return tocsin.call("RegisterBehavior", behavior=behavior).behavior


@pytest.fixture
def mailbox(tocsin):
    with MailServer() as server:
        register(tocsin, server.url)
        yield server


def test_a_notification_says_what_why_and_where(tocsin, mailbox):
    execution = run(tocsin, arguments=notification(count=3, detail="disk\n.\nvoll ü"))
    (mail,) = mailbox.mail
    assert mail.sender == "tocsin@example.com"
    assert mail.recipients == ["ops@example.com", "ann@example.com"]
    assert mail.message["From"].addresses[0].display_name == "Tocsin, Büro"
    assert mail.message["Subject"] == "backup-0 failed: disk . voll ü. It runs again at 04:00."
    assert mail.message["Message-ID"] == f"<{execution.execution_id}@example.com>"
    assert (
        "backup-0: ERROR (due 2030-01-02 03:00:00 UTC)\n    disk\n    .\n    voll ü\n"
        "    https://tocsin.example.com/schedules/backup-0\n\n… and 2 more."
    ) in mail.text


def test_an_ordinary_run_sends_its_text(tocsin, mailbox):
    run(tocsin, arguments={"subject": "Rota", "text": "Ann is next.\n" + "x" * 5000})
    assert mailbox.mail[0].message["Subject"] == "Rota"
    assert mailbox.mail[0].text == "Ann is next.\n" + "x" * 5000 + "\n"
    assert "nothing to say" in run(tocsin).detail


def test_no_text_adds_a_header(tocsin, mailbox):
    for text in ("a\r\nBcc: b@c", "a\u2028\x85\0Bcc: b@c", "=?utf-8?q?a=0D=0ABcc:_b@c?="):
        assert state(run(tocsin, arguments=notification(detail=text))) == "SUCCEEDED"
        assert set(mailbox.mail[-1].message.keys()) == HEADERS
        assert mailbox.mail[-1].message["Subject"].isprintable()


@pytest.mark.parametrize("implicit", [False, True])
def test_tls_is_verified_before_the_password_is_sent(tocsin, authority, implicit):
    tls = {"ca_certificate": authority.ca.read_text(), "server_name": "mail.test"}
    context = authority.server_context("mail", "mail.test")
    with MailServer(context, implicit=implicit, password=PASSWORD) as server:
        url = server.url.replace("//", "//me@example.com@")
        for doubtful in (None, tls | {"server_name": ""}):
            register(tocsin, url, PASSWORD, tls=doubtful)
            execution = run(tocsin, arguments={"text": "a"})
            assert state(execution) == "FAILED/UNREACHABLE"
            assert "certificate" in execution.detail
        assert not server.logins
        register(tocsin, url, tls=tls)
        assert state(run(tocsin, arguments={"text": "a"})) == "SUCCEEDED"
    assert (server.logins, server.mail[0].over_tls) == ([("me@example.com", PASSWORD)], True)
    assert "the mail p" not in f"{tocsin.server.output}{every_row(tocsin.server.database_url)}"


def test_a_server_without_starttls_is_sent_nothing_where_tls_is_due(tocsin, mailbox):
    register(tocsin, mailbox.url, PASSWORD, tls={"server_name": "mail.test"})
    assert "STARTTLS" in run(tocsin, arguments={"text": "a"}).detail
    assert (mailbox.logins, mailbox.offered) == ([], [])


def test_only_an_insecure_url_passes_over_a_doubtful_certificate(tocsin, authority):
    with MailServer(authority.server_context("relay")) as server:
        register(tocsin, server.url.replace("smtp", "smtp+insecure"))
        assert "530: Must issue a STARTTLS" in run(tocsin, arguments={"text": "a"}).detail


def test_a_wrong_password_is_final_and_is_not_quoted(tocsin):
    with MailServer(password=PASSWORD) as server:
        register(tocsin, server.url, "wrong")
        execution = scheduled_run(tocsin, arguments={"text": "a"})
        assert (len(execution.attempts), "SMTP 535" in execution.detail) == (1, True)
        assert set(server.logins) == {("tocsin@example.com", "wrong")}
        register(tocsin, server.url, PASSWORD)
        server.script("MAIL", f"550 Not {base64.b64encode(PASSWORD.encode()).decode()}")
        assert run(tocsin, arguments={"text": "a"}).detail == "SMTP 550: Not ***"


@pytest.mark.parametrize(
    ("command", "answers", "end", "attempts", "offered"),
    [
        ("DATA", ["451 Later"], "SUCCEEDED", 2, 2),
        ("DATA", ["554 Spam"], "FAILED", 1, 1),
        ("DATA", [HANG_UP], "FAILED/OUTCOME_UNKNOWN", 1, 1),
        ("MAIL", [HANG_UP], "SUCCEEDED", 1, 1),
        ("MAIL", ["421 Closing"], "SUCCEEDED", 2, 1),
        ("RCPT", ["450 Greylisted", "550 Who?"], "SUCCEEDED", 2, 1),
        ("RCPT", ["550 Who?", "550 Who?"], "FAILED", 1, 0),
    ],
)
def test_outcomes_are_told_apart(tocsin, mailbox, command, answers, end, attempts, offered):
    mailbox.script(command, *answers)
    execution = scheduled_run(tocsin, arguments={"text": "a"})
    assert state(execution).startswith(end)
    assert (len(execution.attempts), len(mailbox.offered)) == (attempts, offered)
    assert len({mail.message["Message-ID"] for mail in mailbox.offered}) <= 1


def test_a_mail_that_is_never_answered_is_unknown(tocsin, mailbox):
    register(tocsin, mailbox.url, behavior={"timeout": SECOND})
    mailbox.script("DATA", STALL)
    assert state(scheduled_run(tocsin, arguments={"text": "a"})) == "FAILED/OUTCOME_UNKNOWN"


def test_one_bad_address_keeps_the_mail_from_nobody_else(tocsin, mailbox):
    mailbox.script("RCPT", "550 Who?")
    execution = run(tocsin, arguments={"text": "a"})
    assert (state(execution), mailbox.mail[0].recipients) == ("SUCCEEDED", ["ann@example.com"])
    assert "not sent to ops@example.com (SMTP 550: Who?)" in execution.detail


def test_mail_waits_while_the_server_is_down(tocsin, mailbox):
    mailbox.stop()
    tocsin.create(at=now(), arguments={"text": "a"}, retry_policy={"max_retries": 0})
    tocsin.until(lambda schedule: "Connection refused" in str(tocsin.history()))
    mailbox.start()
    (execution,) = ended(tocsin, 1)
    assert (state(execution), len(execution.attempts), len(mailbox.mail)) == ("SUCCEEDED", 1, 1)


def test_the_password_follows_no_move(tocsin):
    register(tocsin, "smtp://localhost", PASSWORD)
    assert register(tocsin, "smtp://localhost:587", to_addresses=["a@b"]).has_secret
    for url in ("smtp://127.0.0.2", "smtp://localhost:25", "smtp+insecure://localhost:587"):
        with invalid("never follows"):
            register(tocsin, url)


@pytest.mark.parametrize(
    ("url", "fields", "cause"),
    [
        ("localhost:25", {}, "must start with smtp://"),
        ("smtp://localhost:99999", {}, "must start with smtp://"),
        ("smtp://me:pass@localhost", {}, "send it as the secret"),
        ("smtp://me@localhost", {}, "secret is required"),
        ("smtp+insecure://mail.test", {"secret": "a"}, "never sent in the clear"),
        ("smtp://169.254.0.1", {}, "link-local"),
        ("smtp://localhost", {"from_address": ""}, "email.from_address"),
        ("smtp://localhost", {"to_addresses": []}, "from 1 to 50"),
        ("smtp://localhost", {"to_addresses": ["a@b, c@d"]}, "not one mail address"),
        ("smtp://localhost", {"to_addresses": ["a\r\nBcc: <c@d>"]}, "not one mail address"),
    ],
)
def test_a_bad_definition_is_refused_and_not_stored(tocsin, url, fields, cause):
    with invalid(cause):
        register(tocsin, url, **fields)
    with refused("NOT_FOUND"):
        tocsin.call("GetBehavior", behavior_id=tocsin.id)
