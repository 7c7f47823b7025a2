"""What is particular to the Connect protocol. Tests with a `transport` show what is not."""

import gzip
import json

import pytest

from tests.api.vocabulary import DAY, now
from tests.http_api.calls import ADMIN_TOKEN, opened, send
from tests.support.connect import envelope, envelopes
from tests.web.site import Site
from tocsin.v1.schedule_pb2 import GetScheduleRequest, GetScheduleResponse

STREAM = {"Content_Type": "application/connect+json"}
LINES = {"Accept": "application/x-ndjson"}


def post(tocsin, rpc, body=None, **headers):
    return send(tocsin.server, "POST", rpc, body, **headers)


def reason(error):
    return error["details"][0]["debug"]["reason"]


def test_json_takes_either_name_of_a_field_and_binary_gives_the_same(tocsin):
    schedule = {"scheduleId": tocsin.id, "behavior_id": tocsin.id, "every": "90s", "at": None}
    body = gzip.compress(json.dumps({"schedule": schedule | {"retryPolicy": {}}}).encode())
    created = post(tocsin, "CreateSchedule", body, Content_Encoding="gzip").json["schedule"]
    assert (created["behaviorId"], created["retryPolicy"]) == (tocsin.id, {})

    edit = {"schedule": {"scheduleId": tocsin.id}, "updateMask": "retryPolicy"}
    assert "retryPolicy" not in post(tocsin, "UpdateSchedule", edit).json["schedule"]
    request = GetScheduleRequest(schedule_id=tocsin.id).SerializeToString()
    reply = post(tocsin, "GetSchedule", request, Content_Type="application/proto")
    assert reply.getheader("Content-Type") == "application/proto"
    assert GetScheduleResponse.FromString(reply.data).schedule == tocsin.get()


def test_whole_numbers_come_back_as_they_were_sent(tocsin):
    tocsin.create(arguments={"days": [3, 1.5, True]})
    assert b'{"days":[3,1.5,true]}' in post(tocsin, "GetSchedule", {"scheduleId": tocsin.id}).data


def test_a_mask_takes_either_name_of_a_field_or_of_a_label(tocsin):
    def edit(mask, **fields):
        body = {"updateMask": mask, "schedule": {"scheduleId": tocsin.id, **fields}}
        return post(tocsin, "UpdateSchedule", body).json["schedule"]

    tocsin.create(labels={"Env": "test", "team_name": "db", "cost_center": "1"})
    changed = edit("time_zone, displayName", timeZone="Asia/Tokyo", displayName="x", lock="no")
    assert (changed["timeZone"], changed["displayName"]) == ("Asia/Tokyo", "x")
    assert "lock" not in changed
    labels = {"costCenter": "2", "team_name": "web"}
    changed = edit("labels.costCenter,labels.teamName,labels.Env", labels=labels)
    assert changed["labels"] == labels | {"cost_center": "1"}


def test_a_field_that_belongs_one_level_down_is_told_where(tocsin):
    reply = post(tocsin, "CreateSchedule", {"cron": "@daily"})
    assert reply.json["message"] == "there is no field 'cron'; put it under 'schedule'"


def test_every_field_that_cannot_be_read_is_named_and_no_value_is_repeated(tocsin):
    wrong = {
        "timezone": "UTC",
        "every": "hunter2",
        "cron": "@daily",
        "startTime": "2030-01-01T00:00:00+99:99",
        "labels": {"a": 1},
        "overlap": True,
        "catchUp": "\ud800",
        "maxRuns": 2**31,
        "calendars": "hunter2",
        "exclusions": [{}, {"firstDate": []}],
        "retryPolicy": "hunter2",
        "arguments": ["hunter2"],
        "displayName": "\ud800",
    }
    reply = post(tocsin, "ApplySchedules", {"schedules": [{}, wrong]})
    found = {
        v["field"]: v["description"] for v in reply.json["details"][1]["debug"]["fieldViolations"]
    }
    assert [field.removeprefix("schedules[1].") for field in found] == [
        *("timezone", "every", "cron", "start_time", "labels", "overlap", "catch_up", "max_runs"),
        *("calendars", "exclusions[1].first_date", "retry_policy", "arguments", "display_name"),
    ]
    assert "did you mean 'time" in found["schedules[1].timezone"]
    assert '"90s"' in found["schedules[1].every"]
    assert (reply.status, b"hunter2" in reply.data) == (400, False)


BAD_REQUESTS = {
    "syntax": (b"{", {}, 400, "not valid JSON"),
    "encoding": (b'{"search": "\xff"}', {}, 400, "not valid JSON"),
    "list": (b"[]", {}, 400, "must be a JSON object"),
    "repeated-key": (b'{"search": "a", "search": "b"}', {}, 400, "given twice"),
    "nan": (b'{"pageSize": NaN}', {}, 400, "no NaN"),
    "deep": (b"[" * 100_000, {}, 400, "24 levels"),
    "many-values": (b"[" + b"0," * 1_000_000 + b"0]", {}, 429, "1,000,000 JSON values"),
    "commas-in-text": ({"search": "," * 1_000_001}, {}, 400, "search has 1,000,001 characters"),
    "large": (gzip.compress(bytes(17 << 20), 1), {"Content_Encoding": "gzip"}, 429, "16 MiB"),
    "not-gzip": (b"{}" * 20, {"Content_Encoding": "gzip"}, 400, "not encoded as"),
    "snappy": (b"{}", {"Content_Encoding": "snappy"}, 501, "gzip"),
    "form": (b"{}", {"Content_Type": "application/x-www-form-urlencoded"}, 415, "application/json"),
    "stream-type": (envelope(b"{}"), STREAM, 415, "application/json"),
    "version": (b"{}", {"Connect_Protocol_Version": "2"}, 400, "Connect-Protocol-Version"),
    "timeout": (b"{}", {"Connect_Timeout_Ms": "1s"}, 400, "Connect-Timeout-Ms"),
    "token": (b"{}", {"Authorization": "Bearer \xff"}, 401, "not valid"),
    "origin": (b"{}", {"Origin": "http://127.0.0.1:1"}, 403, "another origin"),
    "site": (b"{}", {"Sec_Fetch_Site": "same-site"}, 403, "another origin"),
}


@pytest.mark.parametrize("case", BAD_REQUESTS)
def test_a_bad_request_is_told_why(server, case):
    body, headers, status, words = BAD_REQUESTS[case]
    reply = send(server, "POST", "ListSchedules", body, **headers)
    assert (reply.status, words in reply.json["message"]) == (status, True), reply.json
    assert [line for line in server.logs if line.get("level") == "error"] == []


def test_an_unknown_address_is_not_found(server):
    for method in ("GET", "POST", "PUT", "DELETE"):
        assert send(server, method, "/v1/schedules", Authorization=None).status == 404
    mistyped = send(server, "POST", "/tocsin.v1.ScheduleService/ListSchedule")
    assert (mistyped.status, mistyped.json["code"]) == (404, "unimplemented")
    assert "/ListSchedules'?" in mistyped.json["message"]
    fetched = send(server, "GET", "ListSchedules")
    assert (fetched.status, fetched.getheader("Allow")) == (405, "POST")


def test_a_timeout_ends_a_call_and_a_stream(tocsin):
    waiting = {"executionId": tocsin.create(at=now() + DAY).future.execution_id}
    reply = post(tocsin, "WaitExecution", waiting, Connect_Timeout_Ms="100")
    assert (reply.status, reply.json["code"]) == (504, "deadline_exceeded")
    watch = tocsin.server, "POST", "WatchExecutions", envelope(b"{}")
    with opened(*watch, **STREAM, Connect_Timeout_Ms="100") as response:
        *_, (flags, end) = envelopes(response)
    assert (response.status, flags, reason(json.loads(end)["error"])) == (200, 2, "TIMED_OUT")


def test_a_stream_ends_with_its_outcome(tocsin):
    def end(rpc, body):
        with opened(tocsin.server, "POST", rpc, body, **STREAM) as response:
            *_, (flags, data) = envelopes(response)
        assert (response.status, flags) == (200, 2)
        return json.loads(data)

    run = {"executionId": tocsin.wait(tocsin.invoke()).execution_id}
    assert end("StreamLog", envelope(json.dumps(run).encode())) == {}
    for body in (b"{}", envelope(b"{}") * 2, envelope(b"{}")[:-1], envelope(b'{"cursor": "x"}')):
        assert end("WatchExecutions", body)["error"]["code"] == "invalid_argument"


def test_a_stream_in_lines_has_a_status_until_it_begins_and_then_a_last_line(tocsin):
    assert post(tocsin, "WatchExecutions").status == 415
    assert post(tocsin, "WatchExecutions", **LINES, Authorization=None).status == 401
    made = tocsin.call("CreateToken", principal=tocsin.id)
    bearer = f"Bearer {made.token}"
    with opened(tocsin.server, "POST", "WatchExecutions", **LINES, Authorization=bearer) as lines:
        assert json.loads(lines.readline())["cursor"]
        tocsin.call("RevokeToken", token_id=made.info.token_id)
        assert reason(json.loads(lines.readlines()[-1])["error"]) == "TOKEN_INVALID"


def test_the_cookie_of_the_dashboard_is_no_token(server, shared_executor):
    site = Site(server, shared_executor)
    signed_in = site.submit("/sign-in", {"token": ADMIN_TOKEN, "proof": "1-2-3"})
    cookie = signed_in.getheader("Set-Cookie").partition(";")[0]
    assert site.request("/", Cookie=cookie).status == 200
    headers = {"Cookie": cookie, "Sec_Fetch_Site": "same-origin", "Authorization": None}
    reply = send(server, "POST", "ListSchedules", **headers)
    assert (reply.status, reason(reply.json)) == (401, "TOKEN_MISSING")
