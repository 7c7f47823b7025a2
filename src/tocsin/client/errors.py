"""What a call to Tocsin raises."""

from grpc import StatusCode

# A proxy that drops a call reports it as CANCELLED, INTERNAL or UNKNOWN.
_TRANSIENT = {
    StatusCode.UNAVAILABLE,
    StatusCode.DEADLINE_EXCEEDED,
    StatusCode.RESOURCE_EXHAUSTED,
    StatusCode.CANCELLED,
    StatusCode.INTERNAL,
    StatusCode.UNKNOWN,
}


class CallError(Exception):
    """The server refused a call, or could not be reached. `str()` of it is fit to show."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def transient(self) -> bool:
        """Whether the same call may work later."""
        return self.code in _TRANSIENT
