"""What `apply`, `diff` and `export` need to know of a kind of resource."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message
from grpc import StatusCode

from tocsin.client.connection import CallError, Connection
from tocsin.domain.errors import Invalid
from tocsin.domain.namespace import prefix_of
from tocsin.files.node import Node
from tocsin.files.reading import Secrets
from tocsin.files.writing import to_entry
from tocsin.v1.change_pb2 import Change

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class FileEntry(Generic[M]):
    """One resource as a file has it, with its place there."""

    id: str
    message: M
    node: Node
    secrets: Secrets

    def locate(self, field: str, description: str) -> str:
        """Puts the place of a field, or of the nearest thing that holds it, before its refusal."""
        node = self.node
        for name in field.split("."):
            if not (node.is_mapping and (child := node.find(name))):
                return f"{node.place}: {description}"
            node = child
        # The place already names the field.
        return f"{node.place}: {description.removeprefix(f'{field}: ').removeprefix(f'{field} ')}"


@dataclass(frozen=True)
class Plan:
    """Only what differs is here, each as it is to be sent. Kinds are in the order of storing."""

    edits: dict["EntryKind[Any]", list[tuple[FileEntry[Any], Change]]] = field(default_factory=dict)
    deletions: list[tuple["EntryKind[Any]", Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, self.edits.values())) + len(self.deletions)


class EntryKind(ABC, Generic[M]):
    def __init__(self, message: type[M]) -> None:
        self.message = message
        self.name = message.__name__.lower()
        self.key = f"{self.name}s"
        self.id_field = f"{self.name}_id"

    def id_of(self, resource: M) -> str:
        return str(getattr(resource, self.id_field))

    @abstractmethod
    def stored(self, connection: Connection) -> AsyncIterator[M]:
        """All that the caller may read."""

    async def put_one(self, connection: Connection, resource: M, validate_only: bool) -> Change:
        """A kind has this, or else a `put` of its own."""
        raise NotImplementedError

    async def put(
        self, connection: Connection, entries: Sequence[FileEntry[M]], *, validate_only: bool
    ) -> AsyncIterator[Change]:
        """Yields one change for each. A refusal names its place in the files."""
        for one in entries:
            try:
                yield await self.put_one(connection, one.message, validate_only)
            except CallError as error:
                raise located(error, {self.name: one}) from None

    async def exportable(self, connection: Connection) -> list[M]:
        """What an export with no labels holds."""
        return [one async for one in self.stored(connection)]

    async def labelled(self, connection: Connection, labels: Mapping[str, str]) -> list[M]:
        """Those that `--label` selects, to export or to prune."""
        return []

    async def prunable(
        self,
        connection: Connection,
        labels: Mapping[str, str],
        files: Mapping["EntryKind[Any]", Mapping[str, FileEntry[Any]]],
    ) -> list[M]:
        """Those that `--prune` deletes unless the files have them.

        Another team may have shared one with the same labels, which is no part of these files.
        """
        found = await self.labelled(connection, labels)
        defined = {prefix_of(name) for entries in files.values() for name in entries}
        others = await self.undeletable(connection, found) if found else set()
        return [
            it
            for it in found
            if (name := self.id_of(it)) not in others or prefix_of(name) in defined
        ]

    async def undeletable(self, connection: Connection, resources: Sequence[M]) -> set[str]:
        """The ids of those that the caller may read, but not delete."""
        return set()

    async def delete_one(self, connection: Connection, resource: M) -> None:
        """A kind that is pruned has this, or else a `prune` of its own."""
        raise NotImplementedError

    async def prune(self, connection: Connection, resources: Sequence[M]) -> AsyncIterator[str]:
        """Deletes what `prunable` gave, and yields each id unless it was already gone."""
        for resource in resources:
            try:
                await self.delete_one(connection, resource)
                yield self.id_of(resource)
            except CallError as error:
                if error.code is not StatusCode.NOT_FOUND:
                    raise

    async def find(self, connection: Connection, ids: Collection[str]) -> dict[str, M]:
        """Those of these ids that exist."""
        if not ids:
            return {}
        stored = {self.id_of(one): one async for one in self.stored(connection)}
        return {name: stored[name] for name in ids if name in stored}

    async def prepare(
        self,
        connection: Connection,
        entries: Sequence[FileEntry[M]],
        remark: Callable[[str], None],
    ) -> Sequence[FileEntry[M]]:
        """The definitions as they are to be sent."""
        return entries

    def check(
        self, connection: Connection, entries: Sequence[FileEntry[M]], earlier: Plan
    ) -> AsyncIterator[Change]:
        """What `put` would yield once the `earlier` kinds were stored."""
        return self.put(connection, entries, validate_only=True)

    def in_deletion_order(self, doomed: Sequence[M], kept: Collection[FileEntry[M]]) -> Sequence[M]:
        """Refuses if one that is kept cannot do without one that is doomed."""
        return doomed

    def references(self, resource: M) -> Collection[tuple["EntryKind[Any]", str]]:
        """The resources of earlier kinds that it cannot be stored without."""
        return ()

    def exported(self, resources: Sequence[M]) -> list[dict[str, Any]]:
        return [to_entry(resource) for resource in resources]

    def shown(self, resource: M) -> dict[str, Any]:
        """Its entry in a diff."""
        return to_entry(resource)


def differs(change: Change) -> bool:
    return change.created or bool(change.fields)


def located(error: CallError, sent: Mapping[str, FileEntry[Any]]) -> Exception:
    """The refusal with its places in the files. `sent` has each definition by its path."""
    lines: dict[tuple[str, str], str] = {}
    for violation in error.violations:
        path, _, name = violation.field.partition(".")
        if path in sent:
            line = sent[path].locate(name, violation.description)
            lines.setdefault((path, violation.description), line)
    if not lines:
        return error
    if len(lines) > 1:
        return Invalid.gathering([Invalid(line) for line in lines.values()])
    (line,) = lines.values()
    return CallError(error.code, line, error.reason, error.violations)
