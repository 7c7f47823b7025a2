"""What programs can read of a refusal."""

import re
import subprocess
import sys
from datetime import timedelta

import grpc
import pytest
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo
from google.rpc.status_pb2 import Status

from tests.api.vocabulary import over_both_transports
from tests.support.manual import ROOT, blocks
from tests.support.tools import require
from tocsin.domain.errors import ErrorReason


def details(call, *args, **fields):
    """The `ErrorInfo`, and the description of each wrong field."""
    with pytest.raises(grpc.RpcError) as raised:
        call(*args, **fields)
    error = raised.value
    status = Status.FromString(dict(error.trailing_metadata())["grpc-status-details-bin"])
    # The standard libraries refuse details that disagree with the status.
    assert (status.code, status.message) == (error.code().value[0], error.details())
    info, wrong = ErrorInfo(), BadRequest()
    assert all(detail.Unpack(info) or detail.Unpack(wrong) for detail in status.details)
    return info, {v.field: v.description for v in wrong.field_violations}


@over_both_transports
def test_every_wrong_field_of_a_schedule_is_named(tocsin):
    wrong_values = {
        "cron": "0 25 * * *",
        "time_zone": "Europe/Pari",
        "display_name": "x" * 256,
        "labels": {"": "x"},
        "max_runs": -1,
        "jitter": -timedelta(seconds=1),
        "overlap": 99,
        "exclusions": [{"first_date": "soon"}],
        "arguments": {"n": 2.0**60},
    }
    policy = {"max_retries": 1001, "backoff": "BACKOFF_EXPONENTIAL", "factor": 0.5}
    info, wrong = details(tocsin.create, **wrong_values, retry_policy=policy)
    assert (info.domain, info.reason) == ("tocsin", "INVALID_VALUE")
    names = [*wrong_values, "retry_policy.max_retries", "retry_policy.factor"]
    assert wrong.keys() == {f"schedule.{name}" for name in names}
    assert "Europe/Paris" in wrong["schedule.time_zone"]


def test_a_value_that_cannot_be_read_is_not_also_called_missing(tocsin):
    assert [*details(tocsin.create, every=-timedelta(hours=1))[1]] == ["schedule.every"]


def test_every_wrong_field_of_a_behavior_is_named(tocsin):
    behavior = {
        "behavior_id": "two words",
        "grpc": {"address": "http://nowhere", "tls": {"ca_certificate": "x"}},
        "max_concurrency": -1,
        "timeout": -timedelta(seconds=1),
    }
    names = ["behavior_id", "grpc.address", "grpc.tls.ca_certificate", "max_concurrency", "timeout"]
    _, wrong = details(tocsin.call, "RegisterBehavior", behavior=behavior)
    assert wrong.keys() == {f"behavior.{name}" for name in names}


@pytest.mark.parametrize(("count", "text"), [(3, "x"), (1000, "x"), (50, "語" * 60)])
def test_an_apply_names_as_many_as_fit_and_says_if_there_are_more(tocsin, count, text):
    schedules = [
        {"schedule_id": f"s{n}", "behavior_id": tocsin.id, "cron": "@daily", "time_zone": text}
        for n in range(count)
    ]
    info, wrong = details(tocsin.call, "ApplySchedules", schedules=schedules)
    assert [*wrong] == [f"schedules[{n}].time_zone" for n in range(len(wrong))]
    assert len(wrong) >= 3
    assert ("more_violations" in info.metadata) == (len(wrong) < count)


@over_both_transports
def test_refusals_with_one_code_have_their_own_reasons(tocsin):
    tocsin.create()
    ended = tocsin.wait(tocsin.trigger()).execution_id
    for (info, wrong), expected in (
        (details(tocsin.create), ("ID_TAKEN", "schedule.schedule_id")),
        (details(tocsin.update, etag="old", max_runs=1), ("STALE_ETAG", "schedule.etag")),
        (details(tocsin.update, behavior_id="none"), ("NOT_FOUND", "schedule.behavior_id")),
        (details(tocsin.call, "DeleteBehavior", behavior_id=tocsin.id), ("BEHAVIOR_IN_USE",)),
        (details(tocsin.call, "CancelExecution", execution_id=ended), ("EXECUTION_ENDED",)),
        (details(tocsin.call, "ListSchedules", page_size=-1), ("INVALID_VALUE", "page_size")),
    ):
        assert (info.reason, *wrong) == expected


def test_grpcurl_shows_the_details(tocsin):
    command = [require("grpcurl"), "-plaintext", tocsin.server.address]
    ran = subprocess.run([*command, "tocsin.v1.ClusterService/GetStatus"], capture_output=True)
    assert b'"reason": "TOKEN_MISSING"' in ran.stderr


def test_the_manual(tocsin):
    page = (ROOT / "docs/reference/errors.md").read_text()
    assert sorted(re.findall(r"(?m)^\| `([A-Z_]+)` ", page)) == sorted(ErrorReason)
    (program,) = blocks("docs/reference/errors.md", "python")
    env = {
        "TOCSIN_SERVER": tocsin.server.address,
        "TOCSIN_TOKEN": tocsin.server.flags["admin_token"],
    }
    output = subprocess.check_output([sys.executable, "-c", program], env=env, text=True)
    assert output.split() == ["INVALID_VALUE", "schedule.schedule_id", "schedule.cron"]
