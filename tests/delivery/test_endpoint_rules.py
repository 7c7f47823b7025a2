"""How long a reply is awaited, which addresses keep a secret, and how a client key is loaded."""

import os
from datetime import timedelta

import pytest

from tocsin.delivery.endpoints import tls_context
from tocsin.delivery.webhook_replies import patience
from tocsin.domain.behavior import Secrets, Tls, WebhookExecutor, WebhookFormat
from tocsin.domain.errors import Invalid
from tocsin.domain.origins import Origin
from tocsin.domain.secret_keeping import with_kept_secrets


@pytest.mark.parametrize(
    ("format", "timeout", "origin", "waits"),
    [
        ("PLAIN", 3600, Origin.NOTIFICATION, [30, 60, 1920, 3600]),
        ("STANDARD", 5, Origin.NOTIFICATION, [5] * 4),
        ("PLAIN", 3600, Origin.DUE_TIME, [3600] * 4),
        ("SLACK", 3600, Origin.NOTIFICATION, [30] * 4),
    ],
)
def test_a_lost_reply_holds_up_an_alert_only_briefly(format, timeout, origin, waits):
    given = WebhookFormat(format), timedelta(seconds=timeout), origin
    assert [patience(*given, attempt).total_seconds() for attempt in (1, 2, 7, 311)] == waits


def test_a_secret_stays_with_its_address_however_the_port_is_written():
    def kept(old, new):
        stored = Secrets("hush")
        return with_kept_secrets(WebhookExecutor(new), Secrets(), WebhookExecutor(old), stored)

    assert kept("http://localhost:8_0/a", "http://localhost:8_0/b").secret == "hush"
    assert kept("http://me@Localhost/a", "http://localhost:80/a").secret == "hush"
    for moved in ("http://localhost:8_1", "http://localhost:8080", "https://localhost:80"):
        with pytest.raises(Invalid, match="new address"):
            kept("http://localhost", moved)


def test_a_client_key_of_any_size_needs_nothing_that_only_linux_has(authority, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    certificate, key = (path.read_text() for path in authority.issue("one"))
    tls = Tls(client_certificate=certificate + "a comment\n" * 20_000)
    assert tls_context(tls, Secrets(client_key=key))
    for wrong in (authority.issue("other")[1].read_text(), "no key"):
        with pytest.raises(Invalid, match="matching"):
            tls_context(tls, Secrets(client_key=wrong))
