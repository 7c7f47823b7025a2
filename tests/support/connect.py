"""A channel on which the gRPC stubs call the HTTP port, so that one test serves both protocols."""

import base64
import http.client
import json
import struct
from contextlib import closing

import grpc
from google.protobuf import json_format
from google.rpc.status_pb2 import Status

from tests.support.waiting import PATIENCE


def envelope(data):
    return struct.pack("!BI", 0, len(data)) + data


def envelopes(response):
    """The flags and the data of each message of a stream, as it comes."""
    while header := response.read(5):
        flags, length = struct.unpack("!BI", header)
        yield flags, response.read(length)


class ConnectChannel:
    """It speaks JSON, and binary for a request that JSON cannot hold, such as one with a NaN."""

    def __init__(self, address, token):
        self._address = address
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def unary_unary(self, path, request_serializer=None, response_deserializer=None, **_):
        def call(request, timeout=PATIENCE, metadata=()):
            codec, body, parse = _encoded(request, response_deserializer)
            kind = f"application/{codec}"
            with closing(self._post(path, kind, body, timeout, metadata)) as connection:
                response = connection.getresponse()
                if response.status != 200:
                    raise ConnectError(json.load(response))
                return parse(response.read())

        return call

    def unary_stream(self, path, request_serializer=None, response_deserializer=None, **_):
        def call(request, timeout=PATIENCE, metadata=()):
            codec, body, parse = _encoded(request, response_deserializer)
            kind = f"application/connect+{codec}"
            with closing(self._post(path, kind, envelope(body), timeout, metadata)) as connection:
                for flags, data in envelopes(connection.getresponse()):
                    if not flags:
                        yield parse(data)
                    elif error := json.loads(data).get("error"):
                        raise ConnectError(error)

        return call

    stream_stream = unary_stream

    def close(self):
        """Each call closes its own connection."""

    def _post(self, path, content_type, body, timeout, metadata):
        connection = http.client.HTTPConnection(self._address, timeout=timeout)
        headers = self._headers | {name.title(): value for name, value in metadata}
        connection.request("POST", path, body, headers | {"Content-Type": content_type})
        return connection


def _encoded(request, from_binary):
    if isinstance(request, bytes):
        return "proto", request, from_binary
    try:
        text = json_format.MessageToJson(request, indent=None)
    except (json_format.Error, ValueError):
        return "proto", request.SerializeToString(), from_binary
    return "json", text.encode(), lambda data: json_format.Parse(data, from_binary(b""))


class ConnectError(grpc.RpcError):
    def __init__(self, error):
        super().__init__(error)
        self._error = error

    def code(self):
        return grpc.StatusCode[self._error["code"].upper()]

    def details(self):
        return self._error["message"]

    def trailing_metadata(self):
        status = Status(code=self.code().value[0], message=self.details())
        for detail in self._error["details"]:
            value = base64.b64decode(detail["value"] + "==")
            status.details.add(type_url=f"type.googleapis.com/{detail['type']}", value=value)
        return [("grpc-status-details-bin", status.SerializeToString())]
