"""Makes the JSON Schema from the protos. `python -m tests.files.schema` writes it."""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tocsin.cli import files
from tocsin.cli.enums import short_names
from tocsin.files.fields import LISTS, WRITE_ONLY, file_fields, is_map

SHIPPED = Path(files.__file__).with_name("schema.json")
PROTOS = Path(__file__).parents[2] / "protos"

WELL_KNOWN = {
    "Duration": {"type": "string", "pattern": r"^([0-9]+(\.[0-9]+)? ?(ms|[smhdw]) ?)+$"},
    "Timestamp": {"type": "string", "format": "date-time"},
    "Struct": {"type": "object"},
}
SECRET = {
    "type": "object",
    "properties": {
        "env": {"description": "The environment variable that holds it.", "type": "string"},
        "file": {"description": "The file that holds it, relative to this one.", "type": "string"},
    },
    "additionalProperties": False,
    "minProperties": 1,
    "maxProperties": 1,
}
REQUIRED = {
    "Behavior": ["behavior_id"],
    "Schedule": ["schedule_id", "behavior_id"],
    "GrpcExecutor": ["address"],
    "WebhookExecutor": ["url"],
    "Exclusion": ["first_date"],
}


@cache
def comments():
    """The comment on each field, by its full name."""
    with tempfile.NamedTemporaryFile() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", "--include_source_info"]
        subprocess.run([*protoc, f"-o{out.name}", *PROTOS.rglob("*.proto")], check=True)
        descriptors = FileDescriptorSet.FromString(out.read())
    found = {}
    for file in descriptors.file:
        for location in file.source_code_info.location:
            match list(location.path):
                case [4, message, 2, field]:
                    owner = file.message_type[message]
                    name = f"{file.package}.{owner.name}.{owner.field[field].name}"
                    found[name] = " ".join(location.leading_comments.split())
    return found


def render():
    definitions = {"Secret": SECRET}
    lists = {
        key: {"type": "array", "items": reference(message.DESCRIPTOR, definitions)}
        for key, message in LISTS.items()
    }
    definitions["WebhookExecutor"]["properties"]["password"] = {
        "description": "Takes the place of `***` in `url`.",
        "$ref": "#/$defs/Secret",
    }
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Tocsin behaviors and schedules",
        "type": "object",
        "properties": {"$schema": {"type": "string"}, **lists},
        "additionalProperties": False,
        "$defs": dict(sorted(definitions.items())),
    }
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def reference(message, definitions):
    schema = {
        "type": "object",
        "properties": {
            name: {"description": comments()[field.full_name], **type_of(field, definitions)}
            for name, field in file_fields(message).items()
        },
        "additionalProperties": False,
    }
    if message.name in REQUIRED:
        schema["required"] = REQUIRED[message.name]
    # Protobuf marks an `optional` field by giving it a oneof to itself.
    for oneof in (oneof for oneof in message.oneofs if len(oneof.fields) > 1):
        schema["oneOf"] = [{"required": [field.name]} for field in oneof.fields]
    definitions[message.name] = schema
    return {"$ref": f"#/$defs/{message.name}"}


def type_of(field, definitions):
    if field in WRITE_ONLY:
        return {"$ref": "#/$defs/Secret"}
    if is_map(field):
        return {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}}
    if enum := field.enum_type:
        return {"enum": [*short_names(enum), *(value.name for value in enum.values[1:])]}
    if message := field.message_type:
        one = WELL_KNOWN.get(message.name) or reference(message, definitions)
        return {"type": "array", "items": one} if field.is_repeated else one
    return {
        field.TYPE_STRING: {"type": "string"},
        field.TYPE_BOOL: {"type": "boolean"},
        field.TYPE_INT32: {"type": "integer", "minimum": 0},
        field.TYPE_DOUBLE: {"type": "number", "minimum": 0},
    }[field.type]


if __name__ == "__main__":
    SHIPPED.write_text(render(), encoding="utf-8")
