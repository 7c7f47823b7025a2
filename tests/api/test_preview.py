from itertools import pairwise

import pytest

from tests.api.vocabulary import DAY, HOUR, MINUTE, SECOND, invalid, utc, when
from tocsin.api import preview as previewing
from tocsin.v1.schedule_pb2 import PreviewScheduleRequest

NOON = utc("2024-05-06 12:00")


def preview(tocsin, after=NOON, count=0, failing_attempts=0, **schedule):
    request = {"after": after, "count": count, "failing_attempts": failing_attempts}
    return tocsin.call("PreviewSchedule", schedule=schedule, **request)


def times(reply, form="%H:%M"):
    return " ".join(when(time).strftime(form) for time in reply.times)


def test_the_reference_timeline(tocsin):
    reply = preview(
        tocsin,
        every=10 * MINUTE,
        start_time=NOON + HOUR,
        retry_policy={"backoff": "BACKOFF_QUADRATIC"},
        failing_attempts=5,
        count=7,
    )
    assert times(reply, "%H:%M:%S") == (
        "13:00:00 13:01:00 13:06:00 13:14:00 13:24:00 13:34:00 13:44:00"
    )
    assert reply.attempts == [1, 2, 3, 4, 1, 1, 1]


@pytest.mark.parametrize(
    ("policy", "delays"),
    [
        ({}, [1, 8, 64]),
        ({"backoff": "BACKOFF_FIXED"}, [0, 0, 0]),
        ({"retry_delay": MINUTE, "max_retries": 2}, [60, 60]),
        ({"backoff": "BACKOFF_EXPONENTIAL"}, [1, 2, 4]),
        ({"backoff": "BACKOFF_EXPONENTIAL", "factor": 100}, [1, 100, 3600]),
        ({"backoff": "BACKOFF_QUADRATIC", "factor": 20, "max_retries": 4}, [360, 1200, 1980, 2760]),
    ],
)
def test_each_backoff_has_its_delays(tocsin, policy, delays):
    reply = preview(tocsin, at=NOON, retry_policy=policy, failing_attempts=99)
    assert [b.seconds - a.seconds for a, b in pairwise(reply.times)] == delays


def test_a_stored_behavior_lends_its_policy_and_an_unknown_one_does_no_harm(tocsin):
    tocsin.register(retry_policy={"max_retries": 1})
    for behavior_id, attempts in ((tocsin.id, 2), ("unknown", 4)):
        reply = preview(tocsin, at=NOON, behavior_id=behavior_id, failing_attempts=99)
        assert len(reply.times) == attempts


def test_a_cron_is_described_and_follows_its_zone_through_a_gap(tocsin):
    zone = "America/New_York"
    reply = preview(tocsin, utc("2013-03-09"), 3, cron="0 0 2 * * *", time_zone=zone)
    assert times(reply, "%d/%H") == "09/07 10/07 11/06"
    assert "02:00" in reply.description
    assert zone in reply.description


def test_bounds_and_exclusions_shape_the_times(tocsin):
    def days(**fields):
        return times(preview(tocsin, cron="@daily", **fields), "%d")

    assert days() == "07 08 09 10 11 12 13 14 15 16"
    assert days(start_time=NOON + 2 * DAY, end_time=utc("2024-05-11")) == "09 10 11"
    away = [{"first_date": "2024-05-08", "last_date": "2024-05-20"}]
    assert days(max_runs=3, exclusions=away) == "07 21 22"


def test_a_past_start_time_sets_only_the_phase(tocsin):
    reply = preview(tocsin, count=2, every=HOUR, start_time=NOON - DAY + 7 * MINUTE)
    assert times(reply) == "12:07 13:07"


def test_the_preview_agrees_with_the_stored_schedule_on_jitter(tocsin):
    stored = tocsin.create(jitter=DAY)
    reply = tocsin.call("PreviewSchedule", schedule=stored, after=stored.create_time, count=5)
    assert reply.times == stored.upcoming_times
    hours = [(when(time) - when(stored.create_time)) / HOUR for time in reply.times]
    assert [int(hour) for hour in hours] == [1, 2, 3, 4, 5] != hours


def test_a_thousand_times_is_the_limit(tocsin):
    assert len(preview(tocsin, count=1000, every=SECOND).times) == 1000
    with invalid("count", "1,000"):
        preview(tocsin, count=1001, every=SECOND)


@pytest.mark.parametrize("cron", ["0 0 0 31 2 *", "0 0 0 1 1 ? 2001"])
def test_a_cron_that_never_fires_is_refused(tocsin, cron):
    with invalid("cron", "never"):
        preview(tocsin, cron=cron)


async def test_a_preview_that_takes_too_long_is_cut_and_says_so(monkeypatch):
    request = PreviewScheduleRequest(schedule={"every": HOUR}, count=1000)
    whole = await previewing.preview(request, NOON, HOUR)
    monkeypatch.setattr(previewing, "_PROCESSOR_SECONDS", 0.001)
    cut = await previewing.preview(request, NOON, HOUR)
    assert (len(whole.times), whole.truncated, cut.truncated) == (1000, False, True)
    assert cut.times == whole.times[: len(cut.times)] != whole.times
