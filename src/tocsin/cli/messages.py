"""Puts plain values, such as a `datetime` or a flag that was left out, into the API's messages."""

from typing import TypeVar

from google.protobuf.message import Message

_MessageT = TypeVar("_MessageT", bound=Message)


def build(kind: type[_MessageT], **values: object) -> _MessageT:
    """Protobuf's constructors take None, `datetime` and `timedelta`, though their types deny it."""
    return kind(**values)


def assign(message: Message, **values: object) -> list[str]:
    """Replaces each field whose value is not None, and returns their names."""
    given = {name: value for name, value in values.items() if value is not None}
    for name in given:
        message.ClearField(name)
    message.MergeFrom(build(type(message), **given))
    return list(given)
