"""Schemathesis sends what the OpenAPI file allows, and what it does not.

For a longer run, with new cases each time, set FUZZ_EXAMPLES and give pytest `--timeout 0`.
"""

import json
import os
import socket
from collections import Counter

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.api.vocabulary import METHODS, Tocsin
from tests.http_api.calls import ADMIN_TOKEN, send
from tocsin.descriptors import info
from tocsin.v1 import behavior_pb2, options_pb2

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
# The server connects to what these fields name, so it must never be sent a generated one.
DESTINATIONS = {
    name
    for message in behavior_pb2.DESCRIPTOR.message_types_by_name.values()
    for field in message.fields
    if info(field).format in (options_pb2.TEXT_FORMAT_ADDRESS, options_pb2.TEXT_FORMAT_URL)
    for name in (field.name, field.json_name)
}


@pytest.fixture(scope="module")
def own_server(start_shared_server):
    """Generated holds and alerts would disturb other tests."""
    return start_shared_server(admin_token=ADMIN_TOKEN, secret_key="A" * 43 + "=")


@pytest.fixture
def closed_address():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def with_texts(value, texts):
    """Every text under one of these keys is replaced."""
    if isinstance(value, list):
        return [with_texts(item, texts) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: texts[key] if key in texts and isinstance(item, str) else with_texts(item, texts)
        for key, item in value.items()
    }


def test_the_file_is_valid_and_has_every_rpc_with_its_comment(own_server):
    document = send(own_server, "GET", "/openapi.json", Authorization=None).json
    schemathesis.openapi.from_dict(document).validate()
    operations = {path["post"]["operationId"]: path["post"] for path in document["paths"].values()}
    assert operations.keys() == METHODS.keys()
    assert operations["GetSchedule"]["description"] == "Returns one schedule."


def test_no_request_gets_a_5xx_or_a_reply_that_breaks_the_file(
    own_server, shared_executor, closed_address
):
    document = send(own_server, "GET", "/openapi.json").json
    for schema in document["components"]["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False  # So that a field that it omits is noticed.
    api = schemathesis.openapi.from_dict(document)
    tocsin = Tocsin(own_server, shared_executor, "known")
    tocsin.register()
    tocsin.create()
    ended = tocsin.wait(tocsin.trigger()).execution_id
    real_ids = {"scheduleId": "known", "behaviorId": "known", "executionId": ended}
    schemes = {"address": "", "url": "http://", "smtpUrl": "smtp://", "smtp_url": "smtp://"}
    assert schemes.keys() == DESTINATIONS
    harmless = {name: scheme + closed_address for name, scheme in schemes.items()} | {"wait": "0s"}
    headers, statuses = {"Authorization": f"Bearer {ADMIN_TOKEN}"}, Counter()

    # The deletions come last, so that the others find what the ids name.
    for path in sorted(document["paths"], key=lambda path: "/Delete" in path):
        cases = [api[path]["POST"].as_strategy(mode) for mode in schemathesis.GenerationMode]

        @settings(
            max_examples=EXAMPLES or 4,
            derandomize=not EXAMPLES,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(cases))
        def fuzz(case):
            if not isinstance(case.body, dict) and "/RegisterBehavior" in case.path:
                return  # Raw bytes could hide a destination.
            for texts in (harmless, harmless | real_ids):
                case.body = with_texts(case.body, texts)
                response = case.call(base_url=own_server.http_url, headers=headers)
                case.validate_response(response, checks=CHECKS)
                statuses[response.status_code] += 1

        fuzz()

    print(json.dumps(statuses))
    assert min(statuses[200], statuses[400]) > len(METHODS) / 2, "the cases do not reach the API"
    assert [line for line in own_server.logs if line.get("level") == "error"] == []
