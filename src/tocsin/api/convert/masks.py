"""Applies an `UpdateSchedule` request to a stored definition."""

from collections.abc import Callable

from google.protobuf.message import Message
from msgspec.structs import replace

from tocsin.api.convert.scalars import read_arguments
from tocsin.api.convert.schedules import definition_message, read_schedule
from tocsin.domain.errors import Invalid, WrongState
from tocsin.domain.limits import suggestion
from tocsin.domain.schedule import EDITABLE_FIELDS, NO_ARGUMENTS, Schedule
from tocsin.v1 import schedule_pb2 as pb

_MOST_PATHS = 255


def read_edit(request: pb.UpdateScheduleRequest) -> Callable[[Schedule], Schedule]:
    """The edit runs under a lock, so arguments, which can be large, stay text in it."""
    sent, paths = request.schedule, _paths(request)
    arguments = read_arguments(sent.arguments) if "arguments" in paths else None

    def edit(stored: Schedule) -> Schedule:
        if stored.job.rules.fault:
            raise WrongState(stored.job.rules.fault)
        merged = definition_message(_with_arguments(stored, NO_ARGUMENTS))
        merged.etag = sent.etag
        for path in paths - {"arguments"}:
            _apply(path, sent, merged)
        return _with_arguments(read_schedule(merged), arguments or stored.job.arguments)

    return edit


def _paths(request: pb.UpdateScheduleRequest) -> set[str]:
    sent, named = request.schedule, set(request.update_mask.paths)
    if len(named) > _MOST_PATHS:
        raise Invalid(f"update_mask has {len(named):,} paths; the limit is {_MOST_PATHS}")
    if "state" in named and sent.state != pb.SCHEDULE_STATE_DEACTIVATED:
        raise Invalid("update_mask: state changes with DeactivateSchedule and ReactivateSchedule")
    present = {field.name for field, _ in sent.ListFields()}
    return present.union(EDITABLE_FIELDS) if "*" in named else named or present


def _with_arguments(definition: Schedule, arguments: str) -> Schedule:
    return replace(definition, job=replace(definition.job, arguments=arguments))


def _apply(path: str, sent: pb.Schedule, merged: pb.Schedule) -> None:
    name, _, inner = path.partition(".")
    if path in (*EDITABLE_FIELDS, "state"):
        _copy(path, sent, merged)
    elif name == "retry_policy" and inner in sent.retry_policy.DESCRIPTOR.fields_by_name:
        # Even an empty policy of its own would take the place of the behavior's.
        if sent.HasField("retry_policy") or merged.HasField("retry_policy"):
            _copy(inner, sent.retry_policy, merged.retry_policy)
    elif name == "labels" and inner in sent.labels:
        merged.labels[inner] = sent.labels[inner]
    elif name == "labels":
        merged.labels.pop(inner, None)
    elif path not in sent.DESCRIPTOR.fields_by_name:
        path = path[:80]
        raise Invalid(f"update_mask: there is no field {path!r}{suggestion(path, EDITABLE_FIELDS)}")


def _copy(name: str, source: Message, target: Message) -> None:
    """Unlike protobuf's own merging, this keeps a field that is not set apart from a zero."""
    target.ClearField(name)
    for field, value in source.ListFields():
        if field.name == name:
            target.MergeFrom(type(source)(**{name: value}))
