"""An error as the `google.rpc.Status` that callers get, with its reason and its wrong fields."""

from urllib.parse import quote

import structlog
from google.protobuf.message import Message
from google.rpc.code_pb2 import Code
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo
from google.rpc.status_pb2 import Status

from tocsin.domain import errors, limits

log = structlog.get_logger()

_CODES = {
    errors.Invalid: Code.INVALID_ARGUMENT,
    errors.NotFound: Code.NOT_FOUND,
    errors.AlreadyExists: Code.ALREADY_EXISTS,
    errors.StaleEtag: Code.ABORTED,
    errors.WrongState: Code.FAILED_PRECONDITION,
    errors.Unauthenticated: Code.UNAUTHENTICATED,
    errors.Denied: Code.PERMISSION_DENIED,
    errors.CursorExpired: Code.OUT_OF_RANGE,
    errors.Overloaded: Code.RESOURCE_EXHAUSTED,
    errors.Unavailable: Code.UNAVAILABLE,
    errors.TimedOut: Code.DEADLINE_EXCEEDED,
    errors.Unsupported: Code.UNIMPLEMENTED,
}
# By default a gRPC client turns trailers of over 8 KB into another error altogether. They hold the
# message percent-encoded, and the status in base64.
_TRAILER_BYTES = 7600
_MESSAGE_BYTES = 1000


def as_refusal(error: Exception, method: str) -> errors.TocsinError:
    """Any other error is a fault, whose text is for the log and not for the caller."""
    if isinstance(error, errors.TocsinError):
        return error
    log.error("call failed", method=method, exc_info=error)
    return errors.TocsinError("a fault in Tocsin: its log has the details")


def code_of(error: errors.TocsinError) -> Code:
    return next((c for kind, c in _CODES.items() if isinstance(error, kind)), Code.INTERNAL)


def status_of(error: errors.TocsinError, request: Message | None) -> Status:
    status = Status(code=code_of(error), message=limits.cut_error(str(error), _MESSAGE_BYTES))
    info, wrong = ErrorInfo(domain="tocsin", reason=error.reason), BadRequest()
    room = (_TRAILER_BYTES - len(quote(status.message, " "))) * 3 // 4 - status.ByteSize() - 200
    for violation in error.violations:
        wrong.field_violations.add(
            field=limits.cut_error(_path_in(request, violation.field), _MESSAGE_BYTES),
            description=limits.cut_error(violation.description, _MESSAGE_BYTES),
        )
        if wrong.ByteSize() > room:
            del wrong.field_violations[-1]
            info.metadata["more_violations"] = "true"
            break
    status.details.add().Pack(info)
    if wrong.field_violations:
        status.details.add().Pack(wrong)
    return status


def _path_in(request: Message | None, field: str) -> str:
    """The rules name a field by its path in the resource, and callers by that in the request."""
    name = field.partition(".")[0].partition("[")[0]
    places = [("", request)] if request else []
    for prefix, message in places:
        if name in message.DESCRIPTOR.fields_by_name:
            return prefix + field
        inner = ((part.name, value) for part, value in message.ListFields())
        places += [(f"{prefix}{n}.", value) for n, value in inner if isinstance(value, Message)]
    return field
