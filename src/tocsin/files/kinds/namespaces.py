"""Namespaces, which are the admin's. They are never pruned."""

from collections.abc import AsyncIterator

from tocsin.client.connection import Connection, listed
from tocsin.files.kinds.kind import EntryKind
from tocsin.v1.access_pb2 import ListNamespacesRequest, Namespace, PutNamespaceRequest
from tocsin.v1.change_pb2 import Change
from tocsin.v1.cluster_pb2 import GetStatusRequest


class Namespaces(EntryKind[Namespace]):
    def stored(self, connection: Connection) -> AsyncIterator[Namespace]:
        return listed(connection.access.ListNamespaces, ListNamespacesRequest())

    async def exportable(self, connection: Connection) -> list[Namespace]:
        """A team's file that held its namespace would be refused once the admin changed that."""
        found = await super().exportable(connection)
        admin = found and (await connection.cluster.GetStatus(GetStatusRequest())).admin
        return found if admin else []

    async def put_one(
        self, connection: Connection, resource: Namespace, validate_only: bool
    ) -> Change:
        request = PutNamespaceRequest(namespace=resource, validate_only=validate_only)
        return (await connection.access.PutNamespace(request)).change


NAMESPACES = Namespaces(Namespace)
