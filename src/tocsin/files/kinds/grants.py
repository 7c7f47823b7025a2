"""Grants, which have no id but the place that each takes."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from tocsin.client.connection import Connection, listed
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import PAGE_SIZE
from tocsin.files.kinds.kind import EntryKind, FileEntry, Plan
from tocsin.files.kinds.schedules import SCHEDULES
from tocsin.v1 import access_pb2 as pb
from tocsin.v1.change_pb2 import Change
from tocsin.v1.cluster_pb2 import GetStatusRequest
from tocsin.wording.grants import resource_of, target_of


class Grants(EntryKind[pb.Grant]):
    def __init__(self) -> None:
        super().__init__(pb.Grant)
        self.id_field = "principal"

    def id_of(self, resource: pb.Grant) -> str:
        """INVOKE and EXECUTE are held beside the other levels, which replace one another."""
        use = {pb.ACCESS_LEVEL_INVOKE: "to invoke", pb.ACCESS_LEVEL_EXECUTE: "to execute"}
        words = f" {use.get(resource.level, 'on')} {target_of(resource)}"
        return resource.principal and f"for {resource.principal}{words}"

    def stored(self, connection: Connection) -> AsyncIterator[pb.Grant]:
        return listed(connection.access.ListGrants, pb.ListGrantsRequest(page_size=PAGE_SIZE))

    async def exportable(self, connection: Connection) -> list[pb.Grant]:
        """Less those on deleted schedules, and those that the caller gets by creating one."""
        found = await super().exportable(connection)
        own = (await _principal(connection), pb.ACCESS_LEVEL_FULL_CONTROL) if found else None
        found = [it for it in found if not (it.schedule_id and (it.principal, it.level) == own)]
        live = await SCHEDULES.find(connection, {it.schedule_id for it in found} - {""})
        return [it for it in found if not it.schedule_id or it.schedule_id in live]

    async def put_one(
        self, connection: Connection, resource: pb.Grant, validate_only: bool
    ) -> Change:
        request = pb.SetGrantRequest(grant=resource, validate_only=validate_only)
        change = (await connection.access.SetGrant(request)).change
        change.id = self.id_of(resource)
        return change

    async def check(
        self, connection: Connection, entries: Sequence[FileEntry[pb.Grant]], earlier: Plan
    ) -> AsyncIterator[Change]:
        """The server is asked only about those that differ, and whose resource it has."""
        stored = await self.find(connection, [one.id for one in entries])
        pending = {
            (kind.name, one.id)
            for kind, edits in earlier.edits.items()
            for one, change in edits
            if change.created
        }
        unknown = []
        for one in entries:
            if stored.get(one.id) == one.message:
                yield Change(id=one.id)
            elif resource_of(one.message) in pending:
                _check_offline(one)
                yield Change(id=one.id, created=True)
            else:
                unknown.append(one)
        async for change in self.put(connection, unknown, validate_only=True):
            yield change

    async def prunable(
        self,
        connection: Connection,
        labels: Mapping[str, str],
        files: Mapping[EntryKind[Any], Mapping[str, FileEntry[Any]]],
    ) -> list[pb.Grant]:
        """Others' grants on what the files define, or give a grant on."""
        named = {(kind.name, name) for kind, entries in files.items() for name in entries}
        named.update(resource_of(one.message) for one in files[self].values())
        own = await _principal(connection)
        return [
            grant
            async for grant in self.stored(connection)
            if resource_of(grant) in named and grant.principal != own
        ]

    async def delete_one(self, connection: Connection, resource: pb.Grant) -> None:
        await connection.access.DeleteGrant(pb.DeleteGrantRequest(grant=resource))


GRANTS = Grants()


async def _principal(connection: Connection) -> str:
    return (await connection.cluster.GetStatus(GetStatusRequest())).principal


def _check_offline(entry: FileEntry[pb.Grant]) -> None:
    from tocsin.api.convert.grants import read_grant  # It loads much of the server.

    try:
        read_grant(entry.message)
    except Invalid as error:
        field = error.violations[0].field
        raise Invalid(entry.locate(field.removeprefix("grant."), str(error))) from None
