"""Grants. The domain tells a grant on a behavior from one on a schedule by its level."""

from tocsin.api.convert.reading import read_field
from tocsin.api.convert.writing import to_message
from tocsin.domain.access import BEHAVIOR_LEVELS, AccessLevel, Grant
from tocsin.domain.errors import Invalid
from tocsin.v1 import access_pb2 as pb

_NAMED_LEVELS = {
    pb.ACCESS_LEVEL_INVOKE: [AccessLevel.INVOKE],
    pb.ACCESS_LEVEL_EXECUTE: [AccessLevel.EXECUTE],
}


def read_grant(message: pb.Grant) -> Grant:
    return _with_level(message, read_field(message, "level", AccessLevel, "grant."))


def read_doomed_grants(message: pb.Grant) -> list[Grant]:
    """READ stands for whichever of the three levels on a schedule is there."""
    levels = [AccessLevel.READ]
    if message.behavior_id:
        levels = _NAMED_LEVELS.get(message.level, list(BEHAVIOR_LEVELS))
    elif message.namespace_id and message.level:
        levels = _NAMED_LEVELS.get(message.level, levels)
    elif message.namespace_id:
        levels += BEHAVIOR_LEVELS
    return [_with_level(message, level) for level in levels]


def _with_level(message: pb.Grant, level: AccessLevel) -> Grant:
    name = message.schedule_id or message.behavior_id or message.namespace_id
    grant = Grant(message.principal, name, level, message.entity_id, bool(message.namespace_id))
    if not name:
        raise Invalid(
            "grant.schedule_id or grant.behavior_id is required, or else grant.namespace_id",
            field=("grant.schedule_id", "grant.behavior_id"),
        )
    if grant.on_behavior != bool(message.behavior_id):
        raise Invalid(
            "grant.level must be INVOKE or EXECUTE on a behavior, and READ, READ_WRITE or "
            "FULL_CONTROL on a schedule",
            field="grant.level",
        )
    if grant.entity_id and not grant.on_behavior:
        raise Invalid("grant.entity_id narrows only a grant on a behavior", field="grant.entity_id")
    return grant


def grant_message(grant: Grant) -> pb.Grant:
    return to_message(pb.Grant, grant, **{f"{grant.kind}_id": grant.resource_id})
