"""The rules of alerts that take too long to watch on a server."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from tocsin.domain import notifying
from tocsin.domain.agenda import Agenda, RunSettings, ScheduleState
from tocsin.domain.alert import Alert
from tocsin.domain.alert_timers import Timers, next_scan
from tocsin.domain.alert_wording import News, notification_of
from tocsin.domain.deciding import decide
from tocsin.domain.execution import ExecutionState
from tocsin.domain.findings import Finding, with_finding
from tocsin.domain.gate import Gate
from tocsin.domain.holds import Hold
from tocsin.domain.notification import AlertCondition, Notification
from tocsin.domain.outcome import Failed, Report, Success
from tocsin.domain.settling import settle

START = datetime(2030, 1, 1, tzinfo=UTC)
SECOND, HOUR = timedelta(seconds=1), timedelta(hours=1)
FAILED, STALE = AlertCondition.FAILED, AlertCondition.STALE


def deliver(count, down_for):
    """The notifications as they ended, when the receiver times out for so long."""
    spec, settings = notifying.spec_of(Alert("ops", "slack")), RunSettings(1000 * SECOND)
    agenda, now, ended = Agenda("queue", spec, START, state=ScheduleState.UNLISTED), START, []
    for number in range(count):
        agenda = notifying.notify(agenda, Notification("ops", FAILED, "", number, ()), now).after
    while agenda.open:
        now = max(now, agenda.wake_time)
        decision, _ = decide(agenda, Gate(Hold()), settings, now)
        outcome = Failed("timeout", unknown=True) if now < START + down_for else Success()
        agenda = decision.after
        for start in decision.starts:
            report = Report("queue", start.execution.latest_attempt, outcome, now)
            settled = settle(agenda, [report], settings, now)
            ended += [execution for execution in settled.changes if execution.end_time]
            agenda = settled.after
    return ended


def test_a_receiver_that_is_down_for_an_hour_gets_everything_afterwards_in_order():
    ended = deliver(5, down_for=HOUR)
    assert [e.state for e in ended] == [ExecutionState.SUCCEEDED] * 5
    assert [f'"count":{n}' in e.arguments for n, e in enumerate(ended)] == [True] * 5
    assert ended[-1].end_time <= START + HOUR + 300 * SECOND


def test_a_notification_is_retried_for_a_day():
    (ended,) = deliver(1, down_for=100 * HOUR)
    assert ended.state is ExecutionState.FAILED
    assert 24 * HOUR <= ended.end_time - START < 25 * HOUR


def test_a_failure_after_a_success_is_news_though_the_one_before_it_was_told_late():
    def after(known, *conditions):
        for condition in conditions:
            known = with_finding(known, Finding("job", condition, None, "", "", START), HOUR)
        return known

    def told(known):
        return {c: replace(finding, report_time=START) for c, finding in known.items()}

    between = AlertCondition.RECOVERED, AlertCondition.MISSED
    again = after(told(after({}, FAILED, *between)), FAILED)
    assert again[FAILED].report_time is None
    assert after(told(again), FAILED)[FAILED].report_time
    assert after(told(after({}, FAILED, *between, FAILED)), FAILED)[FAILED].report_time


def sent_after(*arrivals):
    timers = Timers()
    for seconds in arrivals:
        if not timers.groups_due(START + seconds * SECOND):
            timers.note_news(FAILED, 10 * SECOND, START + seconds * SECOND)
    return (timers.next_time - START) / SECOND


def test_a_group_stays_open_while_news_keeps_coming_but_not_for_a_minute():
    assert sent_after(0) == sent_after(0, 4) == 10
    assert sent_after(*range(25)) == 29
    assert sent_after(*range(1000)) == 50


def test_timers_from_before_a_step_back_of_the_clock_have_come():
    timers = Timers(scans={STALE: START + HOUR})
    timers.note_news(FAILED, 10 * SECOND, START)
    assert not (timers.groups_due(START) or timers.scan_due(STALE, HOUR, START))
    assert timers.groups_due(START - HOUR) == [FAILED]
    assert timers.scan_due(STALE, HOUR, START - HOUR)


def test_at_rest_nothing_is_scanned_before_the_oldest_success_could_be_stale():
    at_rest = {"any_overdue": False, "any_news": False}
    assert next_scan(25 * HOUR, 4 * HOUR, 5 * HOUR, START, **at_rest) == START + 5 * HOUR
    assert next_scan(25 * HOUR, 4 * HOUR, None, START, **at_rest) == START + 25 * HOUR


def test_a_summary_is_one_short_line_whatever_the_error():
    finding = Finding("a&b", FAILED, START, "R", "\x1b[31mone\r\ntwo\u2028" + "x" * 2000, START)
    told = notification_of("ops", News(FAILED, [finding], {"R": 1}, "", 0, 1), None, "http://t")
    assert told.summary.isprintable()
    assert "): one two xxx" in told.summary
    assert len(told.summary) < 500
    assert told.schedules[0].url == "http://t/schedule?id=a%26b"


def test_a_summary_has_the_first_and_the_last_lines_of_a_traceback():
    frames = "".join(f'  File "job.py", line {number}, in step\n' for number in range(50))
    finding = Finding("a", FAILED, None, "R", f"exit status 1: …\n{frames}OSError: full", START)
    told = notification_of("ops", News(FAILED, [finding], {"R": 1}, "", 0, 1), None, None)
    assert 'exit status 1: … File "job.py", line 49, in step OSError: full.' in told.summary
