"""The page on the API, from the comments in the protos."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    ServiceDescriptorProto,
)

from scripts.reference.markdown import link, one_line, table
from tocsin.v1 import options_pb2

API_INTRO = """\
The gRPC package is `tocsin.v1`, defined in [protos/](../protos/tocsin/v1). Reflection and
`grpc.health.v1` are on. Each RPC `X` takes an `XRequest` and returns an `XResponse`; their fields
are listed with it. In JSON a `Timestamp` is `"2026-03-01T02:00:00Z"`, a `Duration` is `"600s"` and
a `Struct` is a plain object."""

_ORDER = ("behavior", "schedule", "execution", "cluster", "access", "executor")

# A comment's place is a path of field numbers and indexes in the file's descriptor.
_SERVICE = FileDescriptorProto.SERVICE_FIELD_NUMBER
_MESSAGE = FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER
_ENUM = FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER
_MEMBER = ServiceDescriptorProto.METHOD_FIELD_NUMBER  # The same for fields and enum values.
_ONEOF = DescriptorProto.ONEOF_DECL_FIELD_NUMBER


def api_page(protos: Path) -> Iterator[str]:
    files = [_File(file) for file in _compile(protos) if file.name != options_pb2.DESCRIPTOR.name]
    services = [link(service.name) for file in files for service in file.descriptor.service]
    yield from ("# The API", API_INTRO, " · ".join([*services, link("Messages"), link("Enums")]))
    for file in files:
        yield from file.services()
    yield "## Messages"
    for file in files:
        yield from file.messages()
    yield "## Enums"
    for file in files:
        yield from file.enums()


def _compile(protos: Path) -> list[FileDescriptorProto]:
    """The generated stubs carry no comments, so this asks protoc."""
    paths = sorted(
        protos.rglob("*.proto"), key=lambda path: ((*_ORDER, path.stem).index(path.stem), path)
    )
    with TemporaryDirectory() as folder:
        output = Path(folder, "descriptors")
        options = [f"-I{protos}", "--include_source_info", f"--descriptor_set_out={output}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *paths], check=True)
        files = {file.name: file for file in FileDescriptorSet.FromString(output.read_bytes()).file}
    return [files[path.relative_to(protos).as_posix()] for path in paths]


class _File:
    def __init__(self, descriptor: FileDescriptorProto) -> None:
        self.descriptor = descriptor
        self._places = {message.name: n for n, message in enumerate(descriptor.message_type)}
        self._comments = {
            tuple(location.path): one_line(location.leading_comments)
            for location in descriptor.source_code_info.location
        }

    def services(self) -> Iterator[str]:
        for s, service in enumerate(self.descriptor.service):
            yield from (f"## {service.name}", self._comments[_SERVICE, s])
            for m, method in enumerate(service.method):
                yield from (f"### {method.name}", self._comments[_SERVICE, s, _MEMBER, m])
                for side, type_name, streams in (
                    ("request", method.input_type, method.client_streaming),
                    ("reply", method.output_type, method.server_streaming),
                ):
                    name = _short(type_name)
                    comment = self._comments[_MESSAGE, self._places[name]]
                    yield comment.removeprefix(f"The {side} of `{method.name}`.").strip()
                    yield self._fields(name, f"{side} stream" if streams else side)

    def messages(self) -> Iterator[str]:
        methods = [method for service in self.descriptor.service for method in service.method]
        shown = {_short(name) for m in methods for name in (m.input_type, m.output_type)}
        for name, place in self._places.items():
            if name not in shown:
                yield from (f"### {name}", self._comments[_MESSAGE, place])
                yield self._fields(name, "field")

    def enums(self) -> Iterator[str]:
        for e, enum in enumerate(self.descriptor.enum_type):
            yield from (f"### {enum.name}", self._comments[_ENUM, e])
            rows = (
                (f"`{value.name}`", self._comments[_ENUM, e, _MEMBER, v])
                for v, value in enumerate(enum.value)
            )
            yield table(("value", "meaning"), rows)

    def _fields(self, name: str, heading: str) -> str:
        place = self._places[name]
        message = self.descriptor.message_type[place]
        rows = []
        for f, field in enumerate(message.field):
            info = field.options.Extensions[options_pb2.field]
            meaning = "Output only. " * info.output_only + "Write only. " * info.write_only
            meaning += self._comments[_MESSAGE, place, _MEMBER, f]
            if field.HasField("oneof_index") and not field.proto3_optional:
                oneof = message.oneof_decl[field.oneof_index].name
                rule = self._comments[_MESSAGE, place, _ONEOF, field.oneof_index]
                meaning += f" (Oneof `{oneof}`. {rule})"
            rows.append((f"`{field.name}`", self._type(field, message), meaning))
        return table((heading, "type", "meaning"), rows)

    def _type(self, field: FieldDescriptorProto, message: DescriptorProto) -> str:
        name = _short(field.type_name)
        for entry in message.nested_type:
            if entry.name == name and entry.options.map_entry:
                return "map of " + " to ".join(self._type(part, entry) for part in entry.field)
        if not name:
            name = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
        elif field.type_name.startswith(".tocsin."):
            name = _reference(name)
        if field.label == FieldDescriptorProto.LABEL_REPEATED:
            return f"list of {name}"
        return f"optional {name}" if field.proto3_optional else name


def _reference(name: str) -> str:
    """A request or a reply is described under its RPC."""
    return f"[{name}](#{name.removesuffix('Request').removesuffix('Response').lower()})"


def _short(type_name: str) -> str:
    return type_name.rpartition(".")[2]
