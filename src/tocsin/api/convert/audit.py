"""Audit records and revisions. Their definitions have what users set, and little else."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from google.protobuf.message import Message

from tocsin.api.convert.behaviors import definition_message
from tocsin.api.convert.grants import grant_message
from tocsin.api.convert.holds import hold_message
from tocsin.api.convert.schedules import recorded_message
from tocsin.api.convert.writing import to_message
from tocsin.domain.access import Grant, Token
from tocsin.domain.alert import Alert
from tocsin.domain.audit import AuditAction, AuditRecord, ResourceKind
from tocsin.domain.behavior import Behavior
from tocsin.domain.calendar import Calendar
from tocsin.domain.holds import Hold
from tocsin.domain.namespace import Namespace
from tocsin.domain.revisions import Revision
from tocsin.domain.schedule import Schedule
from tocsin.v1 import access_pb2, alert_pb2, calendar_pb2, cluster_pb2, schedule_pb2

_KINDS: dict[ResourceKind, tuple[type, Callable[[Any], Message]]] = {
    ResourceKind.SCHEDULE: (Schedule, recorded_message),
    ResourceKind.BEHAVIOR: (Behavior, definition_message),
    ResourceKind.CALENDAR: (Calendar, partial(to_message, calendar_pb2.Calendar)),
    ResourceKind.ALERT: (Alert, partial(to_message, alert_pb2.Alert)),
    ResourceKind.HOLD: (Hold, hold_message),
    ResourceKind.GRANT: (Grant, grant_message),
    ResourceKind.TOKEN: (Token, partial(to_message, access_pb2.TokenInfo)),
    ResourceKind.NAMESPACE: (Namespace, partial(to_message, access_pb2.Namespace)),
}
"""How each kind is stored, and how it is shown."""


def record_message(record: AuditRecord) -> cluster_pb2.AuditRecord:
    stored_as, show = _KINDS[record.kind]

    def resource(text: str | None) -> cluster_pb2.Resource | None:
        if text is None:
            return None
        shown = {record.kind.lower(): show(msgspec.json.decode(text, type=stored_as))}
        return to_message(cluster_pb2.Resource, **shown)

    # A deleted schedule has a revision, which is on record like any other.
    return to_message(
        cluster_pb2.AuditRecord,
        record,
        before=None if record.action is AuditAction.CREATE else resource(record.before),
        after=None if record.action is AuditAction.DELETE else resource(record.after),
    )


def revision_message(revision: Revision) -> schedule_pb2.Revision:
    schedule = revision.schedule
    return to_message(
        schedule_pb2.Revision,
        revision,
        time=schedule.update_time,
        principal=schedule.updated_by,
        schedule=recorded_message(schedule),
    )
