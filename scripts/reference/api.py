"""The page on the API, from the comments in the protos."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from scripts.generate import protos
from scripts.reference.markdown import link, table
from tocsin.descriptors import Kind, info, kind_of, oneof_of
from tocsin.v1.comments import COMMENTS

API_INTRO = """\
The gRPC package is `tocsin.v1`, defined in [protos/](../../protos/tocsin/v1).
[Reflection](../how-to/grpc.md)
and `grpc.health.v1` are on. Each RPC `X` takes an `XRequest` and returns an `XResponse`; their
fields are listed with it. In JSON a `Timestamp` is `"2026-03-01T02:00:00Z"`, a `Duration` is
`"600s"` and a `Struct` is a plain object.
[Mirrors](../how-to/mirrors.md) explains cursors, and how to keep a copy by watching."""

_ORDER = ("behavior", "schedule", "execution", "cluster", "access", "executor")


def api_page() -> Iterator[str]:
    named = protos.files()
    files = [named[name] for name in dict.fromkeys([*_ORDER, *named])]
    services = [service for file in files for service in file.services_by_name.values()]
    headings = [*(service.name for service in services), "Messages", "Enums"]
    yield from ("# The API", API_INTRO, " · ".join(map(link, headings)))
    for service in services:
        yield from _service(service)
    yield "## Messages"
    shown = {side for s in services for m in s.methods for side in (m.input_type, m.output_type)}
    for message in (m for file in files for m in file.message_types_by_name.values()):
        if message not in shown:
            yield from (f"### {message.name}", COMMENTS[message.full_name])
            yield _fields(message, "field")
    yield "## Enums"
    for enum in (e for file in files for e in file.enum_types_by_name.values()):
        yield from (f"### {enum.name}", COMMENTS[enum.full_name])
        rows = ((f"`{v.name}`", COMMENTS[f"{enum.full_name}.{v.name}"]) for v in enum.values)
        yield table(("value", "meaning"), rows)


def _service(service: Any) -> Iterator[str]:
    yield from (f"## {service.name}", COMMENTS[service.full_name])
    for method in service.methods:
        yield from (f"### {method.name}", COMMENTS[method.full_name])
        for side, message, streams in (
            ("request", method.input_type, method.client_streaming),
            ("reply", method.output_type, method.server_streaming),
        ):
            comment = COMMENTS[message.full_name]
            yield comment.removeprefix(f"The {side} of `{method.name}`.").strip()
            yield _fields(message, f"{side} stream" if streams else side)


def _fields(message: Any, heading: str) -> str:
    rows = []
    for field in message.fields:
        meaning = COMMENTS[field.full_name]
        if info(field).output_only or info(field).write_only:
            meaning = f"{'Output' if info(field).output_only else 'Write'} only. {meaning}"
        if oneof := oneof_of(field):
            meaning += f" (Oneof `{oneof.name}`. {COMMENTS[oneof.full_name]})"
        rows.append((f"`{field.name}`", _type(field), meaning))
    return table((heading, "type", "meaning"), rows)


def _type(field: Any) -> str:
    if kind_of(field) is Kind.MAP:
        return "map of " + " to ".join(map(_type, field.message_type.fields))
    named = field.message_type or field.enum_type
    if not named:
        name = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    else:
        name = _reference(named.name) if named.full_name.startswith("tocsin.") else named.name
    if field.is_repeated:
        return f"list of {name}"
    return f"optional {name}" if field.containing_oneof and not oneof_of(field) else name


def _reference(name: str) -> str:
    """A request or a reply is described under its RPC."""
    return f"[{name}](#{name.removesuffix('Request').removesuffix('Response').lower()})"
