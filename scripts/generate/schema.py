"""The JSON Schema of the files that `tocsin apply` reads."""

import json
from typing import Any

from scripts.generate.protos import ROOT, comments
from tocsin.descriptors import Kind, info, is_list, kind_of, oneof_of, settable, short_names
from tocsin.files.kinds.catalogue import KINDS
from tocsin.files.secrets import URL_SECRETS

PATH = ROOT / "src" / "tocsin" / "cli" / "files" / "schema.json"

_TYPES: dict[Kind, dict[str, Any]] = {
    Kind.TEXT: {"type": "string"},
    Kind.DATE: {"type": "string"},
    Kind.BOOL: {"type": "boolean"},
    Kind.COUNT: {"type": "integer", "minimum": 0},
    Kind.NUMBER: {"type": "number", "minimum": 0},
    Kind.TIME: {"type": "string", "format": "date-time"},
    Kind.SPAN: {"type": "string", "pattern": r"^([0-9]+(\.[0-9]+)? ?(ms|[smhdw]) ?)+$"},
    Kind.JSON: {"type": "object"},
    Kind.MAP: {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}},
}
_SECRET = {
    "type": "object",
    "properties": {
        "env": {"description": "The environment variable that holds it.", "type": "string"},
        "file": {"description": "The file that holds it, relative to this one.", "type": "string"},
    },
    "additionalProperties": False,
    "minProperties": 1,
    "maxProperties": 1,
}


def render() -> str:
    definitions: dict[str, Any] = {"Secret": _SECRET}
    lists = {
        kind.key: {"type": "array", "items": _reference(kind.message.DESCRIPTOR, definitions)}
        for kind in KINDS
    }
    definitions["WebhookExecutor"]["properties"] |= {
        name: {"description": description, "$ref": "#/$defs/Secret"}
        for name, description in URL_SECRETS.items()
    }
    headers = definitions["WebhookExecutor"]["properties"]["headers"]
    headers["additionalProperties"] = {
        "anyOf": [headers["additionalProperties"], {"$ref": "#/$defs/Secret"}]
    }
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Tocsin definitions",
        "type": "object",
        "properties": {"$schema": {"type": "string"}, **lists},
        "patternProperties": {"^x-": {"description": "Ignored. It can hold YAML anchors."}},
        "additionalProperties": False,
        "$defs": dict(sorted(definitions.items())),
    }
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def _reference(message: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    fields, properties = settable(message), {}
    for name, field in fields.items():
        one = _type(field, definitions)
        described = {"description": comments()[field.full_name]}
        properties[name] = described | ({"type": "array", "items": one} if is_list(field) else one)
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    if required := [name for name, field in fields.items() if info(field).required]:
        schema["required"] = required
    if rivals := [name for name, field in fields.items() if oneof_of(field)]:
        schema["oneOf"] = [{"required": [name]} for name in rivals]
    definitions[message.name] = schema
    return {"$ref": f"#/$defs/{message.name}"}


def _type(field: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    if info(field).write_only:
        return {"$ref": "#/$defs/Secret"}
    if enum := field.enum_type:
        return {"enum": [*short_names(enum), *(value.name for value in enum.values[1:])]}
    return _TYPES.get(kind_of(field)) or _reference(field.message_type, definitions)
