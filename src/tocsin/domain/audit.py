"""The record that every change of a resource leaves."""

from datetime import datetime
from enum import StrEnum

import msgspec
from msgspec import Struct


class ResourceKind(StrEnum):
    SCHEDULE = "SCHEDULE"
    BEHAVIOR = "BEHAVIOR"
    CALENDAR = "CALENDAR"
    ALERT = "ALERT"
    HOLD = "HOLD"
    GRANT = "GRANT"
    TOKEN = "TOKEN"
    NAMESPACE = "NAMESPACE"


class AuditAction(StrEnum):
    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


class AuditRecord(Struct, frozen=True):
    kind: ResourceKind
    resource_id: str
    """For a grant, that of the resource that it is on."""
    action: AuditAction
    principal: str
    time: datetime
    before: str | None
    """The definition as JSON, with no secret in it."""
    after: str | None
    changed_fields: tuple[str, ...] = ()
    revision: int = 0
    """The revision of a schedule that the change made."""
    changed_timing: bool = False
    """Whether that revision gave the schedule other due times."""
    record_id: int = 0
    """It is given when the record is stored."""


def as_json(definition: Struct | None) -> str | None:
    return msgspec.json.encode(definition).decode() if definition else None


def differing(before: Struct | None, after: Struct | None) -> list[str]:
    """The names of the fields that differ, if there are two definitions."""
    names = after.__struct_fields__ if before and after else ()
    return [name for name in names if getattr(before, name) != getattr(after, name)]
