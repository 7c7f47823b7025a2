"""The kinds that run a behavior, which the same files may be about to register."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Collection, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

from tocsin.client.connection import Connection
from tocsin.domain.errors import Checks, Invalid
from tocsin.files.kinds.behaviors import BEHAVIORS
from tocsin.files.kinds.kind import EntryKind, FileEntry, Plan
from tocsin.v1.alert_pb2 import Alert
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import Schedule

_M = TypeVar("_M", Alert, Schedule)

# All that the server takes from a behavior to check what uses it.
_CHECKED = {"requires_entity", "manual_only"}


class BehaviorUser(EntryKind[_M]):
    target_fields: tuple[str, ...] = ("behavior_id",)
    """Those that the server checks against the behavior."""

    @abstractmethod
    def check_offline(self, resource: _M, behavior: Behavior, *, exists: bool) -> None:
        """Raises what the server would, by the server's own rules."""

    def references(self, resource: _M) -> Collection[tuple[EntryKind[Any], str]]:
        return [(BEHAVIORS, resource.behavior_id)]

    async def check(
        self, connection: Connection, entries: Sequence[FileEntry[_M]], earlier: Plan
    ) -> AsyncIterator[Change]:
        """The server would refuse one whose behavior is still to be registered.

        So such a one is checked here, and if it exists the server compares the rest of it under
        the target that it has now.
        """
        pending = {
            behavior.id: behavior.message
            for behavior, change in earlier.edits[BEHAVIORS]
            if change.created or _CHECKED.intersection(change.fields)
        }
        early = {one.id: one for one in entries if one.message.behavior_id in pending}
        stored = await self.find(connection, early)
        with Checks() as check:
            for one in early.values():
                try:
                    behavior = pending[one.message.behavior_id]
                    self.check_offline(one.message, behavior, exists=one.id in stored)
                except Invalid as error:
                    for part in error.parts or [error]:
                        field = part.violations[0].field if part.violations else ""
                        check.add(Invalid(one.locate(field, str(part))))
        probes, moved = [], {}
        for one in entries:
            if one.id in stored:
                probe, moved[one.id] = self._with_target_of(stored[one.id], one.message)
                probes.append(replace(one, message=probe))
            elif one.id in early:
                yield Change(id=one.id, created=True)
            else:
                probes.append(one)
        async for change in self.put(connection, probes, validate_only=True):
            change.fields[:0] = moved.get(change.id, [])
            yield change

    def _with_target_of(self, old: _M, new: _M) -> tuple[_M, list[str]]:
        """Also returns the fields in which that differs from its own."""
        moved = [name for name in self.target_fields if getattr(old, name) != getattr(new, name)]
        probe = deepcopy(new)
        for name in moved:
            setattr(probe, name, getattr(old, name))
        return probe, moved
