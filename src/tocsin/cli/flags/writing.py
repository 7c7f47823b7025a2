"""Writes the flags that `flags_for` declared into a message."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tocsin.cli.flags.declaring import attribute_of, is_named_secret
from tocsin.descriptors import Kind, is_list
from tocsin.domain.errors import Invalid
from tocsin.files.secrets import secret_from_env, secret_from_file
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.inputs import Input, inputs_of
from tocsin.wording.times import zone_of
from tocsin.wording.typed_times import Lean, parse_time
from tocsin.wording.values import parse_labels


def given(flags: object) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(flags).items()
        if value is not None and value is not False and value != ()
    }


def write_flags(typed: Mapping[str, Any], resource: Any) -> list[str]:
    """Changes only what was given, and returns the names of those top-level fields."""
    inputs = inputs_of(resource.DESCRIPTOR)
    values = {field: v for field in inputs if (v := _typed(field, typed)) is not None}
    fields = _of_one_alternative(list(values), resource)
    # Times come last, since they are read in the zone.
    for field in sorted(fields, key=lambda field: field.kind is Kind.TIME):
        field.set(resource, _value(field, values[field], resource))
    return [field.path[0].name for field in fields]


def alternatives(resource: Any) -> dict[str, Input]:
    """The members of its oneof, each with the flag that chooses it, which is its first."""
    first: dict[str, Input] = {}
    for field in inputs_of(resource.DESCRIPTOR):
        if field.alternative:
            first.setdefault(field.alternative, field)
    return first


def _typed(field: Input, typed: Mapping[str, Any]) -> Any:
    name = attribute_of(field)
    if not is_named_secret(field):
        return typed.get(name)
    if f"{name}_env" not in typed:
        return typed.get(f"{name}_file")
    if f"{name}_file" in typed:
        raise Invalid(f"give only one of --{field.flag}-env and --{field.flag}-file")
    return secret_from_env(typed[f"{name}_env"])


def _of_one_alternative(fields: list[Input], resource: Any) -> list[Input]:
    """Several members of a oneof may have the same flag, as both executors have those of TLS."""
    choosers = alternatives(resource)
    chosen = [name for name, chooser in choosers.items() if chooser in fields]
    if chosen[1:]:
        *others, last = (f"--{chooser.flag}" for chooser in choosers.values())
        raise Invalid(f"give only one of {', '.join(others)} and {last}")
    chosen = chosen or [name for name in choosers if resource.HasField(name)]
    kept = [field for field in fields if field.alternative in ("", *chosen)]
    for field in fields:
        if all(field.flag != other.flag for other in kept):
            instead = f", not --{choosers[chosen[0]].flag}" if chosen else ""
            raise Invalid(f"--{field.flag} is for --{choosers[field.alternative].flag}{instead}")
    return kept


def _value(field: Input, typed: Any, resource: Any) -> object:
    """A flag that may be repeated adds to what is there."""
    had = field.get(resource) or ()
    if isinstance(typed, Path):
        return secret_from_file(typed)
    if field.kind is Kind.MAP:
        return dict(had) | parse_labels(typed)
    if is_list(field.field):
        added = typed if field.kind is Kind.ENUM else [field.parse(text, UTC) for text in typed]
        return [item for item in had if item not in added] + added
    if field.kind is Kind.TIME:
        zone = zone_of(resource) if isinstance(resource, Schedule) else None
        period = parse_time(typed, zone, datetime.now(UTC).replace(microsecond=0), Lean.FUTURE)
        return period.last if field.field.name == "end_time" else period.first
    return (had or {}) if field.kind is Kind.MESSAGE else typed
