"""Flags are made from the protos, and write themselves into messages."""

from collections import defaultdict
from datetime import UTC, datetime

import pytest
from cyclopts import App

from tocsin.cli import main
from tocsin.cli.behaviors import NO_BEHAVIOR_FLAGS, BehaviorFlags
from tocsin.cli.flags.schedules import NO_SCHEDULE_FLAGS, ScheduleFlags
from tocsin.cli.flags.writing import given, write_flags
from tocsin.domain.errors import Invalid
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.inputs import inputs_of

app = App(default_parameter=main.app.default_parameter, result_action="return_value")


@app.command
def behavior(*, flags: BehaviorFlags = NO_BEHAVIOR_FLAGS):
    return flags


@app.command
def schedule(*, flags: ScheduleFlags = NO_SCHEDULE_FLAGS):
    return flags


def registered(*flags):
    message = Behavior()
    write_flags(given(app(["behavior", *map(str, flags)])), message)
    return message


@pytest.mark.parametrize(
    ("resource", "command"), [(Behavior, "behavior register"), (Schedule, "schedule update")]
)
def test_every_field_has_a_flag_of_its_own_in_the_help(resource, command):
    group, name = command.split()
    arguments = main.load(group)[name].assemble_argument_collection(
        default_parameter=main.app.default_parameter
    )
    shown = [argument.name for argument in arguments if argument.show]
    assert len(shown) == len(set(shown))
    owners = defaultdict(set)
    for field in inputs_of(resource.DESCRIPTOR):
        assert {f"--{field.flag}", f"--{field.flag}-env"} & {*shown}
        owners[field.flag].add(field.field.message_type or field.field)
    assert [flag for flag in owners if len(owners[flag]) > 1] == []


def test_a_shared_flag_goes_to_the_chosen_executor(tmp_path):
    (tmp_path / "ca").write_text("PEM\n")
    assert registered("--webhook", "https://a/", "--executor-ca", tmp_path / "ca") == Behavior(
        webhook={"url": "https://a/", "tls": {"ca_certificate": "PEM"}}
    )
    assert registered("--grpc", "a:1", "--executor-tls", "--idempotent") == Behavior(
        grpc={"address": "a:1", "tls": {}}, idempotent=True
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--grpc a:1 --webhook http://a/", "give only one of --grpc.* --webhook"),
        ("--grpc a:1 --format vcf", "--format is for --webhook, not --grpc"),
        ("--webhook http://a/ --batch", "--batch is for --grpc, not --webhook"),
        ("--secret-env A --secret-file b", "give only one of --secret-env and --secret-file"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(flags, message):
    with pytest.raises(Invalid, match=message):
        registered(*flags.split())


def test_a_zero_is_given_and_times_are_read_in_the_new_zone():
    stored = Schedule(cron="@daily", max_runs=5)
    flags = app(["schedule", "--max-runs", "0", "--at", "2090-01-01 09:00", "--zone", "Asia/Tokyo"])
    assert sorted(flags.write_into(stored)) == ["at", "max_runs", "time_zone"]
    assert stored == Schedule(at=datetime(2090, 1, 1, tzinfo=UTC), time_zone="Asia/Tokyo")


@pytest.mark.parametrize(("backoff", "keeps_factor"), [("exponential", True), ("fixed", False)])
def test_a_change_of_the_backoff_in_force_drops_its_numbers(backoff, keeps_factor):
    in_force = RetryPolicy(backoff="BACKOFF_EXPONENTIAL", factor=3)
    stored = Schedule(cron="@daily", retry_policy={"factor": 3}, effective_retry_policy=in_force)
    app(["schedule", "--backoff", backoff]).write_into(stored)
    assert stored.retry_policy.HasField("factor") == keeps_factor
