"""Due times, by example.

The answers in cron-vectors.jsonl come from cronsim (https://github.com/cuu508/cronsim) and from
Quartz (https://www.quartz-scheduler.org). Each row names its oracle.
"""

import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pytest

from tocsin.domain.cron import parse_cron
from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone

VECTORS = [
    json.loads(line)
    for line in Path(__file__).with_name("cron-vectors.jsonl").read_bytes().splitlines()
]
INSTANT = timedelta(microseconds=1)
NEW_YORK = "America/New_York"


def vectors(key):
    rows = [row for row in VECTORS if key in row]
    return pytest.mark.parametrize("row", rows, ids=[row["kind"] for row in rows])


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def check(text, zone, after, expected, then_none=False):
    """The times follow one another, whichever way one steps."""
    cron, zone = parse_cron(text), load_zone(zone)
    times = [utc(after), *map(utc, expected)]
    for earlier, later in pairwise(times):
        assert cron.after(earlier, zone) == later
        assert cron.after(later - INSTANT, zone) == later
        assert cron.at_or_before(later, zone) == later
    for earlier, later in pairwise(times[1:]):
        assert cron.at_or_before(later - INSTANT, zone) == earlier
    if then_none:
        assert cron.after(times[-1], zone) is None


@vectors("next")
def test_vector(row):
    check(row["cron"], row["zone"], row["after"], row["next"], then_none=len(row["next"]) < 4)


@vectors("error")
def test_refused_vector(row):
    with pytest.raises(Invalid):
        parse_cron(row["cron"])


def test_time_never_steps_back_after_a_fold():
    check("0 30 * * * *", "Europe/Helsinki", "2017-10-29T01:45", ["2017-10-29T02:30"])


def test_monday_runs_after_a_weekend_with_a_gap():
    check("0 0 0 * * MON-FRI", "America/Chicago", "2021-03-12T06:00", ["2021-03-15T05:00"])


def test_a_fixed_time_in_a_gap_runs_once():
    check("0 0 2 * * *", NEW_YORK, "2013-03-09T07:00", ["2013-03-10T07:00", "2013-03-11T06:00"])


def test_all_fixed_times_in_a_gap_share_one_run():
    check("* 0,30 2 * * *", NEW_YORK, "2013-03-09T08:00", ["2013-03-10T07:00", "2013-03-11T06:00"])


@pytest.mark.parametrize("change", ["2021-03-14T07:00", "2021-11-07T06:00", "8999-03-10T07:00"])
def test_a_per_second_job_keeps_its_pace_through_a_clock_change(change):
    start, *times = ((utc(change) + timedelta(seconds=n)).isoformat() for n in range(-3, 3))
    check("* * * * * *", NEW_YORK, start, times)


def test_a_day_that_a_zone_left_out_is_a_gap_like_any_other():
    check("0 9 30 12 *", "Pacific/Apia", "2011-01-01", ["2011-12-30T10:00", "2012-12-29T19:00"])
    check("0 * 30 12 *", "Pacific/Apia", "2011-01-01", ["2012-12-29T10:00"])


def test_the_last_times_of_all_are_repeated_in_a_fold():
    times = ["2021-11-07T05:00", "2021-11-07T05:30", "2021-11-07T06:00", "2021-11-07T06:30"]
    check("0 */30 1 7 NOV ? 2021", NEW_YORK, "2021-01-01", times, then_none=True)


def test_a_wildcard_job_that_is_always_in_a_gap_has_no_time_left():
    cron, zone = parse_cron("* 2 * MAR SUN#2"), load_zone(NEW_YORK)
    last = utc("2006-03-12T07:59")
    assert cron.after(last, zone) is None
    assert cron.at_or_before(utc("2030-01-01"), zone) == last
    assert cron.at_or_before(utc("8000-01-01"), zone) == last


@pytest.mark.parametrize(
    ("text", "after", "dates"),
    [
        ("0 0 * FEB MON#5", "2070-01-01", ["2072-02-29", "2112-02-29"]),
        ("0 0 0 1 1 ? 1970,2199", "1969-01-01", ["1970-01-01", "2199-01-01"]),
        ("0 0 1,L-1,L * *", "2023-02-01", ["2023-02-27", "2023-02-28", "2023-03-01"]),
        ("0 0 L-1W * *", "2024-03-01", ["2024-03-29", "2024-04-29", "2024-05-30", "2024-06-28"]),
        ("0 0 L-27W 2 *", "2025-01-01", ["2025-02-03", "2026-02-02"]),
        ("0 0 * * MON#1,FRIL", "2024-05-01", ["2024-05-06", "2024-05-31", "2024-06-03"]),
        ("0 0 * * FRI-TUE/2", "2024-05-01", ["2024-05-03", "2024-05-05", "2024-05-07"]),
        ("0 0 * * 7-1", "2024-05-01", ["2024-05-05", "2024-05-06", "2024-05-12"]),
        ("0 0 30-2/2 * *", "2024-05-02", ["2024-05-30", "2024-06-01", "2024-06-30"]),
        ("*/60 */24 * Sept Thurs", "2024-05-01", ["2024-09-05", "2024-09-12"]),
    ],
)
def test_dates(text, after, dates):
    check(text, "UTC", after, dates)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago", NEW_YORK])
@pytest.mark.parametrize("text", ["* * * * * *", "0-59 0-59 0-23 * * *"])
def test_time_ends_with_the_year_8999(text, zone):
    cron, zone = parse_cron(text), load_zone(zone)
    first, last = utc("1901-01-01"), utc("8999-12-31T23:59:59")
    assert cron.after(datetime.min.replace(tzinfo=UTC), zone) == first
    assert cron.at_or_before(first - INSTANT, zone) is None
    assert cron.after(last - INSTANT, zone) == last
    assert cron.after(last, zone) is None
    assert cron.at_or_before(datetime.max.replace(tzinfo=UTC), zone) == last


def test_nothing_is_due_before_the_first_year():
    cron = parse_cron("0 0 0 * * * 2030")
    assert cron.at_or_before(utc("2029-12-31T23:59:59"), load_zone("UTC")) is None
