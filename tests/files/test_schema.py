import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from tests.files import schema
from tests.files.samples import EVERY_FIELD
from tocsin.files.definitions import read_definitions
from tocsin.files.fields import LISTS, WRITE_ONLY, file_fields

DOCS = Path(__file__).parents[2] / "docs"


def complaints(text):
    validator = Draft202012Validator(json.loads(schema.SHIPPED.read_bytes()))
    return [error.message for error in validator.iter_errors(YAML(typ="safe").load(text))]


def every_field(message):
    for field in message.fields:
        yield field
        nested = field.message_type
        in_files = field.name in file_fields(message)
        if (
            in_files
            and nested
            and nested.full_name.count(".") == 2
            and "tocsin" in nested.full_name
        ):
            yield from every_field(nested)


def test_the_shipped_schema_is_what_the_protos_give():
    shipped = schema.SHIPPED.read_text(encoding="utf-8")
    assert shipped == schema.render(), "run `python -m tests.files.schema`"
    Draft202012Validator.check_schema(json.loads(shipped))


def test_files_leave_out_exactly_what_the_protos_call_output_only_or_write_only():
    for field in (field for kind in LISTS.values() for field in every_field(kind.DESCRIPTOR)):
        comment = schema.comments()[field.full_name]
        left_out = field.name not in file_fields(field.containing_type)
        assert left_out == (comment.startswith("Output only") or field.name == "etag"), field.name
        assert (field in WRITE_ONLY) == comment.startswith("Write only"), field.name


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
    example = re.search(r"```yaml\n(.*?)```", (DOCS / "files.md").read_text("utf-8"), re.S)[1]
    assert complaints(example) == []
    assert read_definitions([write("example.yaml", example)]).schedules
