"""Schemathesis sends what the OpenAPI file allows, and what it does not.

For a longer run, with new cases each time, set FUZZ_EXAMPLES and give pytest `--timeout 0`.
"""

import json
import os
import socket
from collections import Counter
from itertools import islice

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.api.vocabulary import METHODS, Tocsin
from tests.http_api.calls import ADMIN_TOKEN, opened, send
from tests.http_api.examples import KNOWN, Examples
from tocsin.descriptors import info
from tocsin.v1 import behavior_pb2, options_pb2

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
LINES = "application/x-ndjson"
LEAVES = None if EXAMPLES else 3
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


def leaves(value, path=()):
    """Each innermost value, with the keys that lead to it. Of a list it takes the first item."""
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def with_leaf(valid, path, leaf):
    """What makes the request valid, such as an id, gives way only to a value of another type."""
    if not path:
        return valid if type(valid) is type(leaf) else leaf
    key, *rest = path
    if key == 0:
        return [with_leaf(valid[0] if isinstance(valid, list) else None, rest, leaf)]
    valid = valid if isinstance(valid, dict) else {}
    return valid | {key: with_leaf(valid.get(key), rest, leaf)}


def test_no_request_gets_a_5xx_or_a_reply_that_breaks_the_file(
    own_server, shared_executor, closed_address
):
    """A generated body is nearly always refused, so its values go one by one in valid ones."""
    document = send(own_server, "GET", "/openapi.json").json
    for schema in document["components"]["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False  # So that a field that it omits is noticed.
    api = schemathesis.openapi.from_dict(document)
    examples = Examples(Tocsin(own_server, shared_executor, KNOWN), closed_address)
    schemes = {"address": "", "url": "http://", "smtpUrl": "smtp://", "smtp_url": "smtp://"}
    assert schemes.keys() == DESTINATIONS
    harmless = {name: scheme + closed_address for name, scheme in schemes.items()} | {"wait": "0s"}
    likely = examples.ids | {"pageToken": "", "cursor": "", "etag": "", "timeZone": "Asia/Tokyo"}
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    statuses, seen, answered = Counter(), Counter(), set()

    def check(case):
        case.body = with_texts(case.body, harmless)
        stream = document["paths"][case.path]["post"]["responses"]["200"]["content"].get(LINES)
        if stream and isinstance(case.body, dict):  # Schemathesis would wait for its end.
            with opened(own_server, "POST", case.path, case.body, Accept=LINES) as response:
                status, first = response.status, response.readline()
            schema = stream["schema"] if status == 200 else {"$ref": "#/components/schemas/Error"}
            assert status < 500, first
            if first:
                Draft202012Validator(document | schema).validate(json.loads(first))
        else:
            response = case.call(base_url=own_server.http_url, headers=headers)
            case.validate_response(response, checks=CHECKS)
            status = response.status_code
        statuses[status] += 1
        if status == 200:
            answered.add(case.path)

    def fuzz(case):
        rpc = case.path.rpartition("/")[2]
        if not isinstance(case.body, dict):
            # Raw bytes could hide a destination. Every RPC refuses them in the same code.
            if rpc != "RegisterBehavior" and is_new(case.body):
                check(case)
            return
        new = (leaf for leaf in leaves(with_texts(case.body, likely)) if is_new(rpc, leaf))
        for leaf in islice(new, LEAVES):
            body = with_leaf(examples.of(rpc), *leaf)
            check(case.operation.Case(body=body, media_type="application/json"))

    def is_new(*case):
        seen[repr(case)] += 1
        return seen[repr(case)] == 1

    # The deletions come last, so that the others find what the ids name.
    for path in sorted(document["paths"], key=lambda path: "/Delete" in path):
        for mode, count in ((GenerationMode.POSITIVE, 3), (GenerationMode.NEGATIVE, 2)):
            settings(
                max_examples=EXAMPLES or count,
                derandomize=not EXAMPLES,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )(given(api[path]["POST"].as_strategy(mode))(fuzz))()

    print(json.dumps(statuses))
    assert answered == document["paths"].keys(), "give each RPC a valid request in examples.py"
    assert statuses[400] > len(METHODS) / 2
    assert statuses[200] > statuses.total() / (4 if EXAMPLES else 2), "too few got a real reply"
    assert [line for line in own_server.logs if line.get("level") == "error"] == []
