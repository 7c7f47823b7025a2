"""The OpenAPI file of the Connect calls in JSON, made from the descriptors and their comments."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from google.rpc.code_pb2 import Code

from tocsin.api.gateway import SERVICES
from tocsin.descriptors import Kind, info, is_list, kind_of, oneof_of
from tocsin.http_api.connect import JSON, JSON_LINES, METHODS
from tocsin.http_api.errors import HTTP_STATUSES
from tocsin.http_api.json_messages import FIELD_MASK
from tocsin.v1.comments import COMMENTS

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_TYPES: dict[Kind, Schema] = {
    Kind.TEXT: _TEXT,
    Kind.DATE: _TEXT | {"format": "date"},
    Kind.BOOL: {"type": "boolean"},
    Kind.COUNT: {"type": "integer", "format": "int32"},
    Kind.NUMBER: {"type": "number", "format": "double"},
    Kind.TIME: _TEXT | {"format": "date-time"},
    Kind.SPAN: _TEXT | {"pattern": r"^-?[0-9]{1,12}(\.[0-9]{1,9})?s$", "examples": ["90s"]},
    Kind.JSON: {"type": "object", "additionalProperties": True},
    Kind.MAP: {"type": "object", "additionalProperties": _TEXT},
}
_INT64 = _TEXT | {"format": "int64", "pattern": "^-?[0-9]{1,19}$"}
_ERROR_DETAIL = {
    "type": "object",
    "properties": {
        "type": _TEXT | {"description": "`google.rpc.ErrorInfo` or `google.rpc.BadRequest`."},
        "value": _TEXT | {"description": "That message, in base64 without padding."},
        "debug": _TYPES[Kind.JSON] | {"description": "The same message in JSON."},
    },
    "required": ["type", "value"],
}
_ERROR = {
    "type": "object",
    "properties": {
        "code": _TEXT | {"enum": [Code.Name(code).lower() for code in HTTP_STATUSES]},
        "message": _TEXT | {"description": "For people. Programs read the details."},
        "details": {"type": "array", "items": _ERROR_DETAIL},
    },
    "required": ["code", "message", "details"],
}


@cache
def openapi_file() -> bytes:
    schemas: dict[str, Schema] = {"Error": _ERROR}
    paths = {path: {"post": _operation(method, schemas)} for path, method in METHODS.items()}
    about = "Every RPC, by the Connect protocol. A reply leaves out fields that are zero or empty."
    return msgspec.json.encode(
        {
            "openapi": "3.1.0",
            "info": {"title": "Tocsin", "version": version("tocsin"), "description": about},
            "security": [{"token": []}, {}],
            "tags": [{"name": s.name, "description": COMMENTS[s.full_name]} for s in SERVICES],
            "paths": paths,
            "components": {
                "schemas": dict(sorted(schemas.items())),
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        }
    )


def _operation(method: Any, schemas: dict[str, Schema]) -> Schema:
    request, reply = (_define(end, schemas) for end in (method.input_type, method.output_type))
    # Other messages stay open, so that a client can take the fields of a newer server.
    schemas[method.input_type.name]["additionalProperties"] = False
    success = _body("The reply.", JSON, reply)
    if method.server_streaming:
        each = f'Needs `Accept: {JSON_LINES}`. Each line is one reply, or last `{{"error": …}}`.'
        success = _body(each, JSON_LINES, reply)
    return {
        "operationId": method.name,
        "tags": [method.containing_service.name],
        "description": COMMENTS[method.full_name],
        "requestBody": _body("The request.", JSON, request) | {"required": True},
        "responses": {"200": success, "default": _body("A refusal.", JSON, _reference("Error"))},
    }


def _body(description: str, media_type: str, schema: Schema) -> Schema:
    return {"description": description, "content": {media_type: {"schema": schema}}}


def _define(kind: Any, schemas: dict[str, Schema]) -> Schema:
    """Adds a message or an enum to `schemas`, with all that it holds, and refers to it."""
    if kind.name not in schemas:
        schema = schemas[kind.name] = {"description": COMMENTS[kind.full_name]}
        if hasattr(kind, "fields"):
            properties = {field.json_name: _property(field, schemas) for field in kind.fields}
            schema |= {"type": "object", "properties": properties}
        else:
            names = [value.name for value in kind.values]
            meanings = (f"- `{name}`: {COMMENTS[f'{kind.full_name}.{name}']}" for name in names)
            schema["description"] = "\n".join([schema["description"], "", *meanings])
            schema |= _TEXT | {"enum": names}
    return _reference(kind.name)


def _property(field: Any, schemas: dict[str, Schema]) -> Schema:
    if field.type == field.TYPE_INT64:
        one = _INT64
    elif field.message_type and field.message_type.full_name == FIELD_MASK:
        one = _TEXT | {"examples": ["cron,timeZone"]}
    else:
        one = _TYPES.get(kind_of(field)) or _define(field.enum_type or field.message_type, schemas)
    description = COMMENTS[field.full_name]
    if oneof := oneof_of(field):
        description += f" Only one of {', '.join(f'`{f.json_name}`' for f in oneof.fields)}."
    marks = {"readOnly": info(field).output_only, "writeOnly": info(field).write_only}
    return {
        "description": description,
        **({"type": "array", "items": one} if is_list(field) else one),
        **{mark: True for mark, is_set in marks.items() if is_set},
    }


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
