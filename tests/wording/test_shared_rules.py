"""The CLI and the dashboard read what is typed by the same rules."""

from datetime import UTC, datetime, timedelta

import pytest

from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.schedule_form import edited
from tocsin.wording.typed_times import Lean, parse_time
from tocsin.wording.values import parse_labels, parse_object

PARIS = load_zone("Europe/Paris")
NOW = datetime(2026, 3, 4, 11, 0, tzinfo=UTC)


def from_form(**typed):
    return edited(Schedule(time_zone=PARIS.key), typed)[0]


@pytest.mark.parametrize(
    ("text", "in_utc"),
    [
        ("20300301T0200", "2030-03-01 01:00:00"),
        ("2030-03-01T02", "2030-03-01 01:00:00"),
        ("2030-W09-5 02:00Z", "2030-03-01 02:00:00"),
        ("2030W095", "2030-02-28 23:00:00"),
        ("20300301", "2030-02-28 23:00:00"),
        ("2030-03-01 02:00:00,5", "2030-03-01 01:00:00.5"),
        ("1971-03-01 02:00:00-00:44:30", "1971-03-01 02:44:30"),
        ("Fri 2030-03-01 02:00:00 CET", "2030-03-01 01:00:00"),
        ("2030/3/1 2am Asia/Tokyo", "2030-02-28 17:00:00"),
    ],
)
def test_a_time_means_the_same_in_a_flag_and_in_a_form(text, in_utc):
    moment = datetime.fromisoformat(f"{in_utc}Z")
    assert parse_time(text, PARIS, NOW, Lean.FUTURE).first == moment
    assert from_form(end_time=text).end_time.ToDatetime(UTC) == moment


def test_a_day_is_a_whole_day_however_it_is_written():
    days = {parse_time(text, PARIS, NOW, Lean.PAST) for text in ("2030-03-01", "20300301")}
    assert [day.last - day.first for day in days] == [timedelta(days=1, seconds=-1)]


@pytest.mark.parametrize("text", ["2030-03-01+01:00", "2001011200"])
def test_what_only_looks_like_iso_8601_is_refused(text):
    with pytest.raises(Invalid, match="is not a time"):
        from_form(end_time=text)


def test_a_form_takes_an_end_that_stands_for_never():
    assert from_form(end_time="9999-12-31").end_time.ToDatetime(UTC).year == 9999


def test_a_form_takes_units_that_are_spelled_out():
    assert from_form(jitter="2 hours").jitter.ToTimedelta() == timedelta(hours=2)


def test_a_key_may_be_repeated_only_with_the_same_value():
    assert parse_labels(["a=1", "a=1"]) == dict(from_form(labels="a=1\na = 1").labels) == {"a": "1"}
    assert parse_object('{"a": [1], "a": [1]}') == {"a": [1]}
    with pytest.raises(Invalid, match="'a' is given 2 times"):
        parse_labels(["a=1", "a=2"])
    with pytest.raises(Invalid, match="'a' is given 2 times"):
        parse_object('{"a": 1, "a": true}')
