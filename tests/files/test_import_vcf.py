import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tocsin.files.definitions import read_definitions

URN = "urn:vcloud:behavior-interface:cleanup:acme:ops:1.0.0"
WEBHOOK = {
    "name": "cleanup",
    "execution": {
        "type": "WebHook",
        "href": "https://ops:hunter2@hooks.example.com/in",
        "_internal_key": "hunter2",
        "execution_properties": {"invocation_timeout": 90, "_secure_token": "hunter2"},
    },
}


def body(cron="0 0 1 * * *", **more):
    config = {"cronExpression": cron, "behaviorId": URN, "entityId": "urn:vcloud:entity:a:b:1"}
    return {"configuration": {"config": config, **more}, "arguments": {"age": 30, "dry": False}}


def stored(name, **state):
    return {"id": f"urn:{name}", "name": f"Été {name}", "entity": body() | {"state": state}}


@pytest.fixture
def imported(tocsin, write):
    def imported(*contents, code=0):
        paths = [write(f"{n}.json", json.dumps(one, indent=1)) for n, one in enumerate(contents)]
        ran = tocsin("import", "vcf", *paths, "--out", "out", "--force", code=code)
        if code:
            return None, ran.err
        read_definitions([Path("out/schedules.yaml")])
        return YAML(typ="safe").load(Path("out/schedules.yaml")), ran.err

    return imported


def test_a_request_body_carries_over_under_an_id_that_it_keeps(imported):
    request = body(retryConfig={"maxRetries": 0, "retryDelay": 300})
    document, remarks = imported(request)
    assert imported(request)[0] == document
    (schedule,) = document["schedules"]
    assert schedule.pop("schedule_id").startswith("cleanup-")
    assert schedule == {
        "cron": "0 0 1 * * *",
        "time_zone": "UTC",
        "behavior_id": URN,
        "entity_id": "urn:vcloud:entity:a:b:1",
        "arguments": {"age": 30, "dry": False},
        "retry_policy": {"max_retries": 0, "retry_delay": "5m"},
        "labels": {"source": "vcf"},
    }
    assert f"{URN}: it is not among the webhooks imported" in remarks


def test_entities_come_alone_in_lists_and_in_pages(imported):
    page = {"pageCount": 2, "values": [stored("a", executionState="DEACTIVATED")]}
    document, remarks = imported(
        page, [stored("b", executionState="RETRY")], stored("c", maxRetries=5)
    )
    a, b, c = document["schedules"]
    assert (a["schedule_id"], a["display_name"], a["state"]) == ("urn:a", "Été a", "DEACTIVATED")
    assert "state" not in b
    assert c["retry_policy"] == {"max_retries": 5, "backoff": "FIXED"}
    assert "0.json:2: pageCount: this is one page of 2" in remarks


def test_a_webhook_gets_the_urn_that_its_schedules_use_and_no_secret(imported):
    document, remarks = imported(WEBHOOK, body())
    assert document["behaviors"] == [
        {
            "behavior_id": URN,
            "webhook": {
                "url": "https://ops:***@hooks.example.com/in",
                "format": "VCF",
                "password": {"env": "TOCSIN_CLEANUP_PASSWORD"},
            },
            "secret": {"env": "TOCSIN_CLEANUP_SECRET"},
            "idempotent": True,
            "timeout": "1m30s",
        }
    ]
    assert "set TOCSIN_CLEANUP_SECRET" in remarks
    assert "_secure_token: this does not carry over" in remarks
    assert "hunter2" not in remarks + Path("out/schedules.yaml").read_text()


def test_what_cannot_carry_over_is_reported(imported):
    mqtt = {"name": "other", "execution": {"type": "MQTT"}}
    document, remarks = imported([body(runOnce=True), body("0 0 0 30 2 *"), mqtt])
    assert len(document["schedules"]) == 1
    assert "[0].configuration.runOnce: this does not carry over" in remarks
    assert "[1].configuration.config.cronExpression: NOT IMPORTED" in remarks
    assert "[2].execution.type: NOT IMPORTED: a MQTT behavior" in remarks


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"name": "x"}, "neither a schedule's `configuration` nor an `execution`"),
        ({"configuration": {"config": {"behaviorId": URN}}}, "cronExpression is missing"),
        (stored("a", executionState="DEACTIVATD"), "did you mean 'DEACTIVATED'?"),
        (body() | {"arguments": {"id": 2**60}}, "arguments.id: a number from 2^53 up"),
        ([stored("a"), stored("a", maxRetries=1)], "'urn:a' came earlier"),
        ({"values": []}, "there is nothing to import"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(imported, content, message):
    assert message in imported(content, code=2)[1]
    assert not Path("out").exists()


def test_without_a_retry_config_retries_come_at_once_as_in_vcf(imported):
    (schedule,) = imported(body())[0]["schedules"]
    assert schedule["retry_policy"] == {"backoff": "FIXED"}
