"""A bad value or a passed limit is refused by name, and changes nothing."""

import pytest

from tests.api.vocabulary import (
    DAY,
    HOUR,
    SECOND,
    invalid,
    nested,
    now,
    over_both_transports,
    refused,
)
from tests.support import PATIENCE
from tocsin.v1.execution_pb2 import InvokeBehaviorRequest

KIB = 1024
ONE_DAY = {"first_date": "2030-01-01"}

BAD_ARGUMENTS = {
    "large": ({"text": "x" * 256 * KIB}, "256 KiB"),
    "huge": ({"text": "x" * 8000 * KIB}, "256 KiB"),
    "deep": (nested(25), "24 levels"),
    "nan": ({"ratios": [1, float("nan")]}, "arguments.ratios[1]"),
    "infinite": ({"limit": float("-inf")}, "arguments.limit"),
    "rounded": ({"id": 2**53}, "arguments.id is 2^53"),
    "rounded-negative": ({"id": -1e300}, "arguments.id is 2^53"),
}
BAD_FIELDS = {
    "cron-unreadable": ({"cron": "every day"}, "cron"),
    "cron-february-31": ({"cron": "0 0 0 31 2 *"}, "never"),
    "cron-in-a-past-year": ({"cron": "0 0 0 1 1 ? 2001"}, "never"),
    "cron-empty": ({"cron": ""}, "cron"),
    "every-too-short": ({"every": SECOND / 2}, "every must be from 1s"),
    "every-negative": ({"every": -HOUR}, "every"),
    "at-long-past": ({"at": now() - DAY}, "give a later time"),
    "at-impossible": ({"at": {"seconds": 2**62}}, "at is not a valid time"),
    "zone": ({"time_zone": "Europe/Pariss"}, "Europe/Paris"),
    "end-before-start": ({"start_time": now() + DAY, "end_time": now()}, "end_time"),
    "max-runs": ({"max_runs": -1}, "max_runs"),
    "jitter": ({"jitter": -SECOND}, "jitter"),
    "date": ({"exclusions": [{"first_date": "2030-02-30"}]}, "YYYY-MM-DD"),
    "dates-reversed": ({"exclusions": [ONE_DAY | {"last_date": "2029-01-01"}]}, "last_date"),
    "many-exclusions": ({"exclusions": [ONE_DAY] * 1001}, "1,000"),
    "all-without-max-delay": ({"catch_up": "CATCH_UP_ALL"}, "max_delay is required"),
    "queue-without-max-delay": ({"overlap": "OVERLAP_QUEUE"}, "max_delay is required"),
    "all-with-skip": ({"catch_up": "CATCH_UP_ALL", "overlap": "OVERLAP_SKIP"}, "overlap SKIP"),
    "unknown-enum": ({"overlap": 99}, "overlap must be one of"),
    "many-retries": ({"retry_policy": {"max_retries": 1001}}, "max_retries is 1,001"),
    "factor": ({"retry_policy": {"backoff": 2, "factor": float("nan")}}, "retry_policy.factor"),
    "many-labels": ({"labels": {f"k{n}": "" for n in range(65)}}, "the limit is 64"),
    "long-label": ({"labels": {"k": "x" * 256}}, "the limit is 255"),
    "long-entity": ({"entity_id": "x" * 256}, "entity_id has 256"),
    "nul": ({"display_name": "a\0b"}, "display_name"),
} | {f"arguments-{name}": ({"arguments": a}, why) for name, (a, why) in BAD_ARGUMENTS.items()}


@pytest.mark.parametrize("case", BAD_FIELDS)
@over_both_transports
def test_a_bad_field_is_refused_on_create_and_on_update(tocsin, case):
    fields, named = BAD_FIELDS[case]
    with invalid(named):
        tocsin.create(**fields)
    good = tocsin.create()
    with invalid(named):
        tocsin.update(**fields)
    assert (tocsin.get(), tocsin.history()) == (good, [good.future])


@pytest.mark.parametrize("case", BAD_ARGUMENTS)
@over_both_transports
def test_bad_arguments_start_no_run(tocsin, case):
    arguments, named = BAD_ARGUMENTS[case]
    with invalid(named):
        tocsin.invoke(arguments=arguments)
    assert tocsin.history() == []


@over_both_transports
def test_arguments_too_deep_for_protobuf_are_refused_by_name_too(tocsin):
    request = InvokeBehaviorRequest(behavior_id=tocsin.id)
    level = request.arguments
    for _ in range(40):
        level = level.get_or_create_struct("in")
    with invalid("24 levels"):
        tocsin.send("InvokeBehavior", request)


@over_both_transports
def test_values_right_at_each_limit_are_taken_and_delivered(tocsin, transport):
    arguments = nested(24) | {"id": 2**53 - 1, "text": "x" * 255 * KIB}
    tocsin.id = transport.ljust(255, "é")
    tocsin.register()
    schedule = tocsin.start(
        arguments=arguments,
        labels={f"k{n}": "x" * 255 for n in range(64)},
        retry_policy={"max_retries": 1000},
        exclusions=[{"first_date": "2001-01-01"}] * 1000,
    )
    assert tocsin.calls(1)[0].request.arguments == schedule.arguments == arguments


def test_a_schedule_needs_a_timing_a_known_behavior_and_a_plain_id(tocsin):
    with invalid("cron, every or at is required"):
        tocsin.create(every=None)
    with invalid("behavior_id is required"):
        tocsin.create(behavior_id="")
    with refused("NOT_FOUND", "behavior_id", f"did you mean {tocsin.id!r}"):
        tocsin.create(behavior_id=tocsin.id[:-1])
    with invalid("schedule_id has 256 characters"):
        tocsin.create(schedule_id="x" * 256)
    with invalid("write 'nightly-backup'"):
        tocsin.create(schedule_id="nightly backup")
    assert tocsin.history() == []


def test_a_zone_in_which_the_cron_never_fires_is_refused(tocsin):
    tocsin.create(cron="0 * 2 * MAR SUN#2")
    with invalid("never fires", "America/New_York"):
        tocsin.update(time_zone="America/New_York")


def test_a_mistyped_schedule_id_gets_a_suggestion(tocsin):
    tocsin.create(schedule_id="nightly-backup")
    with refused("NOT_FOUND", "did you mean 'nightly-backup'"):
        tocsin.get("nigthly-backup")


@over_both_transports
def test_an_apply_takes_a_thousand_schedules_at_most(tocsin):
    many = [tocsin.definition(schedule_id=f"many-{n}") for n in range(1001)]
    with invalid("schedules", "1,000"):
        tocsin.call("ApplySchedules", schedules=many)


@pytest.mark.parametrize("rpc", ["GetExecution", "WaitExecution", "CancelExecution"])
def test_an_unknown_execution_is_not_found(tocsin, rpc):
    for execution_id in ("nightly", "00000000-0000-0000-0000-000000000000"):
        with refused("NOT_FOUND", "execution_id", execution_id):
            tocsin.call(rpc, execution_id=execution_id)


@over_both_transports
def test_bytes_that_are_no_request_are_an_invalid_argument(tocsin):
    get = tocsin.server.api.channel.unary_unary("/tocsin.v1.ScheduleService/GetSchedule")
    bearer = ("authorization", f"Bearer {tocsin.server.flags['admin_token']}")
    with invalid("GetScheduleRequest"):
        get(b"\xff\xff", timeout=PATIENCE, metadata=[bearer])
