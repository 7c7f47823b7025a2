"""VCF Automation's REST calls."""

import re

import pytest

from tests.api.vocabulary import HOUR
from tests.http_api.calls import ADMIN_TOKEN, send
from tests.support import eventually
from tests.support.manual import block_with, shell
from tests.support.receiver import Receiver
from tests.support.tools import require

SCHEDULES = "entities/types/vmware/ScheduledBehaviorType/1.0.0"
BEHAVIORS = "interfaces/urn:vcloud:interface:acme:ops:1.0.0/behaviors"
HOOK = {"type": "WebHook", "href": "http://127.0.0.1:1/", "_internal_key": "hunter2"}


@pytest.fixture
def vcf(tocsin):
    """Calls as a principal of this test's own, who may invoke its behavior."""
    grant = {"principal": tocsin.id, "behavior_id": tocsin.id, "level": "ACCESS_LEVEL_INVOKE"}
    tocsin.call("SetGrant", grant=grant)
    usual = {
        "Authorization": f"Bearer {tocsin.call('CreateToken', principal=tocsin.id).token}",
        "Content_Type": "application/json;version=39.0",
    }
    return lambda method, path, body=None, **headers: send(
        tocsin.server, method, f"/cloudapi/1.0.0/{path}", body, **usual | headers
    )


def definition(behavior_id, cron="0 0 1 1 1 *", **more):
    return {
        "configuration": {"config": {"cronExpression": cron, "behaviorId": behavior_id}, **more}
    }


def test_the_script_in_the_manual(server):
    require("curl"), require("jq")
    script = block_with("docs/start/from-vcf.md", "scheduledBehaviors")
    with Receiver() as receiver:
        script = script.replace("https://hooks.example.com/cleanup", receiver.url)
        script = script.replace("http://127.0.0.1:7421", server.http_url)
        assert "https://" not in script
        output = shell(script, TOCSIN_TOKEN=ADMIN_TOKEN)
    behavior, listed, edited, state = output.splitlines()
    assert behavior == "urn:vcloud:behavior-interface:cleanup:acme:ops:1.0.0"
    assert listed.startswith("urn:vcloud:entity:vmware:ScheduledBehaviorType:")
    assert (edited, state) == ('["0 0 2 * * *",2,{"age":30}]', "DEACTIVATED")
    assert send(server, "GET", f"/cloudapi/1.0.0/entities/{listed}").status == 404


def test_a_webhook_is_called_as_vcf_would_and_its_outcome_shows(tocsin, vcf):
    with Receiver() as receiver:
        hook = HOOK | {"href": receiver.url, "execution_properties": {"invocation_timeout": 9}}
        body = {"name": "often", "execution": hook}
        assert vcf("POST", BEHAVIORS, body).status == 403
        admin = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
        defined = vcf("POST", BEHAVIORS, body, **admin)
        stored = tocsin.call("GetBehavior", behavior_id=defined.json["id"]).behavior
        assert (stored.idempotent, stored.timeout.seconds) == (True, 9)
        assert b"hunter2" not in defined.data
        stored.max_concurrency = 5
        tocsin.call("RegisterBehavior", behavior=stored)
        assert vcf("POST", BEHAVIORS, body, **admin).status == 200
        assert tocsin.call("GetBehavior", behavior_id=stored.behavior_id).behavior.max_concurrency

        body = definition(stored.behavior_id, "* * * * * *")
        made = vcf("POST", "scheduledBehaviors", body, **admin).json
        state = made["entity"]["state"]
        assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.000Z", state.pop("nextExecutionTime"))
        assert state == {
            "executionState": "ACTIVE",
            "retryCounter": 0,
            "maxRetries": 3,
            "lastExecutionTime": None,
            "lastExecutionStatus": None,
        }

        def status():
            entity = vcf("GET", f"entities/{made['id']}", **admin).json["entity"]
            return entity["state"]["lastExecutionStatus"]

        eventually(lambda: status() == "SUCCESS")
        assert vcf("DELETE", f"scheduledBehaviors/{made['id']}", **admin).status == 204
        assert "x-vcloud-signature" in receiver.requests[0].headers


def test_a_put_changes_only_what_differs(tocsin, vcf):
    def put(entity, **headers):
        return vcf(
            "PUT", path, {"entity": entity}, **headers, Authorization=f"Bearer {ADMIN_TOKEN}"
        )

    tocsin.id, behavior_id = "a/b", tocsin.id
    policy = {"backoff": "BACKOFF_QUADRATIC"}
    fields = {"time_zone": "Asia/Tokyo", "retry_policy": policy, "arguments": {"a": 1, "b": 2}}
    before, path = tocsin.create(behavior_id=behavior_id, every=HOUR, **fields), "entities/a%2Fb"
    assert vcf("GET", path).status == 404
    shown = vcf("GET", path, Authorization=f"Bearer {ADMIN_TOKEN}")
    assert put(shown.json["entity"]).json == shown.json
    assert tocsin.get().etag == before.etag

    cron = {"configuration": {"config": {"cronExpression": "0 0 2 * * *"}}}
    assert put(cron, If_Match=shown.getheader("ETag")).status == 200
    after = tocsin.get()
    assert (after.cron, after.time_zone) == ("0 0 2 * * *", "Asia/Tokyo")
    assert (after.retry_policy, after.arguments) == (before.retry_policy, before.arguments)
    assert put(cron, If_Match=shown.getheader("ETag")).status == 412

    for arguments in ({"a": 1}, {"a": True}, {}):
        assert str(put({"arguments": arguments}).json["entity"]["arguments"]) == str(arguments)
    retries = {"retryConfig": {"maxRetries": 0, "retryDelay": 300}}
    assert (
        retries.items() <= put({"configuration": retries}).json["entity"]["configuration"].items()
    )
    assert tocsin.get().retry_policy.backoff == before.retry_policy.backoff
    assert put({"cronExpression": "0 0 3 * * *"}).status == 400
    for sent, expected in (
        ({"executionState": "DEACTIVATED"}, "DEACTIVATED"),
        (None, "DEACTIVATED"),
        ({"executionState": "ACTIVE"}, "ACTIVE"),
    ):
        assert put({"state": sent}).json["entity"]["state"]["executionState"] == expected


def test_pages_are_numbered_and_filtered_and_hold_only_what_the_caller_may_read(tocsin, vcf):
    tocsin.create()
    ids = [f"paged-{n:02}" for n in range(15)]
    for one in ids:
        body = definition(tocsin.id) | {"id": one, "arguments": {"text": "x" * 250_000}}
        assert vcf("POST", "scheduledBehaviors", body).status == 200
    vcf("POST", "scheduledBehaviors/paged-03/deactivate")

    def page(query):
        found = vcf("GET", f"{SCHEDULES}?{query}").json
        return found["resultTotal"], found["pageCount"], [one["id"] for one in found["values"]]

    state = "entity.state.executionState=="
    assert page("pageSize=14") == (15, 2, ids[:14])  # The API's own page ends at 3 MiB.
    assert page("pageSize=4&page=4") == (15, 4, ids[12:])
    assert page("page=2") == (15, 1, [])
    assert page(f"filter=({state}ACTIVE)&pageSize=2&page=2") == (14, 7, [ids[2], ids[4]])
    assert page(f"filter=({state}RETRY,{state}DEACTIVATED)") == (1, 1, ["paged-03"])


REFUSALS = {
    "sort": ("GET", f"{SCHEDULES}?sortAsc=name", None, "'sortAsc' is not served"),
    "filter": ("GET", f"{SCHEDULES}?filter=name==x", None, "filter must be as"),
    "page": ("GET", f"{SCHEDULES}?page=0", None, "page must be from 1"),
    "empty": ("POST", "scheduledBehaviors", {}, "configuration.config is missing"),
    "shape": ("POST", "scheduledBehaviors", {"configuration": []}, "configuration: this must be"),
    "cron": ("POST", "scheduledBehaviors", definition("b", "0 0 25 * * *"), "hour"),
    "text": ("POST", "scheduledBehaviors", definition("\ud800"), "behaviorId: this must be"),
    "lost": ("POST", "scheduledBehaviors", definition("b", runOnce=True), "configuration.runOnce"),
    "typo": ("POST", "scheduledBehaviors", definition("b") | {"argument": {}}, "'arguments'?"),
    "retries": (
        "POST",
        "scheduledBehaviors",
        definition("b", retryConfig={"maxRetries": 1.5}),
        "maxRetries: this must be a whole number",
    ),
    "number": ("POST", "scheduledBehaviors", definition("b") | {"arguments": {"n": 2**60}}, "2^53"),
    "type": ("POST", BEHAVIORS, {"name": "n", "execution": {"type": "MQTT"}}, "only a WebHook"),
    "urn": ("POST", "interfaces/ops/behaviors", {"name": "n", "execution": HOOK}, "urn:vcloud:"),
    "template": (
        "POST",
        BEHAVIORS,
        {"name": "n", "execution": HOOK | {"execution_properties": {"template": {}}}},
        "execution_properties.template: Tocsin has no such setting",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_call_is_told_why(server, case):
    method, path, body, words = REFUSALS[case]
    reply = send(server, method, f"/cloudapi/1.0.0/{path}", body)
    assert (reply.status, reply.json["minorErrorCode"]) == (400, "BAD_REQUEST")
    assert words in reply.json["message"]


def test_a_call_that_is_not_served_is_refused_in_json(server):
    reply = send(server, "GET", "/cloudapi/1.0.0/scheduledBehaviors")
    assert (reply.status, reply.json["minorErrorCode"]) == (404, "NOT_FOUND")
    assert f"GET {SCHEDULES}" in reply.json["message"]
