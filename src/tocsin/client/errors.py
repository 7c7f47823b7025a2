"""What a call to Tocsin raises."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from google.rpc.error_details_pb2 import BadRequest, ErrorInfo
from google.rpc.status_pb2 import Status
from grpc import RpcError, StatusCode

UNREACHABLE = "UNREACHABLE"
"""The one reason that the client gives by itself: it could not connect."""

# A proxy that drops a call reports it as CANCELLED, INTERNAL or UNKNOWN.
_TRANSIENT = {
    StatusCode.UNAVAILABLE,
    StatusCode.DEADLINE_EXCEEDED,
    StatusCode.RESOURCE_EXHAUSTED,
    StatusCode.CANCELLED,
    StatusCode.INTERNAL,
    StatusCode.UNKNOWN,
}


@dataclass(frozen=True)
class FieldViolation:
    field: str
    """Its path in the request, such as `schedule.retry_policy.factor`."""
    description: str


class CallError(Exception):
    """The server refused a call, or could not be reached. `str()` of it is fit to show.

    `reason` is a stable name such as `ID_TAKEN`, or empty if the error is not Tocsin's own.
    `violations` has each field at fault.
    """

    def __init__(
        self,
        code: StatusCode,
        message: str,
        reason: str = "",
        violations: Iterable[FieldViolation] = (),
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.reason = reason
        self.violations = tuple(violations)

    @classmethod
    def of(cls, error: RpcError) -> Self:
        metadata: Any = error.trailing_metadata() or ()
        trailers = dict(tuple(metadata))
        info, wrong = ErrorInfo(), BadRequest()
        for detail in Status.FromString(trailers.get("grpc-status-details-bin", b"")).details:
            detail.Unpack(info) or detail.Unpack(wrong)
        violations = (FieldViolation(v.field, v.description) for v in wrong.field_violations)
        return cls(error.code(), error.details() or error.code().name, info.reason, violations)

    def __str__(self) -> str:
        return self.message

    @property
    def transient(self) -> bool:
        """Whether the same call may work later."""
        return self.code in _TRANSIENT
