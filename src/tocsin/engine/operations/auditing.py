"""Reading audit records and a schedule's revisions, and going back to a revision."""

from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.access import Permit, require_admin
from tocsin.domain.audit import AuditRecord
from tocsin.domain.errors import Invalid, NotFound
from tocsin.domain.revisions import Revision
from tocsin.engine.context import Context
from tocsin.engine.operations import defining
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.views import ScheduleForCaller
from tocsin.store import audit, namespaces, revisions
from tocsin.store.audit import AuditQuery


async def revision_page(
    context: Context, permit: Permit, schedule_id: str, max_number: int, after: str, limit: int
) -> list[Revision]:
    limits.check_count("max_number", max_number, 2**31 - 1)
    async with context.database.transaction(read_only=True) as transaction:
        stored = await Guard(transaction, permit).permitted(schedule_id, deleted_too=True, named=())
        current = stored.schedule.spec.revision
        latest = int(after) - 1 if after else min(max_number or current, current)
        return await revisions.page(transaction, schedule_id, latest, limit)


async def record_page(
    context: Context, permit: Permit, query: AuditQuery, before: str, limit: int
) -> list[AuditRecord]:
    async with context.database.transaction(read_only=True) as transaction:
        owned = None
        if not permit.caller.admin:
            owned = await namespaces.read(transaction, await Guard(transaction, permit).owned())
            if not owned:
                require_admin(permit.caller, "read the audit records of what is in no namespace")
        return await audit.page(transaction, query, owned, before, limit)


async def roll_back(
    context: Context, permit: Permit, schedule_id: str, number: int, etag: str, *, dry_run: bool
) -> ScheduleForCaller:
    async with context.database.transaction(read_only=True) as transaction:
        stored = await Guard(transaction, permit).schedule(schedule_id, deleted_too=True, named=())
        key, latest = (schedule_id, number), stored.schedule.spec.revision
        earlier = (await revisions.read(transaction, [key])).get(key)
    if earlier is None:
        why = "it has expired" if 0 < number < latest else f"its latest is {latest}"
        raise NotFound(f"number: the schedule has no revision {number}: {why}", field="number")
    if earlier.delete_time:
        raise Invalid(f"number: revision {number} is a deletion: name another", field="number")
    if stored.deleted:
        stored.schedule.check_etag(etag)
        wanted = replace(earlier, etag="")
        return await defining.create(context, permit, wanted, ("", schedule_id), dry_run=dry_run)
    wanted = replace(earlier, etag=etag, deactivated=False)
    return await defining.update(context, permit, schedule_id, lambda _: wanted, dry_run=dry_run)
