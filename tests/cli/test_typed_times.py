from datetime import UTC, datetime, timedelta

import pytest

from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone
from tocsin.wording.times import dated, stamp
from tocsin.wording.typed_times import Lean, parse_time
from tocsin.wording.values import parse_typed_span

PARIS = load_zone("Europe/Paris")
NOW = datetime(2026, 3, 4, 11, 0, tzinfo=UTC)  # Noon on a Wednesday in Paris.


def read(text, lean=Lean.PAST, zone=PARIS):
    return f"{parse_time(text, zone, NOW, lean).first:%Y-%m-%d %H:%M:%S}"


@pytest.mark.parametrize(
    ("text", "in_utc"),
    [
        ("now", "2026-03-04 11:00:00"),
        ("2026-03-01 02:00", "2026-03-01 01:00:00"),
        ("  2026/3/1   2:00:30 ", "2026-03-01 01:00:30"),
        ("2026-03-01T02:00:00Z", "2026-03-01 02:00:00"),
        ("2026-03-01t02:00:00.123456789-05:30", "2026-03-01 07:30:00"),
        ("2026-03-01 02:00 Asia/Tokyo", "2026-02-28 17:00:00"),
        ("2026-03-01 02:00 utc", "2026-03-01 02:00:00"),
        ("Sun 2026-03-01 02:00:00 CET", "2026-03-01 01:00:00"),
        ("2026-10-25 02:30 CEST", "2026-10-25 00:30:00"),
        ("2026-10-25 02:30 CET", "2026-10-25 01:30:00"),
        ("2026-03-01", "2026-02-28 23:00:00"),
        ("Yesterday 02:00", "2026-03-03 01:00:00"),
        ("tomorrow at 2pm", "2026-03-05 13:00:00"),
        ("today 12:15 AM", "2026-03-03 23:15:00"),
        ("2h ago", "2026-03-04 09:00:00"),
        ("1 day 30 Minutes ago", "2026-03-03 10:30:00"),
        ("in 10m", "2026-03-04 11:10:00"),
    ],
)
def test_a_time_that_says_it_all_is_the_same_either_way(text, in_utc):
    assert read(text, Lean.PAST) == read(text, Lean.FUTURE) == in_utc


@pytest.mark.parametrize(
    ("text", "past", "future"),
    [
        ("02:00", "2026-03-04 01:00:00", "2026-03-05 01:00:00"),
        ("23:00", "2026-03-03 22:00:00", "2026-03-04 22:00:00"),
        ("monday 9am", "2026-03-02 08:00:00", "2026-03-09 08:00:00"),
        ("wed 13:00", "2026-02-25 12:00:00", "2026-03-04 12:00:00"),
        ("2h", "2026-03-04 09:00:00", "2026-03-04 13:00:00"),
    ],
)
def test_a_time_that_does_not_is_the_nearest_one(text, past, future):
    assert (read(text, Lean.PAST), read(text, Lean.FUTURE)) == (past, future)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/01/2026", "ambiguous"),
        ("1.3.26 02:00", "ambiguous"),
        ("2026-10-25 02:30", r"twice.*02:30:00\+02:00 or .*02:30:00\+01:00"),
        ("2026-03-29 02:30", "clocks skip it in Europe/Paris"),
        ("2026-03-01 02:00 CST", "CST as an offset"),
        ("2026-03-01 02:00 Europe/Pariss", "Europe/Paris'"),
        ("Mon 2026-03-01 02:00", "is a Sunday"),
        ("2026-02-30", "day"),
        ("25:00", "hour"),
        ("13pm", "hour"),
        ("0001-01-01 00:00", "0001"),
        ("9999-01-01", "8999"),
        ("in 2h ago", "write it like"),
        ("in 2 months", "span"),
        ("in 1M", "span"),
        ("1772330400", "write it like"),
        ("soon", "write it like"),
        ("", "write it like"),
    ],
)
def test_a_doubtful_time_is_refused(text, cause):
    with pytest.raises(Invalid, match=cause):
        read(text)


def test_a_day_lasts_until_its_last_second_however_long_it_is():
    day = parse_time("2026-03-29", PARIS, NOW, Lean.PAST)
    assert day.last - day.first == timedelta(hours=23, seconds=-1)


def test_without_a_zone_the_local_one_applies_with_its_changes():
    assert read("2026-01-15 02:00", zone=None) == "2026-01-15 07:00:00"
    assert read("2026-07-15 02:00", zone=None) == "2026-07-15 06:00:00"
    with pytest.raises(Invalid, match="twice"):
        read("2026-11-01 01:30", zone=None)


@pytest.mark.parametrize("zone", ["Europe/Paris", "Asia/Kathmandu", "America/Sao_Paulo", None])
def test_a_time_as_it_is_shown_can_be_typed_back(zone):
    zone = zone and load_zone(zone)
    for hours in range(0, 24 * 9, 1):
        moment = datetime(2026, 10, 24, 0, 30, tzinfo=UTC) + timedelta(hours=hours)
        for shown in (stamp(moment, zone), dated(moment, zone)):
            assert parse_time(shown, zone, NOW, Lean.PAST).first == moment


def test_units_may_be_spelled_out():
    assert (
        parse_typed_span("1 hour 30 mins")
        == parse_typed_span("90m")
        == parse_typed_span("5400 Seconds")
    )
