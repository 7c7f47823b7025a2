"""Schedules, which are stored many to a call."""

from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, listed
from tocsin.domain import chain_shape
from tocsin.domain.errors import ErrorReason, Invalid
from tocsin.domain.limits import APPLIED_SCHEDULES, PAGE_SIZE
from tocsin.files.bulk import change_listed
from tocsin.files.kinds import chains
from tocsin.files.kinds.behavior_users import BehaviorUser
from tocsin.files.kinds.calendars import CALENDARS, without_new_calendars
from tocsin.files.kinds.kind import EntryKind, FileEntry, Plan, located
from tocsin.v1.access_pb2 import ACCESS_LEVEL_FULL_CONTROL
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import (
    BULK_ACTION_DELETE,
    SCHEDULE_STATE_DEACTIVATED,
    SCHEDULE_STATE_FINISHED,
    ApplySchedulesRequest,
    BulkChangeSchedulesRequest,
    GetScheduleRequest,
    ListSchedulesRequest,
    Schedule,
)

_CALL_BYTES = 4 * 2**20 - 2**14
_WORTH_LISTING = 100
_APPLY_SECONDS = 120
_CODES: dict[str, StatusCode] = {
    ErrorReason.NOT_ALLOWED: StatusCode.PERMISSION_DENIED,
    ErrorReason.STALE_ETAG: StatusCode.ABORTED,
}


class Schedules(BehaviorUser[Schedule]):
    target_fields = ("behavior_id", "entity_id")

    def stored(self, connection: Connection) -> AsyncIterator[Schedule]:
        return _listed(connection, {})

    async def labelled(self, connection: Connection, labels: Mapping[str, str]) -> list[Schedule]:
        return [schedule async for schedule in _listed(connection, labels)]

    async def undeletable(self, connection: Connection, resources: Sequence[Schedule]) -> set[str]:
        return {it.schedule_id for it in resources if it.access_level != ACCESS_LEVEL_FULL_CONTROL}

    async def find(self, connection: Connection, ids: Collection[str]) -> dict[str, Schedule]:
        if len(ids) > _WORTH_LISTING:
            return await super().find(connection, ids)
        found = {}
        for name in ids:
            try:
                reply = await connection.schedules.GetSchedule(GetScheduleRequest(schedule_id=name))
                found[name] = reply.schedule
            except CallError as error:
                if error.code not in (StatusCode.NOT_FOUND, StatusCode.INVALID_ARGUMENT):
                    raise
        return found

    async def put(
        self,
        connection: Connection,
        entries: Sequence[FileEntry[Schedule]],
        *,
        validate_only: bool,
    ) -> AsyncIterator[Change]:
        for batch in _batches(entries):
            request = ApplySchedulesRequest(
                schedules=[one.message for one in batch],
                validate_only=validate_only,
                changes_only=True,
            )
            try:
                reply = await connection.schedules.ApplySchedules(request, timeout=_APPLY_SECONDS)
            except CallError as error:
                sent = {f"schedules[{n}]": one for n, one in enumerate(batch)}
                raise located(error, sent) from None
            for change in reply.changes:
                yield change

    async def prune(
        self, connection: Connection, resources: Sequence[Schedule]
    ) -> AsyncIterator[str]:
        # The etag spares one that someone has edited, and perhaps relabelled, since the plan.
        etags = {schedule.schedule_id: schedule.etag for schedule in resources}
        deletion = BulkChangeSchedulesRequest(action=BULK_ACTION_DELETE)
        refusals = []
        async for result in change_listed(connection, deletion, etags):
            if result.changed:
                yield result.schedule_id
            else:
                refusals.append(result)
        if refusals:
            first, others = refusals[0], len(refusals) - 1
            code = _CODES.get(first.error_reason, StatusCode.FAILED_PRECONDITION)
            message = f"{first.schedule_id} was not deleted: {first.error}"
            more = f" (nor were {others:,} more)" if others else ""
            raise CallError(code, message + more, first.error_reason)

    async def prepare(
        self,
        connection: Connection,
        entries: Sequence[FileEntry[Schedule]],
        remark: Callable[[str], None],
    ) -> Sequence[FileEntry[Schedule]]:
        finished = [one.id for one in entries if one.message.state == SCHEDULE_STATE_FINISHED]
        stored = await self.find(connection, finished)
        ordered = await self._parents_first(connection, entries)
        return [_to_send(one, exists=one.id in stored) for one in ordered]

    async def check(
        self, connection: Connection, entries: Sequence[FileEntry[Schedule]], earlier: Plan
    ) -> AsyncIterator[Change]:
        """A new link within the files has been checked here, so the server compares the rest."""
        defined = {one.id for one in entries}
        children = {one.id: one for one in entries if one.message.after.schedule_id in defined}
        stored = await self.find(connection, children)
        probes = {
            name: chains.stand_in(one, stored.get(name))
            for name, one in children.items()
            if name not in stored or chains.link_of(stored[name]) != chains.link_of(one.message)
        }
        sent = [probes.get(one.id, one) for one in entries]
        shortened = without_new_calendars(sent, earlier)
        sent = [shortened.get(one.id, one) for one in sent]
        async for change in super().check(connection, sent, earlier):
            if change.id in shortened and not (change.created or "calendars" in change.fields):
                change.fields.append("calendars")
            if change.id in probes and change.id in stored:
                change.fields.extend(
                    sorted({"after", stored[change.id].WhichOneof("timing") or "after"})
                )
            yield change

    def references(self, resource: Schedule) -> Collection[tuple[EntryKind[Any], str]]:
        return [*super().references(resource), *((CALENDARS, name) for name in resource.calendars)]

    def in_deletion_order(
        self, doomed: Sequence[Schedule], kept: Collection[FileEntry[Schedule]]
    ) -> Sequence[Schedule]:
        doomed_ids = {schedule.schedule_id for schedule in doomed}
        for one in kept:
            if (parent_id := one.message.after.schedule_id) in doomed_ids:
                cause = f"{parent_id!r} is not in the files, so --prune would delete it"
                raise Invalid(one.locate("after", cause))
        depths = chain_shape.depths(chains.parents_of(doomed))
        return sorted(doomed, key=lambda schedule: -depths.get(schedule.schedule_id, 0))

    async def _parents_first(
        self, connection: Connection, entries: Sequence[FileEntry[Schedule]]
    ) -> Sequence[FileEntry[Schedule]]:
        known = above = {one.id: one.message for one in entries}
        while wanted := {*chains.parents_of(above.values()).values()} - known.keys():
            above = await self.find(connection, wanted)
            known = known | above
        chains.check_links([one for one in entries if one.message.after.schedule_id], known)
        depths = chain_shape.depths(chains.parents_of(known.values()))
        return sorted(entries, key=lambda one: depths.get(one.id, 0))

    def check_offline(self, resource: Schedule, behavior: Behavior, *, exists: bool) -> None:
        from tocsin.files import offline  # It loads much of the server.

        offline.check_schedule_use(resource, behavior, exists=exists)

    def exported(self, resources: Sequence[Schedule]) -> list[dict[str, Any]]:
        entries = super().exported(resources)
        for schedule, entry in zip(resources, entries, strict=True):
            if schedule.state not in (SCHEDULE_STATE_DEACTIVATED, SCHEDULE_STATE_FINISHED):
                entry.pop("state", None)
        return entries


def _listed(connection: Connection, labels: Mapping[str, str]) -> AsyncIterator[Schedule]:
    request = ListSchedulesRequest(labels=labels, page_size=PAGE_SIZE)
    return listed(connection.schedules.ListSchedules, request)


def _batches(schedules: Sequence[FileEntry[Schedule]]) -> Iterator[Sequence[FileEntry[Schedule]]]:
    """As many as fit in each call, in order."""
    start = size = 0
    for index, schedule in enumerate(schedules):
        own_size = schedule.message.ByteSize()
        if own_size > _CALL_BYTES:
            raise schedule.node.problem("it is past the limit of 4 MiB; arguments may have 256 KiB")
        if index - start == APPLIED_SCHEDULES or size + own_size > _CALL_BYTES:
            yield schedules[start:index]
            start, size = index, 0
        size += own_size
    if schedules:
        yield schedules[start:]


def _to_send(entry: FileEntry[Schedule], *, exists: bool) -> FileEntry[Schedule]:
    """One that has FINISHED must not run again on a server that never saw it run."""
    if entry.message.state != SCHEDULE_STATE_FINISHED:
        return entry
    schedule = deepcopy(entry.message)
    schedule.ClearField("state")
    if not exists:
        schedule.state = SCHEDULE_STATE_DEACTIVATED
    return replace(entry, message=schedule)


SCHEDULES = Schedules(Schedule)
