"""Applies an `UpdateSchedule` request to a stored definition."""

from collections.abc import Callable

from google.protobuf.message import Message
from msgspec.structs import replace

from tocsin.api.convert.reading import read_field
from tocsin.api.convert.schedules import definition_message, read_schedule
from tocsin.descriptors import Kind, is_list, kind_of
from tocsin.domain.errors import Invalid, WrongState
from tocsin.domain.limits import MASK_PATHS, suggestion
from tocsin.domain.schedule import EDITABLE_FIELDS, NO_ARGUMENTS, Schedule
from tocsin.v1 import schedule_pb2 as pb


def read_edit(request: pb.UpdateScheduleRequest) -> Callable[[Schedule], Schedule]:
    """The edit runs under a lock, so arguments, which can be large, stay text in it."""
    sent, paths = request.schedule, _paths(request)
    arguments = read_field(sent, "arguments", str) if "arguments" in paths else None

    def edit(stored: Schedule) -> Schedule:
        if stored.spec.rules.fault:
            raise WrongState(stored.spec.rules.fault)
        merged = definition_message(_with_arguments(stored, NO_ARGUMENTS))
        merged.etag = sent.etag
        for path in paths - {"arguments"}:
            _apply(path, sent, merged)
        return _with_arguments(read_schedule(merged), arguments or stored.spec.arguments)

    return edit


def _paths(request: pb.UpdateScheduleRequest) -> set[str]:
    sent, named = request.schedule, set(request.update_mask.paths)
    if len(named) > MASK_PATHS:
        raise Invalid(
            f"update_mask has {len(named):,} paths; the limit is {MASK_PATHS}", field="update_mask"
        )
    if "state" in named and sent.state != pb.SCHEDULE_STATE_DEACTIVATED:
        raise Invalid(
            "update_mask: state changes with DeactivateSchedule and ReactivateSchedule",
            field="update_mask",
        )
    present = {field.name for field, _ in sent.ListFields()}
    return present.union(EDITABLE_FIELDS) if "*" in named else named or present


def _with_arguments(definition: Schedule, arguments: str) -> Schedule:
    return replace(definition, spec=replace(definition.spec, arguments=arguments))


def _apply(path: str, sent: Message, merged: Message) -> None:
    name, _, inner = path.partition(".")
    field = sent.DESCRIPTOR.fields_by_name[name] if name in EDITABLE_FIELDS else None
    kind = kind_of(field) if field and not is_list(field) else None
    if path in (*EDITABLE_FIELDS, "state"):
        _copy(path, sent, merged)
    elif kind is Kind.MESSAGE and inner in getattr(sent, name).DESCRIPTOR.fields_by_name:
        # An empty message means something: a policy of its own takes the place of the behavior's.
        if sent.HasField(name) or merged.HasField(name):
            _copy(inner, getattr(sent, name), getattr(merged, name))
    elif kind is Kind.MAP and inner in getattr(sent, name):
        getattr(merged, name)[inner] = getattr(sent, name)[inner]
    elif kind is Kind.MAP:
        getattr(merged, name).pop(inner, None)
    elif path not in sent.DESCRIPTOR.fields_by_name:
        path = path[:80]
        raise Invalid(
            f"update_mask: there is no field {path!r}{suggestion(path, EDITABLE_FIELDS)}",
            field="update_mask",
        )


def _copy(name: str, source: Message, target: Message) -> None:
    """Unlike protobuf's own merging, this keeps a field that is not set apart from a zero."""
    target.ClearField(name)
    for field, value in source.ListFields():
        if field.name == name:
            target.MergeFrom(type(source)(**{name: value}))
