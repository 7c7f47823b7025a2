"""Each edit of a schedule makes a numbered revision: also deactivating, reactivating, deleting."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.agenda import Decision, ScheduleEvent, ScheduleState
from tocsin.domain.audit import AuditAction, AuditRecord, ResourceKind, as_json
from tocsin.domain.editing import changes_timing
from tocsin.domain.schedule import Schedule, changed_fields
from tocsin.domain.selector import Selector


class Edit(Struct, frozen=True):
    schedule: Schedule
    """As it is to be stored."""
    decision: Decision
    record: AuditRecord

    @property
    def redefines(self) -> bool:
        record = self.record
        return record.action is AuditAction.CREATE or record.changed_fields not in ((), ("state",))


class Revision(Struct, frozen=True):
    schedule: Schedule
    action: AuditAction
    changed_fields: Sequence[str] = ()

    @property
    def number(self) -> int:
        return self.schedule.spec.revision


def revision_of(schedule: Schedule) -> Revision:
    """One whose own record has expired, or that is older than audit records."""
    if schedule.delete_time:
        return Revision(schedule, AuditAction.DELETE)
    unedited = schedule.update_time == schedule.create_time
    return Revision(schedule, AuditAction.CREATE if unedited else AuditAction.UPDATE)


def revise(
    old: Schedule | None, wanted: Schedule, decision: Decision, by: str, now: datetime
) -> Edit:
    """`old` may be deleted, and its numbers then go on. For a change of state, want `old`."""
    was, state = decision.before.state, decision.after.state
    spec = replace(decision.after.spec, revision=old.spec.revision + 1 if old else 1)
    action, create_time, fields = AuditAction.CREATE, now, []
    if old and was is not ScheduleState.DELETED:
        action = AuditAction.DELETE if state is ScheduleState.DELETED else AuditAction.UPDATE
        create_time = old.create_time
        if action is AuditAction.UPDATE:
            switched = (was is ScheduleState.DEACTIVATED) != (state is ScheduleState.DEACTIVATED)
            fields = changed_fields(old, wanted) + ["state"] * switched
    new = replace(
        wanted.saved(by, now, create_time),
        spec=spec,
        delete_time=now if action is AuditAction.DELETE else None,
    )
    before, after = old and recorded(old, was), recorded(new, state)
    record = AuditRecord(
        ResourceKind.SCHEDULE,
        new.schedule_id,
        action,
        by,
        now,
        as_json(before),
        as_json(after),
        tuple(fields),
        spec.revision,
        changed_timing=bool(fields) and changes_timing(decision.before.spec.rules, spec.rules),
    )
    return Edit(new, replace(decision, after=replace(decision.after, spec=spec)), record)


def recorded(schedule: Schedule, state: ScheduleState) -> Schedule:
    """As a record holds it."""
    spec = replace(schedule.spec, calendar_dates=())
    return replace(schedule, spec=spec, deactivated=state is ScheduleState.DEACTIVATED)


class ScheduleEventKind(StrEnum):
    PUT = "PUT"
    DELETE = "DELETE"


class ScheduleChange(Struct, frozen=True):
    """An event, with the definitions on either side of it."""

    event: ScheduleEvent
    before: Schedule
    after: Schedule

    def seen_through(self, selector: Selector) -> ScheduleEventKind | None:
        """What it means for a copy of the selected schedules. An edit may move one in or out."""

        def selected(schedule: Schedule, state: ScheduleState | None) -> bool:
            spec = schedule.spec
            return state is not ScheduleState.DELETED and selector.matches(
                schedule.schedule_id, spec.behavior_id, spec.entity_id, schedule.labels
            )

        if selected(self.after, self.event.state):
            return ScheduleEventKind.PUT
        if self.event.revoked:
            # The edit that took it out may have been kept from the watcher.
            return ScheduleEventKind.DELETE
        return ScheduleEventKind.DELETE if selected(self.before, self.event.was) else None
