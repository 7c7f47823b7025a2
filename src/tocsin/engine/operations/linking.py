"""Keeps chains whole: every child has a parent that its author may read, and none is a cycle."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from operator import attrgetter

from tocsin.domain import chain_shape, editing
from tocsin.domain.access import SYSTEM, AccessLevel
from tocsin.domain.agenda import STOPPED_STATES, Agenda
from tocsin.domain.errors import NotFound, WrongState
from tocsin.domain.execution import Execution
from tocsin.domain.explaining import SECOND
from tocsin.domain.limits import suggestion
from tocsin.domain.revisions import revise
from tocsin.domain.schedule import Schedule
from tocsin.engine import committing
from tocsin.engine.operations.guard import Guard
from tocsin.store import chains, executions, followers, schedules
from tocsin.store.executions import ExecutionQuery
from tocsin.store.schedules import ScheduleWithAgenda
from tocsin.store.transaction import Transaction

_MOST_READ = 20


async def relink(
    guard: Guard,
    wanted: Sequence[Schedule],
    existing: Mapping[str, ScheduleWithAgenda],
    edited_ids: Collection[str],
    locate: Callable[[int], AbstractContextManager[object]],
    *,
    dry_run: bool,
) -> None:
    """Checks and stores the links of the `wanted` that are edited, as they will be together."""
    transaction = guard.transaction
    edited = {s.schedule_id: s.spec.rules.after for s in wanted if s.schedule_id in edited_ids}
    parents = {name: after.schedule_id for name, after in edited.items() if after}
    if not dry_run:
        were_children = (name for name, was in existing.items() if was.agenda.spec.rules.after)
        await chains.unlink(transaction, {*were_children} & edited.keys() - parents.keys())
    if not parents:
        return
    if not dry_run:
        await followers.start(transaction, chains.FOLLOWER)
    parent_ids = set(parents.values())
    rights = await guard.rights(parent_ids)
    visible = [name for name in parent_ids if rights.level(name)]
    known = {*edited, *await chains.followable(transaction, visible, lock=not dry_run)}
    above = await chains.ancestry(transaction, parent_ids)
    graph = {name: parent for name, parent in above.items() if name not in edited} | parents
    # Readers' children are counted apart, so that they cannot use up the parent's own.
    counts = Counter(
        link.parent_id
        for link in await chains.links_from(transaction, parent_ids)
        if link.schedule_id not in edited
        and link.by_reader == (rights.level(link.parent_id) is AccessLevel.READ)
    )
    rooted: set[str] = set()
    for index, schedule in enumerate(wanted):
        if parent_id := parents.get(schedule.schedule_id):
            with locate(index):
                if parent_id not in known:
                    raise await _unknown(guard, parent_id)
                counts[parent_id] += 1
                chain_shape.check_link(schedule.schedule_id, graph, counts[parent_id], rooted)
    if not dry_run:
        await chains.link(transaction, parents, guard.permit.caller.viewer)


async def undeletable(guard: Guard, schedule_ids: Collection[str]) -> dict[str, WrongState]:
    """The refusal for each of these locked schedules that would leave children behind.

    A mere reader's child stops only the admin, who can delete that too.
    """
    links = await chains.links_from(guard.transaction, schedule_ids)
    rights = await guard.rights([link.schedule_id for link in links])
    below = defaultdict(list)
    for link in links:
        if guard.permit.caller.admin or not link.by_reader:
            below[link.parent_id].append(link.schedule_id)
    refusals = {}
    for parent_id, children in chain_shape.still_followed(schedule_ids, below).items():
        visible = [name for name in children if rights.level(name)]
        refusals[parent_id] = chain_shape.has_children(parent_id, len(children), visible)
    return refusals


async def orphans(guard: Guard, found: Iterable[ScheduleWithAgenda]) -> dict[str, WrongState]:
    """The refusal to reactivate each of these whose parent was deleted. It would never run."""
    parents = {it.schedule_id: after for it in found if (after := it.agenda.spec.rules.after)}
    if not parents:
        return {}
    parent_ids = {after.schedule_id for after in parents.values()}
    live = await chains.followable(guard.transaction, parent_ids, lock=False)
    return {
        name: WrongState(f"it runs after {after.schedule_id!r}, which is gone: change its timing")
        for name, after in parents.items()
        if after.schedule_id not in live
    }


async def stop_orphans(transaction: Transaction, deleted_ids: Collection[str]) -> None:
    """Deactivates the children that these have left, which their own alerts report as FAILED."""
    links = await chains.links_from(transaction, deleted_ids) if deleted_ids else []
    if not (orphan_ids := [link.schedule_id for link in links]):
        return
    await schedules.lock_all(transaction, orphan_ids)
    found, now = await schedules.read(transaction, orphan_ids), await transaction.now()
    edits = [
        revise(it.schedule, it.schedule, editing.deactivate(it.agenda, SYSTEM, now), SYSTEM, now)
        for it in found.values()
        if it.agenda.state not in STOPPED_STATES
        and (after := it.agenda.spec.rules.after)
        and after.schedule_id in deleted_ids
    ]
    await committing.save_edits(transaction, edits, now)


async def parent_at(guard: Guard, child: Agenda, due_time: datetime) -> Execution | None:
    """What a rerun follows: the last to end of its parent's executions due in that second."""
    after = child.spec.rules.after
    if not after or not (await guard.rights([after.schedule_id])).level(after.schedule_id):
        return None
    start = due_time.replace(microsecond=0)
    query = ExecutionQuery(after.schedule_id, start_time=start, end_time=start + SECOND)
    found = await executions.page(guard.transaction, query, None, "", _MOST_READ)
    ended = (execution for execution in found if execution.end_time and execution.attempts)
    return max(ended, key=attrgetter("end_time"), default=None)


async def _unknown(guard: Guard, parent_id: str) -> NotFound:
    near = await guard.ids_near("schedule", parent_id)
    return NotFound(
        f"after: there is no schedule {parent_id!r} to follow{suggestion(parent_id, near)}",
        field="after.schedule_id",
    )
