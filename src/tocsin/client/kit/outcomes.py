"""Turns whatever a handler returns or raises into an answer that can always be sent."""

import logging
import traceback
from datetime import timedelta
from typing import Any

import msgspec
from google.protobuf.struct_pb2 import Struct

from tocsin.client.arguments import encode
from tocsin.client.kit.run import Run
from tocsin.structs import from_struct, to_struct
from tocsin.v1 import executor_pb2
from tocsin.v1.executor_pb2 import Accepted, ExecuteResponse

SUCCEEDED = ExecuteResponse()
ACCEPTED = ExecuteResponse(accepted=Accepted())

_MAX_RESULT_BYTES = 256 * 1024
_MOST_JSON_PER_BYTE = 6  # A control character takes one byte in a `Struct`, and six in JSON.
_CHARACTERS_AT_EACH_END = 2048  # More than the server keeps, so that it masks before it cuts.
_LONGEST_WAIT = timedelta(days=36_525)

log = logging.getLogger("tocsin.executor")


class Failure(Exception):
    """Raise it to fail an attempt in your own words.

    `permanent` says that a retry is pointless, and `retry_after` that it should wait so long.
    `outcome_unknown` says that the work may be done, so only an `idempotent` behavior is retried.
    """

    def __init__(
        self,
        message: str,
        *,
        permanent: bool = False,
        retry_after: timedelta | None = None,
        outcome_unknown: bool = False,
    ) -> None:
        if not isinstance(retry_after, timedelta | None):
            raise TypeError(f"retry_after must be a timedelta, not {type(retry_after).__name__}")
        super().__init__(message)
        self.message = str(message)
        self.permanent = permanent
        self.retry_after = retry_after
        self.outcome_unknown = outcome_unknown


def returned(run: Run, value: Any) -> ExecuteResponse:
    if value is None:
        return SUCCEEDED
    try:
        result = encode(value, "the result")
        if _is_too_large(result):
            raise ValueError("the result is over 256 KiB as JSON")
    except Exception as error:  # The work is done: a failure now would have it done again.
        log.warning("%r succeeded, but its result was dropped: %s", run, error)
        result = to_struct({"note": _sendable(f"dropped: {error}")})
    return ExecuteResponse(result=result)


def raised(run: Run, error: BaseException) -> ExecuteResponse:
    if isinstance(error, Failure):
        log.warning("%r failed: %r", run, error.message)
        return failed(
            error.message,
            bool(error.permanent),
            error.retry_after,
            outcome_unknown=bool(error.outcome_unknown),
        )
    log.error("%r failed", run, exc_info=error)
    return failed("".join(traceback.format_exception_only(error)).strip())


def failed(
    message: str,
    permanent: bool = False,
    retry_after: timedelta | None = None,
    *,
    outcome_unknown: bool = False,
) -> ExecuteResponse:
    failure = executor_pb2.Failure(
        message=_sendable(message), permanent=permanent, outcome_unknown=outcome_unknown
    )
    if retry_after and retry_after > timedelta(0):
        failure.retry_after.FromTimedelta(min(retry_after, _LONGEST_WAIT))
    return ExecuteResponse(failure=failure)


def _is_too_large(result: Struct) -> bool:
    """Measures as the server does. A list of small numbers is five times larger as a `Struct`."""
    return (
        result.ByteSize() * _MOST_JSON_PER_BYTE > _MAX_RESULT_BYTES
        and len(msgspec.json.encode(from_struct(result))) > _MAX_RESULT_BYTES
    )


def _sendable(text: str) -> str:
    if len(text) > 2 * _CHARACTERS_AT_EACH_END:
        text = text[:_CHARACTERS_AT_EACH_END] + text[-_CHARACTERS_AT_EACH_END:]
    return text.encode(errors="backslashreplace").decode()
