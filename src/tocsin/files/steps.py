"""The account of a plan: what it changes, one resource at a time."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tocsin.client.connection import Connection
from tocsin.files.definitions import FileSet
from tocsin.files.kinds.kind import EntryKind, M, Plan
from tocsin.v1.change_pb2 import Change


@dataclass(frozen=True)
class Step:
    kind: str
    id: str
    action: Literal["create", "update", "delete"]
    fields: list[str] = field(default_factory=list)
    old: dict[str, Any] | None = None
    new: dict[str, Any] | None = None

    @classmethod
    def of(cls, kind: str, change: Change) -> "Step":
        if change.created:
            return cls(kind, change.id, "create")
        return cls(kind, change.id, "update", list(change.fields))

    def between(self, kind: EntryKind[M], old: M | None, new: M | None) -> "Step":
        """With the values: all of them, or for an update those that differ."""

        def values(resource: M | None) -> dict[str, Any] | None:
            if resource is None:
                return None
            entry = kind.shown(resource)
            del entry[kind.id_field]
            return {name: entry[name] for name in self.fields or entry if name in entry}

        return replace(self, old=values(old), new=values(new))

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


async def differences(connection: Connection, files: FileSet, plan: Plan) -> list[Step]:
    """The steps that the plan would take, each with its old and new values."""
    steps = []
    for kind, edits in plan.edits.items():
        stored = await kind.find(
            connection, [one.id for one, change in edits if not change.created]
        )
        for one, change in edits:
            # Once it is prepared it holds its secrets, which the files only name.
            new = files.of(kind)[one.id] if one.secrets else one
            steps.append(Step.of(kind.name, change).between(kind, stored.get(one.id), new.message))
    return steps + [
        Step(kind.name, kind.id_of(one), "delete").between(kind, one, None)
        for kind, one in plan.deletions
    ]
