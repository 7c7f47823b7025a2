from datetime import UTC, datetime, timedelta

import pytest

from tocsin.domain.errors import Invalid
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.merging import merge
from tocsin.web.schedule_form import edited, refused_controls, texts_of, touched

STORED = Schedule(
    schedule_id="backup",
    display_name="two\nlines",
    labels={"a=b": " spaced ", "note": "two\nlines"},
    every=timedelta(seconds=90, microseconds=1),
    time_zone="Europe/Berlin",
    behavior_id="job",
    arguments={"days": 30, "ratio": 0.1, "nothing": None, "text": "é\n"},
    retry_policy={"backoff": "BACKOFF_EXPONENTIAL", "max_retries": 0, "factor": 1.1},
    start_time={"seconds": 1_900_000_000, "nanos": 123_456_789},
    exclusions=[{"first_date": "2030-12-24", "last_date": "2030-12-26"}],
    overlap="OVERLAP_ALLOW",
)


def form_of(stored, **typed):
    shown = texts_of(stored)
    return shown | typed | {f"shown.{name}": text for name, text in shown.items()}


def send(stored=STORED, **typed):
    """The edit that a browser would ask for."""
    schedule, mask = edited(stored, touched(form_of(stored, **typed)))
    return schedule, list(mask.paths)


def test_a_form_sent_back_untouched_changes_nothing():
    assert send() == (STORED, [])


def test_only_what_was_touched_is_in_the_mask():
    schedule, paths = send(jitter="5m", time_zone="Asia/Tokyo")
    assert paths == ["jitter", "time_zone"]
    assert schedule.jitter.ToTimedelta() == timedelta(minutes=5)
    assert schedule.start_time == STORED.start_time


def test_one_part_of_the_retry_policy_leaves_the_others():
    schedule, paths = send(retry_delay="2s")
    assert paths == ["retry_policy"]
    assert schedule.retry_policy.HasField("max_retries")
    assert schedule.retry_policy.factor == 1.1


def test_an_emptied_retry_policy_goes_back_to_the_behaviors():
    schedule, paths = send(backoff="", max_retries="", factor="")
    assert paths == ["retry_policy"]
    assert not schedule.HasField("retry_policy")


def test_a_new_label_leaves_awkward_ones_as_they_are():
    schedule, _ = send(labels=texts_of(STORED)["labels"] + "\n\n team = ops ")
    assert dict(schedule.labels) == {**STORED.labels, "team": "ops"}


def test_arguments_and_exclusions_read_back_as_they_were_shown():
    shown = texts_of(STORED)
    assert '"days": 30,' in shown["arguments"]
    retyped = {name: shown[name] + "\n" for name in ("arguments", "exclusions")}
    assert send(**retyped) == (STORED, ["arguments", "exclusions"])


def test_only_the_chosen_timing_counts():
    assert send(cron="half typed") == (STORED, [])
    schedule, paths = send(timing="at", at="2030-07-01 02:00", every="nonsense")
    assert paths == ["at"]
    assert schedule.at.ToDatetime(UTC) == datetime(2030, 7, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"every": "10"}, "every: '10' is not a span"),
        ({"timing": "cron"}, "cron: say when"),
        ({"time_zone": "Berlin"}, "time_zone: .*Europe/Berlin"),
        ({"end_time": "2030-10-27 02:30"}, "end_time: the clocks change"),
        ({"end_time": "2030-03-31 02:30"}, "end_time: the clocks change"),
        ({"end_time": "0001-01-01 00:00"}, "end_time: .* is not a time"),
        ({"max_runs": "99999999999"}, "max_runs: .* is not a whole number"),
        ({"factor": "1,5"}, "factor: '1,5' is not a number"),
        ({"labels": "team"}, "labels: 'team' has no name and value"),
        ({"labels": "a=1\na=2"}, "labels: 'a' is given 2 times"),
        ({"arguments": "{days: 3}"}, "arguments: .*line 1 column 2"),
        ({"arguments": "[1]"}, "arguments: write a JSON object"),
        ({"arguments": '{"a": 1, "a": 2}'}, "arguments: 'a' is given 2 times"),
        ({"arguments": '{"id": 9007199254740993}'}, "would be rounded"),
        ({"arguments": '{"a": NaN}'}, "JSON cannot hold"),
        ({"arguments": "[" * 100_000}, "nested too deeply"),
    ],
)
def test_what_cannot_be_read_is_refused_by_field(typed, message):
    with pytest.raises(Invalid, match=message) as refusal:
        send(**typed)
    (control,) = refused_controls(refusal.value)
    assert control in {*typed, *typed.values()}


def test_a_chained_schedule_keeps_its_parent():
    child = Schedule(after={"schedule_id": "dump", "outcome": "AFTER_OUTCOME_ANY"})
    assert send(child) == (child, [])
    schedule, paths = send(child, display_name="Upload", cron="half typed")
    assert (schedule.after, paths) == (child.after, ["display_name"])
    schedule, paths = send(child, after_outcome="failure")
    assert (schedule.after.schedule_id, paths) == ("dump", ["after"])
    assert send(child, timing="every", every="1h") == (Schedule(every={"seconds": 3600}), ["every"])


def test_a_first_retry_policy_starts_from_the_behaviors():
    inherited = RetryPolicy(backoff="BACKOFF_QUADRATIC", factor=2, max_retries=9)
    schedule, _ = edited(Schedule(), {"max_retries": "5", "factor": ""}, inherited)
    assert schedule.retry_policy == RetryPolicy(
        backoff="BACKOFF_QUADRATIC", factor=2, max_retries=5
    )
    assert not edited(Schedule(), {"max_retries": ""}, inherited)[0].HasField("retry_policy")
    assert edited(STORED, {"max_retries": "5"}, inherited)[0].retry_policy.factor == 1.1


def test_two_edits_are_merged_by_key():
    before = Schedule(arguments={"a": 1, "b": 1, "c": 1, "in": {"x": 1}}, labels={"k": "1"})
    theirs = Schedule(arguments={"a": True, "b": 1, "in": {"x": 2}}, labels={"k": "1", "t": "2"})
    form = form_of(before, arguments='{"a": 1, "c": 1, "in": {"x": 1, "y": 3}}', labels="y=3")
    edit = merge(form, theirs)
    merged, _ = edited(theirs, edit.changes)
    assert edit.clashes == []
    assert merged == Schedule(
        arguments={"a": True, "in": {"x": 2, "y": 3}}, labels={"t": "2", "y": "3"}
    )


@pytest.mark.parametrize(
    ("theirs", "typed", "clashes"),
    [
        ({"arguments": {"a": 2}}, {"arguments": '{"a": 3}'}, [("Arguments › a", "2", "3")]),
        ({"arguments": {"a": 2}}, {"arguments": ""}, [("Arguments › a", "2", "")]),
        ({"arguments": {"a": 2}}, {"arguments": '{"a":2}'}, []),
        ({"cron": "@weekly"}, {"cron": "@hourly"}, [("Cron", "@weekly", "@hourly")]),
        ({"cron": "@weekly"}, {"timing": "every", "every": "1h"}, [("Cron", "@weekly", "")]),
        ({"cron": "@weekly"}, {"display_name": "Mine"}, []),
    ],
)
def test_only_two_changes_of_one_thing_clash(theirs, typed, clashes):
    before = {"cron": "@daily", "arguments": {"a": 1}}
    assert (
        merge(form_of(Schedule(**before), **typed), Schedule(**before | theirs)).clashes == clashes
    )


def test_a_text_that_cannot_be_read_is_merged_once_it_is_mended():
    theirs = Schedule(arguments={"theirs": 1})
    edit = merge(form_of(Schedule(), arguments="{oops"), theirs)
    mended = {"arguments": '{"mine": 2}', "shown.arguments": edit.shown["arguments"]}
    assert {*edited(theirs, merge(mended, theirs).changes)[0].arguments} == {"mine", "theirs"}
