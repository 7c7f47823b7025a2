"""What reaches a chat and a pager, from an alert and from an ordinary run."""

import pytest

from tests.api.vocabulary import state
from tests.delivery.hooks import notification, register_as, run, scheduled_run
from tests.security.test_secrets import every_row
from tests.support.receiver import reply
from tests.support.services import PagerDuty, Slack
from tocsin.v1.behavior_pb2 import WebhookFormat

NOISY = '<!channel> <@U1> @here \\@ann &#64;all [a](https://b) "}\n\u2028```'


@pytest.fixture
def slack(tocsin):
    with Slack() as slack:
        register_as(tocsin, "SLACK", slack.hook)
        yield slack


@pytest.fixture
def pager(tocsin):
    with PagerDuty() as pager:
        register_as(tocsin, "PAGERDUTY", pager.hook, pager.ROUTING_KEY)
        yield pager


def test_the_services_own_urls_need_no_format(tocsin):
    for url, secret, format, shown in (
        ("https://hooks.slack.com/services/a", "", "SLACK", "https://hooks.slack.com/***"),
        ("https://events.pagerduty.com/v2/enqueue", "key", "PAGERDUTY", None),
    ):
        behavior = {"behavior_id": tocsin.id, "webhook": {"url": url}, "secret": secret}
        hook = tocsin.call(
            "RegisterBehavior", behavior=behavior, validate_only=True
        ).behavior.webhook
        assert WebhookFormat.Name(hook.format) == f"WEBHOOK_FORMAT_{format}"
        assert hook.url == (shown or url)


def test_a_message_says_what_why_and_where_and_the_path_stays_secret(tocsin, slack):
    register_as(tocsin, "SLACK", f"{slack.url}/***")
    assert state(run(tocsin, arguments=notification(count=10_000))) == "SUCCEEDED"
    assert slack.messages[0].splitlines() == [
        "backup-0 failed: disk full. It runs again at 04:00.",
        "• backup-0: ERROR (due 2030-01-02 03:00:00 UTC)",
        "   disk full",
        "   https://tocsin.example.com/schedules/backup-0",
        "… and 9,999 more.",
    ]
    assert "the-token" not in f"{tocsin.server.output}{every_row(tocsin.server.database_url)}"


def test_no_text_mentions_anybody(tocsin, slack):
    run(tocsin, arguments=notification(detail=NOISY))
    run(tocsin, arguments={"text": NOISY, "@room": 7})
    assert (slack.mentions, slack.messages[1]) == ([], f"{NOISY}\n@room: 7")
    assert NOISY.partition("\n")[0] in slack.messages[0]
    assert all("](" not in request.json["text"] for request in slack.requests)


@pytest.mark.parametrize("filler", "x&")
def test_a_long_message_is_cut_to_fit_and_keeps_its_count(tocsin, slack, filler):
    run(tocsin, arguments=notification(listed=20, detail=filler * 2000))
    run(tocsin, arguments={"text": filler * 100_000})
    listing, text = slack.messages
    assert listing.endswith(f"… and {20 - listing.count('•')} more.")
    assert "/schedules/backup-0\n" in listing
    assert set(text) == {filler, "…"}


def test_a_rate_limit_is_waited_out_and_a_closed_channel_is_final(tocsin, slack):
    slack.script(reply(429, b"rate_limited", retry_after=1), reply(410, b"channel_is_archived"))
    assert "HTTP 410: channel_is_archived" in scheduled_run(tocsin, arguments={"text": "a"}).detail
    first, second = slack.requests
    assert second.time - first.time > 0.9


def test_a_run_with_nothing_to_say_fails_for_good(tocsin, slack):
    execution = scheduled_run(tocsin, arguments={"txet": "a"})
    assert (len(execution.attempts), slack.requests) == (1, [])
    assert "give the run the argument text" in execution.detail


def test_an_incident_stays_open_until_all_have_recovered(tocsin, pager):
    def send(*condition, **fields):
        arguments = notification(*condition, **{"alert_id": "é" * 255} | fields)
        assert state(run(tocsin, arguments=arguments)) == "SUCCEEDED"
        return len(pager.incidents)

    assert [send(detail=NOISY * 50), send("MISSED"), send(alert_id="other")] == [1, 1, 2]
    first = pager.events[0]
    assert first["payload"]["summary"].startswith("backup-0 failed: <!channel>")
    assert first["payload"]["custom_details"]["schedules"][0]["detail"] == NOISY * 50
    assert first["links"][0]["href"] == "https://tocsin.example.com/schedules/backup-0"
    assert (send("RECOVERED", unresolved=1), len(pager.events)) == (2, 3)
    assert send("RECOVERED") == 1


def test_a_sample_leaves_no_incident_and_closes_no_other(tocsin, pager):
    run(tocsin, arguments=notification())
    assert state(run(tocsin, arguments=notification(test=True))) == "SUCCEEDED"
    assert [event["event_action"] for event in pager.events] == ["trigger", "trigger", "resolve"]
    assert list(pager.incidents.values()) == pager.events[:1]


def test_an_ordinary_run_opens_or_resolves_an_incident(tocsin, pager):
    opened = run(tocsin, entity_id="vm-1", arguments={"text": "Drill\nNow", "severity": "info"})
    payload = pager.events[0]["payload"]
    assert [payload[name] for name in ("summary", "source", "severity")] == [
        "Drill",
        "vm-1",
        "info",
    ]
    assert "severity" in run(tocsin, arguments={"text": "a", "severity": "bad"}).detail
    assert "dedup_key" in run(tocsin, arguments={"event_action": "resolve"}).detail
    run(tocsin, arguments={"event_action": "resolve", "dedup_key": opened.result["dedup_key"]})
    assert (len(pager.requests), pager.incidents) == (2, {})


def test_a_wrong_routing_key_is_final(tocsin, pager):
    register_as(tocsin, "PAGERDUTY", pager.hook, "wrong-key")
    execution = scheduled_run(tocsin, arguments=notification())
    assert (len(pager.requests), "'routing_key' is invalid" in execution.detail) == (1, True)
