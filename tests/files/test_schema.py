import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from scripts.generate import schema
from tests.files.samples import EVERY_FIELD
from tocsin.descriptors import info, settable
from tocsin.files.definitions import read_definitions
from tocsin.v1.behavior_pb2 import Behavior, Tls
from tocsin.v1.schedule_pb2 import Schedule

DOCS = Path(__file__).parents[2] / "docs"


def complaints(text):
    validator = Draft202012Validator(json.loads(schema.PATH.read_bytes()))
    return [error.message for error in validator.iter_errors(YAML(typ="safe").load(text))]


def test_the_shipped_schema_is_what_the_protos_give():
    shipped = schema.PATH.read_text(encoding="utf-8")
    assert shipped == schema.render(), "run `make stubs`"
    Draft202012Validator.check_schema(json.loads(shipped))


def test_files_leave_out_exactly_what_the_protos_call_output_only_or_write_only():
    defined = json.loads(schema.PATH.read_bytes())["$defs"]
    for message in (Behavior.DESCRIPTOR, Schedule.DESCRIPTOR, Tls.DESCRIPTOR):
        properties = defined[message.name]["properties"]
        for field in message.fields:
            left_out = info(field).output_only or field.name == "etag"
            assert (field.name not in properties) == left_out, field.name
            assert (field.name not in settable(message)) == left_out, field.name
            is_named = properties.get(field.name, {}).get("$ref") == "#/$defs/Secret"
            assert is_named == info(field).write_only, field.name
    assert info(Schedule.DESCRIPTOR.fields_by_name["run_count"]).output_only
    assert info(Behavior.DESCRIPTOR.fields_by_name["secret"]).write_only
    assert info(Tls.DESCRIPTOR.fields_by_name["client_key"]).write_only


def test_it_accepts_every_field():
    assert complaints(EVERY_FIELD) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("max_runs", "maxruns"),
        ("{env: BACKUP_SECRET}", "hunter2"),
        ("jitter: 5m", "jitter: soon"),
        ("jitter: 5m", "every: 5m"),
        ("QUEUE", "WAIT"),
    ],
)
def test_it_refuses_mistakes(right, wrong):
    assert complaints(EVERY_FIELD.replace(right, wrong))


def test_the_example_in_the_manual_passes_both_the_schema_and_the_reader(write):
    example = re.search(r"```yaml\n(.*?)```", (DOCS / "how-to/files.md").read_text("utf-8"), re.S)[
        1
    ]
    assert complaints(example) == []
    assert read_definitions([write("example.yaml", example)])
