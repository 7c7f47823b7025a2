"""What a change did, in words and field by field."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tocsin.descriptors import Kind
from tocsin.structs import from_struct
from tocsin.v1.change_pb2 import AUDIT_ACTION_CREATE, AUDIT_ACTION_DELETE
from tocsin.v1.schedule_pb2 import SCHEDULE_STATE_DEACTIVATED, Revision
from tocsin.wording.inputs import inputs_of
from tocsin.wording.times import Zone


class Difference(NamedTuple):
    name: str
    """Such as `cron`, `retry_policy.factor` or `arguments.days`."""
    before: str | None
    """None if it was not set."""
    after: str | None


def describe_change(action: int, changed_fields: Sequence[str], after: Any) -> str:
    """It follows who did it: `created`, `deactivated`, `changed cron, labels`."""
    if action in (AUDIT_ACTION_CREATE, AUDIT_ACTION_DELETE):
        return "created" if action == AUDIT_ACTION_CREATE else "deleted"
    if list(changed_fields) == ["state"]:
        return "deactivated" if after.state == SCHEDULE_STATE_DEACTIVATED else "reactivated"
    return f"changed {', '.join(changed_fields) or 'it'}"


def differences(before: Any, after: Any, zone: Zone = None) -> list[Difference]:
    """Between two definitions of any one kind. None stands for a resource that does not exist."""
    old, new = (dict(_values(side, zone)) for side in (before, after))
    names = (name for name in old | new if old.get(name) != new.get(name))
    return [Difference(name, old.get(name), new.get(name)) for name in names]


def revision_differences(
    revision: Revision, previous: Revision | None, zone: Zone = None
) -> list[Difference]:
    """The first revision, and the oldest that is kept, show their whole definition."""
    if revision.action == AUDIT_ACTION_DELETE:
        return []
    before = previous.schedule if previous and revision.action != AUDIT_ACTION_CREATE else None
    return differences(before, revision.schedule, zone)


def _values(definition: Any, zone: Zone) -> Iterator[tuple[str, str]]:
    for field in inputs_of(definition.DESCRIPTOR) if definition else ():
        if (value := field.get(definition)) is None:
            continue
        if field.kind is Kind.JSON:
            yield from _leaves(field.name, from_struct(value))
        elif field.kind is Kind.MAP:
            yield from ((f"{field.name}.{key}", value[key]) for key in sorted(value))
        else:
            yield field.name, ", ".join(field.texts(definition, zone))


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if not (value and isinstance(value, dict)):
        yield path, json.dumps(value, ensure_ascii=False)
        return
    for key, item in value.items():
        # A key with a dot must not pass for two keys.
        step = f".{key}" if key.replace("-", "_").isidentifier() else f"[{json.dumps(key)}]"
        yield from _leaves(path + step, item)
