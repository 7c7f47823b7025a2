"""A request in protobuf's binary form, whichever protocol brought it."""

from google.protobuf.message import DecodeError, Message

from tocsin.domain.errors import Invalid
from tocsin.domain.limits import JSON_DEPTH


def parse_request(kind: type[Message], data: bytes) -> Message:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise Invalid(
            f"the request is not a valid {kind.DESCRIPTOR.name}, or is nested deeper "
            f"than the limit of {JSON_DEPTH} levels"
        ) from None
