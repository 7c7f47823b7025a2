"""A refusal in the terms of HTTP and of the Connect protocol."""

import base64
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.code_pb2 import Code

from tocsin.api.status import code_of, status_of
from tocsin.domain.errors import TocsinError

HTTP_STATUSES = {
    Code.INVALID_ARGUMENT: 400,
    Code.FAILED_PRECONDITION: 400,
    Code.OUT_OF_RANGE: 400,
    Code.UNAUTHENTICATED: 401,
    Code.PERMISSION_DENIED: 403,
    Code.NOT_FOUND: 404,
    Code.ALREADY_EXISTS: 409,
    Code.ABORTED: 409,
    Code.RESOURCE_EXHAUSTED: 429,
    Code.INTERNAL: 500,
    Code.UNIMPLEMENTED: 501,
    Code.UNAVAILABLE: 503,
    Code.DEADLINE_EXCEEDED: 504,
}


def http_status(error: TocsinError | None) -> int:
    return HTTP_STATUSES[code_of(error)] if error else 200


def connect_error(error: TocsinError, request: Message | None = None) -> dict[str, Any]:
    status = status_of(error, request)
    details = [
        {
            "type": detail.TypeName(),
            "value": base64.b64encode(detail.value).decode().rstrip("="),
            "debug": {key: part for key, part in MessageToDict(detail).items() if key != "@type"},
        }
        for detail in status.details
    ]
    return {"code": Code.Name(status.code).lower(), "message": status.message, "details": details}
