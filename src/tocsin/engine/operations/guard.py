"""Loads a caller's grants, and holds it to them. What it may not read does not exist for it."""

from collections.abc import Collection
from typing import Literal
from uuid import UUID

from tocsin.domain.access import ADMIN, ANONYMOUS, AccessLevel, Permit, Rights, require_on_namespace
from tocsin.domain.agenda import HIDDEN_STATES, ScheduleState
from tocsin.domain.behavior import StoredBehavior
from tocsin.domain.errors import Denied, ErrorReason, NotFound
from tocsin.domain.execution import Execution
from tocsin.domain.limits import check_given, no_such
from tocsin.domain.namespace import MOST_NAMESPACES, Namespace, namespace_id_of
from tocsin.store import access, behaviors, executions, namespaces, schedules
from tocsin.store.agendas import Named
from tocsin.store.schedules import ScheduleWithAgenda
from tocsin.store.transaction import RowLock, Transaction


def canonical_id(execution_id: str) -> str:
    try:
        return str(UUID(execution_id))
    except ValueError:
        raise NotFound(
            f"execution_id: there is no execution {execution_id!r}; their ids are UUIDs",
            field="execution_id",
        ) from None


class Guard:
    def __init__(self, transaction: Transaction, permit: Permit) -> None:
        self.transaction = transaction
        self.permit = permit

    async def rights(
        self, schedule_ids: Collection[str] = (), behavior_ids: Collection[str] = ()
    ) -> Rights:
        viewer = self.permit.caller.viewer
        if viewer is None:
            return Rights(self.permit)
        return Rights.of(
            self.permit,
            await access.levels(self.transaction, viewer, schedule_ids),
            await access.behavior_grants(self.transaction, viewer, behavior_ids),
        )

    async def schedule(
        self,
        schedule_id: str,
        *,
        lock: bool = False,
        deleted_too: bool = False,
        named: Named = None,
    ) -> ScheduleWithAgenda:
        """The schedule, if the caller can see it. `permitted` also says if it may do more."""
        check_given("schedule_id", schedule_id)
        stored = None
        if (await self.rights([schedule_id])).level(schedule_id):
            stored = await schedules.read_one(self.transaction, schedule_id, lock=lock, named=named)
        unlisted = stored and stored.agenda.state is ScheduleState.UNLISTED
        if stored is None or unlisted or (stored.deleted and not deleted_too):
            raise await self.missing("schedule", schedule_id)
        return stored

    async def permitted(
        self,
        schedule_id: str,
        *,
        lock: bool = False,
        deleted_too: bool = False,
        named: Named = None,
    ) -> ScheduleWithAgenda:
        if lock and not self.permit.caller.admin:
            # Or a caller who is going to be refused could keep the schedule locked.
            await self.permitted(schedule_id, deleted_too=deleted_too, named=())
        stored = await self.schedule(schedule_id, lock=lock, deleted_too=deleted_too, named=named)
        spec = stored.agenda.spec
        rights = await self.rights([schedule_id], [spec.behavior_id])
        rights.check(schedule_id, spec.behavior_id, spec.entity_id)
        return stored

    async def of_former_guest(self, schedule_id: str) -> ScheduleWithAgenda | None:
        """Locks it if the caller owns its behavior, which its last editor may no longer invoke."""
        for lock in (False, True):
            stored = await schedules.read_one(self.transaction, schedule_id, lock=lock)
            if stored is None or stored.agenda.state in HIDDEN_STATES:
                return None
            spec, editor = stored.agenda.spec, stored.schedule.updated_by
            if editor in (ADMIN.principal, ANONYMOUS.principal):
                return None
            held = await access.behavior_grants(self.transaction, [editor], [spec.behavior_id])
            welcome = editor != self.permit.caller.principal and any(
                it.level is AccessLevel.INVOKE and it.entity_id in ("", spec.entity_id)
                for it in held
            )
            if welcome or not await self.owns(spec.behavior_id):
                return None
        return stored

    async def behavior(self, behavior_id: str, lock: RowLock = "") -> StoredBehavior:
        check_given("behavior_id", behavior_id)
        if (await self.rights(behavior_ids=[behavior_id])).sees(behavior_id):
            found = await behaviors.read(self.transaction, [behavior_id], lock)
            if found:
                return found[behavior_id]
        raise await self.missing("behavior", behavior_id)

    async def namespace(self, namespace_id: str) -> Namespace:
        check_given("namespace_id", namespace_id)
        readable = await self.namespace_levels()
        found = await namespaces.read(self.transaction, [namespace_id])
        if found and (readable is None or namespace_id in readable):
            return found[namespace_id]
        known = await namespaces.page(self.transaction, readable, "", MOST_NAMESPACES)
        raise no_such("namespace", namespace_id, (it.namespace_id for it in known))

    async def namespace_levels(self) -> dict[str, AccessLevel] | None:
        """None for the admin, who owns them all."""
        viewer = self.permit.caller.viewer
        return await access.namespace_levels(self.transaction, viewer) if viewer else None

    async def require_owner_of(self, namespace: Namespace, kind: str) -> None:
        caller, levels = self.permit.caller, await self.namespace_levels()
        needed, action = AccessLevel.FULL_CONTROL, f"manage its {kind}s"
        require_on_namespace(caller, levels, namespace.namespace_id, needed, action)

    async def require_owner(
        self, kind: str, resource_id: str, *, lock: bool = False
    ) -> Namespace | None:
        """Returns the id's namespace. What is in none is the admin's."""
        caller = self.permit.caller
        found = await namespaces.around(self.transaction, [resource_id], lock=lock)
        if namespace := found.get(resource_id):
            await self.require_owner_of(namespace, kind)
        elif not caller.admin:
            owned = await self.owned()
            advice = f": start its id with '{min(owned)}/'" if owned else ""
            raise Denied(
                f"only the admin may manage a {kind} that is in no namespace, and you are "
                f"{caller.principal!r}{advice}",
                reason=ErrorReason.ADMIN_ONLY,
            )
        return namespace

    async def owned(self) -> list[str]:
        """The namespaces that it owns by a grant."""
        levels = await self.namespace_levels() or {}
        return [name for name, level in levels.items() if level is AccessLevel.FULL_CONTROL]

    async def owns(self, resource_id: str) -> bool:
        return self.permit.caller.admin or namespace_id_of(resource_id) in await self.owned()

    async def execution(self, execution_id: str) -> Execution:
        execution_id = canonical_id(execution_id)
        for execution in (await executions.read(self.transaction, [execution_id])).values():
            rights = await self.rights([execution.schedule_id], [execution.behavior_id])
            if rights.level(execution.schedule_id):
                rights.check(execution.schedule_id, execution.behavior_id, execution.entity_id)
                return execution
        raise no_such("execution", execution_id)

    async def missing(self, kind: Literal["schedule", "behavior"], name: str) -> NotFound:
        return no_such(kind, name, await self.ids_near(kind, name))

    async def ids_near(self, kind: Literal["schedule", "behavior"], name: str) -> list[str]:
        return await access.ids_near(self.transaction, kind, name, self.permit.caller.viewer)
