"""Keeps schedules and runs from reaching into a namespace, or out of their own."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from tocsin.domain.access import AccessLevel, reaches, require_on_namespace
from tocsin.domain.errors import Denied
from tocsin.domain.namespace import Namespace
from tocsin.domain.schedule import RunSpec, Schedule
from tocsin.engine.operations.guard import Guard
from tocsin.store import grants, locks, namespaces


@dataclass
class Boundaries:
    guard: Guard
    around: Mapping[str, Namespace]
    """The namespace of each id at hand that is in one."""
    levels: Mapping[str, AccessLevel] | None
    others_locks: Collection[str] = ()

    @classmethod
    async def of(cls, guard: Guard, specs: Mapping[str, RunSpec], *, lock: bool) -> "Boundaries":
        """`specs` are by the ids of their schedules, or for an invocation of its behavior."""
        named = {*specs}
        for spec in specs.values():
            named.update((spec.behavior_id, spec.rules.lock, *spec.rules.calendars))
        around = await namespaces.around(guard.transaction, named, lock=lock)
        boundaries = cls(guard, around, await guard.namespace_levels() if around else {})
        shared = {spec.rules.lock for name, spec in specs.items() if name not in around}
        shared -= {"", *around}
        if shared and (viewer := guard.permit.caller.viewer):
            boundaries.others_locks = await locks.out_of_reach(guard.transaction, [*shared], viewer)
        return boundaries

    def may_create(self, resource_id: str) -> bool:
        """By a level on the namespace that it is in."""
        return reaches(self._level(resource_id), AccessLevel.READ_WRITE)

    def require_may_create(self, schedule_id: str) -> None:
        if namespace := self.around.get(schedule_id):
            self._require_write(namespace, "create a schedule", "schedule_id")

    def check(self, name: str, spec: RunSpec, old: RunSpec | None = None) -> None:
        """What the schedule already names stays allowed, whoever edits it."""
        caller, own, lock = self.guard.permit.caller, self.around.get(name), spec.rules.lock
        if caller.admin:
            return
        for calendar_id in {*spec.rules.calendars} - {*(old.rules.calendars if old else ())}:
            if (other := self.around.get(calendar_id)) and other != own:
                raise Denied(
                    f"calendars: only a schedule in the namespace {other.namespace_id!r} may name "
                    f"{calendar_id!r}",
                    field="calendars",
                )
        if not lock or (old and old.rules.lock == lock):
            return
        if namespace := own or self.around.get(lock):
            self._require_write(namespace, "name a lock", "lock")
        elif lock in self.others_locks:
            raise Denied(
                f"lock {lock!r} is in use: to share it needs READ_WRITE on a schedule that has it, "
                f"which {caller.principal!r} lacks",
                field="lock",
            )

    def with_local_lock(self, name: str, spec: RunSpec) -> RunSpec:
        prefix = self.around[name].prefix if spec.rules.lock and name in self.around else ""
        if prefix == spec.rules.lock_prefix:
            return spec
        return replace(spec, rules=replace(spec.rules, lock_prefix=prefix))

    async def require_room(
        self, changes: Iterable[tuple[RunSpec | None, Schedule]], *, lock: bool
    ) -> None:
        """Each change is the spec that a schedule had, if it existed, and what it is to be.

        Those in no namespace that run a namespace's behaviors have the same limit, or another id
        would evade it. They are counted apart, or guests could use up the team's room.
        """
        transaction = self.guard.transaction
        added: Counter[tuple[Namespace, bool]] = Counter()
        for old, new in changes:
            own, spec = self.around.get(new.schedule_id), new.spec
            home = own or self.around.get(spec.behavior_id)
            was_there = home and old and (own or old.behavior_id.startswith(home.prefix))
            if home and home.max_schedules and not was_there:
                added[home, bool(own)] += 1
        for home, inside in sorted(added, key=lambda it: it[0].namespace_id):
            if lock:
                await namespaces.take_turn(transaction, home.namespace_id)
            count = await namespaces.schedule_count(transaction, home.namespace_id, own=inside)
            kind = "schedule" if inside else "guest schedule"
            home.check_room(kind, count + added[home, inside], home.max_schedules)

    async def give_control(self, schedule_ids: Sequence[str], now: datetime) -> None:
        """To their creator. In a namespace it lasts only as long as the level on that."""
        transaction, caller = self.guard.transaction, self.guard.permit.caller
        if not caller.admin:
            outside = [name for name in schedule_ids if name not in self.around]
            await grants.give_to_creator(transaction, caller.principal, outside, now)
        inside = [name for name in schedule_ids if name in self.around]
        await grants.note_creator(transaction, caller.principal, inside)

    def _level(self, resource_id: str) -> AccessLevel | None:
        if not (namespace := self.around.get(resource_id)):
            return None
        levels = self.levels
        return AccessLevel.FULL_CONTROL if levels is None else levels.get(namespace.namespace_id)

    def _require_write(self, namespace: Namespace, action: str, field: str) -> None:
        caller, name = self.guard.permit.caller, namespace.namespace_id
        require_on_namespace(caller, self.levels, name, AccessLevel.READ_WRITE, action, field)
