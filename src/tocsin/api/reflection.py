"""Server reflection in both its versions, with the protos' comments, for `grpcurl describe`."""

import textwrap
from collections.abc import AsyncIterator, Iterable
from functools import cache
from typing import Any

import grpc
from google.protobuf import descriptor_pool, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc_reflection.v1alpha import reflection, reflection_pb2

from tocsin.descriptors import comment_places
from tocsin.v1.comments import COMMENTS

_NAMES = (reflection.SERVICE_NAME, reflection.SERVICE_NAME.replace("v1alpha", "v1"))

# The library has only v1alpha. v1 differs in nothing but its name, and must describe itself too.
_V1 = str(FileDescriptorProto.FromString(reflection_pb2.DESCRIPTOR.serialized_pb))
descriptor_pool.Default().Add(
    text_format.Parse(_V1.replace("v1alpha", "v1"), FileDescriptorProto())
)


def reflection_handlers(service_names: Iterable[str]) -> list[grpc.GenericRpcHandler]:
    servicer: Any = reflection.aio.ReflectionServicer([*service_names, *_NAMES])

    async def serve(requests: object, call: object) -> AsyncIterator[Any]:
        async for reply in servicer.ServerReflectionInfo(requests, call):
            files = reply.file_descriptor_response.file_descriptor_proto
            for index, file in enumerate(files):
                files[index] = _with_comments(file)
            yield reply

    handler = grpc.stream_stream_rpc_method_handler(
        serve,
        request_deserializer=reflection_pb2.ServerReflectionRequest.FromString,
        response_serializer=reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    methods = {"ServerReflectionInfo": handler}
    return [grpc.method_handlers_generic_handler(name, methods) for name in _NAMES]


@cache
def _with_comments(serialized: bytes) -> bytes:
    file = FileDescriptorProto.FromString(serialized)
    for line, (path, name) in enumerate(list(comment_places(file, file.package))):
        if comment := COMMENTS.get(name):
            text = "".join(f" {part}\n" for part in textwrap.wrap(comment, 76))
            # A location must have a span, by which tools also order what they print.
            file.source_code_info.location.add(path=path, span=(line, 0, 0), leading_comments=text)
    return file.SerializeToString()
