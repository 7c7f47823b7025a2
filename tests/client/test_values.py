import dataclasses
import re
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from google.protobuf import descriptor_pool
from hypothesis import given, settings
from hypothesis import strategies as st

from tocsin import client
from tocsin.client import Backoff, Exclusion, RetryPolicy, Schedule, enums, keywords, records
from tocsin.client.conversion import from_message, to_message
from tocsin.client.keywords import ScheduleFields
from tocsin.structs import from_struct, to_struct
from tocsin.v1 import execution_pb2, schedule_pb2

SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.text(),
    st.integers(-(2**53) + 1, 2**53 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
)
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 0


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.dictionaries(st.text(), JSON, max_size=3))
def test_json_values_survive_a_struct(values):
    assert from_struct(to_struct(values)) == values


def test_two_timings_are_refused():
    with pytest.raises(ValueError, match="every cannot be given with cron"):
        to_message(schedule_pb2.Schedule, cron="@daily", at=None, every=timedelta(1))


def test_whole_numbers_come_back_as_ints_while_they_are_exact():
    values = from_struct(to_struct({"a": 30, "b": 2.0, "c": 0.5, "d": 1e300, "e": True}))
    assert [type(value) for value in values.values()] == [int, int, float, float, bool]


def test_24_levels_are_allowed():
    assert from_struct(to_struct(nested(24))) == nested(24)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"ids": [1, 2**53]}, "arguments.ids[1] is 2^53 or more"),
        ({"id": -(10**400)}, "arguments.id is 2^53 or more"),
        ({"a": {"b": float("nan")}}, "arguments.a.b is nan"),
        ({"a": {1: 2}}, "arguments.a has the key 1"),
        ({"a": b"bytes"}, "arguments.a is of type bytes"),
        ({"a": "\udc80"}, "arguments.a has text that is not valid Unicode"),
        (nested(25), "more than 24 levels"),
        ([1], "arguments must be a dict"),
    ],
)
def test_what_a_struct_would_change_is_refused(values, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        to_struct(values)


def test_a_schedule_survives_its_message():
    fields = {
        "every": timedelta(minutes=1, microseconds=5),
        "start_time": datetime(2030, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))),
        "labels": {"team": "ops"},
        "arguments": {"keep": 30, "paths": ["/etc"]},
        "retry_policy": RetryPolicy(backoff=Backoff.FIXED, max_retries=0, retry_delay=timedelta(0)),
        "exclusions": (
            Exclusion(date(2030, 12, 24)),
            Exclusion(date(2031, 1, 1), date(2031, 1, 2)),
        ),
        "overlap": "QUEUE",
    }
    schedule = from_message(Schedule, to_message(schedule_pb2.Schedule, **fields))
    assert {name: getattr(schedule, name) for name in fields} == fields
    assert schedule.start_time.tzinfo is UTC
    assert (schedule.cron, schedule.at, schedule.catch_up, schedule.future) == (None,) * 4


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"at": datetime.fromisoformat("2030-01-01T00:00")}, "at has no time zone"),
        ({"every": 60}, "every must be a timedelta, not int"),
        ({"overlap": "skip"}, "overlap must be one of SKIP, QUEUE, REPLACE, ALLOW, not 'skip'"),
        ({"labels": {"tier": 1}}, "labels must be made of strings"),
        ({"exclusions": "2030-01-01"}, "exclusions must be a list"),
        ({"retry_policy": {"retries": 1}}, "RetryPolicy has no field 'retries'"),
        ({"cron": 5}, "cron must be a string"),
        ({"overlap": ["SKIP"]}, "overlap must be one of"),
        ({"max_runs": 1.5}, "max_runs must be an int, not float"),
        ({"max_runs": 2**31}, "max_runs must be a number under 2^31"),
        ({"max_runs": True}, "max_runs must be a number"),
    ],
)
def test_a_wrong_value_is_named(fields, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        to_message(schedule_pb2.Schedule, **fields)


MESSAGE_NAMES = {
    "ExecutorTls": "Tls",
    "Explanation": "ExplainScheduleResponse",
    "Forecast": "ForecastDispatchResponse",
    "Preview": "PreviewScheduleResponse",
    "Status": "GetStatusResponse",
    "WorkerInfo": "Worker",
}


def defined_in(module):
    exported = [getattr(client, name) for name in client.__all__]
    return [kind for kind in exported if getattr(kind, "__module__", None) == module.__name__]


@pytest.mark.parametrize("record", defined_in(records))
def test_records_have_the_fields_of_their_messages(record):
    name = MESSAGE_NAMES.get(record.__name__, record.__name__)
    message = descriptor_pool.Default().FindMessageTypeByName(f"tocsin.v1.{name}")
    expected = set(message.fields_by_name) - {"secret", "next_page_token"}
    assert {field.name for field in dataclasses.fields(record)} == expected


@pytest.mark.parametrize("kind", defined_in(enums))
def test_enums_have_the_values_of_the_api(kind):
    enum = descriptor_pool.Default().FindEnumTypeByName(f"tocsin.v1.{kind.__name__}")
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    assert [prefix + member for member in kind] == [value.name for value in enum.values[1:]]


@pytest.mark.parametrize(
    ("filters", "request_type"),
    [
        (keywords.ScheduleFilter, schedule_pb2.ListSchedulesRequest),
        (keywords.ExecutionFilter, execution_pb2.ListExecutionsRequest),
        (keywords.EventFilter, execution_pb2.WatchExecutionsRequest),
    ],
)
def test_every_filter_of_the_api_is_a_keyword(filters, request_type):
    fields = set(request_type.DESCRIPTOR.fields_by_name) - {"page_size", "page_token", "cursor"}
    assert set(filters.__annotations__) == fields


def test_every_keyword_of_a_schedule_is_a_field():
    assert set(ScheduleFields.__annotations__) < set(
        schedule_pb2.Schedule.DESCRIPTOR.fields_by_name
    )
