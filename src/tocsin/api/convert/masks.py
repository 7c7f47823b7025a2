"""Applies an `UpdateSchedule` request to a stored definition."""

from google.protobuf.message import Message

from tocsin.api.convert.schedules import definition_message, read_wanted
from tocsin.domain.errors import Invalid, WrongState
from tocsin.domain.limits import suggestion
from tocsin.domain.schedule import EDITABLE_FIELDS, Definition
from tocsin.engine.operations.defining import Wanted
from tocsin.v1 import schedule_pb2 as pb


def updated(stored: Definition, request: pb.UpdateScheduleRequest) -> Wanted:
    if stored.job.rules.fault:
        raise WrongState(stored.job.rules.fault)
    sent, merged = request.schedule, definition_message(stored)
    merged.etag = sent.etag
    paths = set(request.update_mask.paths)
    if "state" in paths and sent.state != pb.SCHEDULE_STATE_DEACTIVATED:
        raise Invalid("update_mask: state changes with DeactivateSchedule and ReactivateSchedule")
    if not paths or "*" in paths:
        paths = {field.name for field, _ in sent.ListFields()}.union(
            EDITABLE_FIELDS if paths else ()
        )
    for path in paths:
        _apply(path, sent, merged)
    return read_wanted(merged)


def _apply(path: str, sent: pb.Schedule, merged: pb.Schedule) -> None:
    name, _, inner = path.partition(".")
    if path in (*EDITABLE_FIELDS, "state"):
        _copy(path, sent, merged)
    elif name == "retry_policy" and inner in sent.retry_policy.DESCRIPTOR.fields_by_name:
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
