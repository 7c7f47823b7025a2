"""Fields are paired by name, so one that the domain lacks would be dropped without a word."""

from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.message_factory import GetMessageClass

from tocsin.api.convert.behaviors import behavior_message, read_behavior
from tocsin.api.convert.schedules import definition_message, read_schedule
from tocsin.delivery.endpoints import check_executor, check_secrets
from tocsin.descriptors import Kind, info, is_list, kind_of, settable
from tocsin.domain.behavior import StoredBehavior, check_behavior
from tocsin.domain.errors import Invalid
from tocsin.domain.schedule import EDITABLE_FIELDS, check_schedule
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.inputs import inputs_of

TIME = datetime(2030, 1, 2, 3, 4, 5, 6, tzinfo=UTC)
SAMPLES = {
    # It also serves as a URL, whose secret path reads back like this.
    Kind.TEXT: ["https://example.com/***"],
    Kind.DATE: ["2030-12-24"],
    Kind.BOOL: [True],
    Kind.COUNT: [7],
    Kind.NUMBER: [1.5],
    Kind.TIME: [TIME, datetime(1969, 1, 1, 0, 0, 0, 5, tzinfo=UTC)],
    Kind.SPAN: [timedelta(seconds=90, microseconds=1)],
    Kind.JSON: [{"keep": 7}],
    Kind.MAP: [{"team": "ops"}],
}


def samples(field):
    """Values that between them set every field below this one, and every value of each enum."""
    if field.enum_type:
        values = [value.number for value in field.enum_type.values[1:]]
    elif kind_of(field) is Kind.MESSAGE:
        kind, fields = GetMessageClass(field.message_type), settable(field.message_type).values()
        each = {f.name: samples(f) for f in fields if not info(f).write_only}
        base = {name: values[0] for name, values in each.items()}
        values = [kind(**base | {name: v}) for name in each for v in each[name]] or [kind()]
    else:
        values = SAMPLES[kind_of(field)]
    return [[value] for value in values] if is_list(field) else values


@pytest.mark.parametrize("name", sorted(settable(Schedule.DESCRIPTOR).keys() - {"state"}))
def test_a_schedule_keeps_every_field_and_lets_it_be_edited(name):
    for value in samples(Schedule.DESCRIPTOR.fields_by_name[name]):
        sent = Schedule(**{name: value})
        assert getattr(definition_message(read_schedule(sent)), name) == getattr(sent, name)
    assert name in ("schedule_id", *EDITABLE_FIELDS)


@pytest.mark.parametrize("name", settable(Behavior.DESCRIPTOR))
def test_a_behavior_keeps_every_field_and_returns_no_secret(name):
    field = Behavior.DESCRIPTOR.fields_by_name[name]
    for value in samples(field):
        sent = Behavior(**{"grpc": {"address": "a:1"}, name: value})
        behavior, secrets = read_behavior(sent)
        returned = getattr(behavior_message(StoredBehavior(behavior, None, TIME, TIME)), name)
        if info(field).write_only:
            assert (returned, getattr(secrets, name)) == ("", value)
        else:
            assert returned == getattr(sent, name)


def check(message):
    if isinstance(message, Schedule):
        return check_schedule(read_schedule(message))
    behavior, secrets = read_behavior(message)
    check_behavior(behavior)
    check_executor(behavior.executor)
    return check_secrets(behavior.executor, secrets)


PAST_ANY_LIMIT = {
    Kind.TEXT: "x" * 1_000_000,
    Kind.COUNT: -1,
    Kind.NUMBER: float("inf"),
    Kind.SPAN: timedelta(days=200 * 365),
    Kind.JSON: {"text": "x" * 1_000_000},
    Kind.MAP: dict.fromkeys(map(str, range(2000)), ""),
}
SOUND = [
    Schedule(schedule_id="a", behavior_id="b", cron="@daily"),
    Behavior(behavior_id="b", grpc={"address": "a:1"}),
    Behavior(behavior_id="b", webhook={"url": "https://a/", "format": 2}, secret="s" * 32),
    Behavior(behavior_id="b", webhook={"url": "https://a/", "format": 3}),
    Behavior(
        behavior_id="b",
        email={"smtp_url": "smtp://a", "from_address": "a@a", "to_addresses": ["b@b"]},
    ),
]


@pytest.mark.parametrize("sound", SOUND, ids=["schedule", "grpc", "webhook", "plain", "email"])
def test_every_field_has_a_limit(sound):
    check(sound)
    for field in inputs_of(sound.DESCRIPTOR):
        many = is_list(field.field) and field.kind is not Kind.ENUM
        value = samples(field.field)[0] * 20_000 if many else PAST_ANY_LIMIT.get(field.kind)
        if value is not None:
            message = type(sound).FromString(sound.SerializeToString())
            field.set(message, value)
            with pytest.raises(Invalid):
                check(message)
                pytest.fail(f"{field.name} has no limit")


def test_each_unreadable_value_is_named_by_its_path():
    wrong = Schedule(every={"seconds": -1}, retry_policy={"backoff": 99}, exclusions=[{}])
    sent = Schedule(schedule_id="a", behavior_id="b")
    sent.MergeFrom(wrong)
    with pytest.raises(Invalid) as refusal:
        read_schedule(sent)
    fields = [violation.field for violation in refusal.value.violations]
    assert fields == ["every", "exclusions", "retry_policy.backoff"]
