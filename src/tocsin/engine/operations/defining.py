"""Creating and redefining schedules. Create, update and apply all write through `_Writer`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from msgspec.structs import replace

from tocsin.domain import editing
from tocsin.domain.access import REUSE_OF_ID, AccessLevel, Permit, reaches
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.behavior import StoredBehavior, check_use
from tocsin.domain.errors import AlreadyExists, Checks, Invalid, StaleEtag, TocsinError
from tocsin.domain.namespace import prefix_of
from tocsin.domain.revisions import Edit, revise
from tocsin.domain.schedule import RunSpec, Schedule, changed_fields, check_schedule
from tocsin.engine import committing
from tocsin.engine.context import Context
from tocsin.engine.operations import linking
from tocsin.engine.operations.boundaries import Boundaries
from tocsin.engine.operations.calendars import require_calendars
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.views import Change, ScheduleForCaller, views_of
from tocsin.offloading import in_turn
from tocsin.store import behaviors, calendars, schedules
from tocsin.store.requests import Request
from tocsin.store.schedules import ScheduleWithAgenda
from tocsin.store.transaction import RowLock, Transaction

_Known = Mapping[str, ScheduleWithAgenda] | None
"""The stored schedules, if the caller has read them already, under any lock that is needed."""


async def create(
    context: Context, permit: Permit, wanted: Schedule, request: tuple[str, str], *, dry_run: bool
) -> ScheduleForCaller:
    """`request` is the request id and the schedule id that was sent, which may be empty."""
    check_schedule(wanted)
    # A link is checked against all others, and only after the id has been taken.
    alone = dry_run or bool(wanted.spec.rules.after)
    async with context.database.shared_transaction(read_only=dry_run, alone=alone) as transaction:
        guard = Guard(transaction, permit)
        if not (request[1] or permit.caller.admin):
            wanted = await _in_namespace_of_behavior(guard, wanted)
        once = Request(transaction, *request, "create", permit.caller.principal)
        if not dry_run and (schedule_id := await once.made()):
            stored = await guard.schedule(schedule_id)
            return (await views_of(context, guard, [stored]))[0]
        writer = _Writer(context, transaction, guard, dry_run, may_replace=False)
        await writer.check_rights([wanted])
        (view,) = await writer.write([wanted])
        if not dry_run:
            await once.remember(wanted.schedule_id)
        return view


async def _in_namespace_of_behavior(guard: Guard, wanted: Schedule) -> Schedule:
    """Where a generated id belongs, if the caller may create there."""
    prefix = prefix_of(wanted.spec.behavior_id)
    levels = await guard.namespace_levels() if prefix else None
    if levels and reaches(levels.get(prefix[:-1]), AccessLevel.READ_WRITE):
        return replace(wanted, schedule_id=prefix + wanted.schedule_id)
    return wanted


async def update(
    context: Context,
    permit: Permit,
    schedule_id: str,
    edit: Callable[[Schedule], Schedule],
    *,
    dry_run: bool,
) -> ScheduleForCaller:
    async with context.database.shared_transaction(read_only=dry_run, alone=dry_run) as transaction:
        guard = Guard(transaction, permit)
        writer = _Writer(context, transaction, guard, dry_run)
        if not permit.caller.admin:
            stored = await guard.schedule(schedule_id, named=())
            await writer.check_rights([edit(stored.schedule)], {schedule_id: stored})
        stored = await guard.schedule(schedule_id, lock=not dry_run)
        check_schedule(wanted := edit(stored.schedule))
        return (await writer.write([wanted], {schedule_id: stored}))[0]


async def apply(
    context: Context,
    permit: Permit,
    readers: Sequence[Callable[[], Awaitable[Schedule]]],
    *,
    dry_run: bool,
) -> tuple[list[ScheduleForCaller], list[Change]]:
    """Each schedule is read here, so that one refusal covers the unreadable and the wrong."""
    all_wanted, seen = [], set()
    with Checks() as check:
        async for index, read in in_turn(readers):
            with check.gathered(), _at_index(index):
                check_schedule(wanted := await read())
                if wanted.schedule_id in seen:
                    raise Invalid(
                        f"schedule_id {wanted.schedule_id!r} is given twice", field="schedule_id"
                    )
                seen.add(wanted.schedule_id)
                all_wanted.append(wanted)
    async with context.database.transaction(read_only=dry_run) as transaction:
        writer = _Writer(
            context, transaction, Guard(transaction, permit), dry_run, locate=_at_index
        )
        await writer.check_rights(all_wanted)
        return await writer.write(all_wanted), writer.changes


def _has_run_its_course(stored: ScheduleWithAgenda, wanted: Schedule) -> bool:
    """Or a file that is applied again and again would run it again and again."""
    return stored.deleted_itself and not changed_fields(stored.schedule, wanted)


@contextmanager
def _at_index(index: int) -> Iterator[None]:
    try:
        yield
    except TocsinError as error:
        raise error.within(f"schedules[{index}]") from None


def _differences(stored: ScheduleWithAgenda, wanted: Schedule) -> list[str]:
    deactivates = wanted.deactivated and stored.agenda.state is not ScheduleState.DEACTIVATED
    return changed_fields(stored.schedule, wanted) + ["state"] * deactivates


@dataclass
class _Writer:
    context: Context
    transaction: Transaction
    guard: Guard
    dry_run: bool
    """It then locks nothing, and writes nothing."""
    may_replace: bool = True
    locate: Callable[[int], AbstractContextManager[object]] = nullcontext
    changes: list[Change] = field(default_factory=list)
    results: list[ScheduleWithAgenda] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)

    async def check_rights(self, all_wanted: list[Schedule], known: _Known = None) -> None:
        """Comes before any lock, or a caller who is refused could keep a schedule locked."""
        if not (self.dry_run or self.guard.permit.caller.admin):
            await self._load(all_wanted, known, lock=False)
            async for index, wanted in in_turn(all_wanted):
                with self.locate(index):
                    await self._admit(wanted)

    async def write(
        self, all_wanted: list[Schedule], known: _Known = None
    ) -> list[ScheduleForCaller]:
        await self._load(all_wanted, known, lock=not self.dry_run)
        self.now = await self.transaction.now()
        async for index, wanted in in_turn(all_wanted):
            with self.locate(index):
                await self._add(wanted)
        await self.boundaries.require_room(
            ((self._live_spec(edit.schedule.schedule_id), edit.schedule) for edit in self.edits),
            lock=not self.dry_run,
        )
        edited_ids = {edit.schedule.schedule_id for edit in self.edits}
        if not self.dry_run:
            await schedules.reserve(self.transaction, edited_ids - self.existing.keys())
        await linking.relink(
            self.guard, all_wanted, self.existing, edited_ids, self.locate, dry_run=self.dry_run
        )
        created = [change.id for change in self.changes if change.created]
        if self.edits and not self.dry_run:
            await self._save(created)
        return await views_of(self.context, self.guard, self.results, created, self.behaviors)

    async def _load(self, all_wanted: list[Schedule], known: _Known, *, lock: bool) -> None:
        schedule_ids = {wanted.schedule_id for wanted in all_wanted}
        behavior_ids = {wanted.spec.behavior_id for wanted in all_wanted}
        specs = {wanted.schedule_id: wanted.spec for wanted in all_wanted}
        self.boundaries = await Boundaries.of(self.guard, specs, lock=lock)
        if known is None:
            ids = await schedules.lock_all(self.transaction, schedule_ids) if lock else schedule_ids
            known = await schedules.read(self.transaction, ids)
        self.existing = known
        row_lock: RowLock = "FOR KEY SHARE" if lock else ""
        self.behaviors = await behaviors.read(self.transaction, behavior_ids, row_lock)
        calendar_ids = calendars.named_in(wanted.spec for wanted in all_wanted)
        self.calendar_dates = await calendars.dates_of(self.transaction, calendar_ids, row_lock)
        self.rights = await self.guard.rights(schedule_ids, behavior_ids)

    async def _admit(self, wanted: Schedule) -> StoredBehavior:
        schedule_id, spec = wanted.schedule_id, wanted.spec
        stored = self.existing.get(schedule_id)
        if not (
            self.may_replace and self._live_spec(schedule_id) and self.rights.level(schedule_id)
        ):
            self.boundaries.require_may_create(schedule_id)
        if stored and not self._may_take(stored):
            raise AlreadyExists(
                f"schedule_id {schedule_id!r} is taken: choose another", field="schedule_id"
            )
        live = stored if stored and not stored.deleted else None
        # Whoever can read a schedule already knows that its behavior exists.
        known = live and live.agenda.spec.behavior_id == spec.behavior_id
        behavior = self.behaviors.get(spec.behavior_id)
        if behavior is None or not (known or self.rights.sees(spec.behavior_id)):
            raise await self.guard.missing("behavior", spec.behavior_id)
        if live:
            self.rights.check(schedule_id, spec.behavior_id, spec.entity_id)
        else:
            self.rights.require(AccessLevel.INVOKE, spec.behavior_id, spec.entity_id)
        self.boundaries.check(schedule_id, spec, self._live_spec(schedule_id))
        return behavior

    def _live_spec(self, schedule_id: str) -> RunSpec | None:
        stored = self.existing.get(schedule_id)
        return stored.agenda.spec if stored and not stored.deleted else None

    async def _add(self, wanted: Schedule) -> None:
        name, stored = wanted.schedule_id, self.existing.get(wanted.schedule_id)
        asks = self.dry_run and self.may_replace and self.rights.level(name)
        if asks and stored and not stored.deleted and not _differences(stored, wanted):
            # A reader's file may hold it.
            self._redefine(stored, wanted)
            return
        behavior = await self._admit(wanted)
        check_use(behavior.behavior, wanted.spec.entity_id, scheduled=True)
        await require_calendars(self.guard, wanted.spec.rules.calendars, self.calendar_dates)
        spec = self.boundaries.with_local_lock(name, wanted.spec)
        wanted = replace(wanted, spec=calendars.with_dates(spec, self.calendar_dates))
        if stored and not stored.deleted:
            self._redefine(stored, wanted)
        elif stored and self.may_replace and _has_run_its_course(stored, wanted):
            finished = replace(stored.agenda, state=ScheduleState.FINISHED)
            self.results.append(replace(stored, agenda=finished))
            self.changes.append(Change(wanted.schedule_id))
        elif stored and self.may_replace and wanted.etag:
            raise StaleEtag(
                "etag is stale: the schedule was deleted. Omit it to create it again", field="etag"
            )
        else:
            self._create(stored, wanted, behavior)

    async def _save(self, created: list[str]) -> None:
        caller = self.guard.permit.caller
        await committing.save_edits(self.transaction, self.edits, self.now, caller.principal)
        await self.boundaries.give_control(created, self.now)

    def _may_take(self, stored: ScheduleWithAgenda) -> bool:
        if stored.deleted:
            name = stored.schedule_id
            return self.boundaries.may_create(name) or self.rights.allows(name, REUSE_OF_ID)
        return self.may_replace and self.rights.level(stored.schedule_id) is not None

    def _create(
        self, deleted: ScheduleWithAgenda | None, wanted: Schedule, behavior: StoredBehavior
    ) -> None:
        now, by = self.now, self.guard.permit.caller.principal
        spec, settings = wanted.spec, self.context.run_settings(behavior)
        if not wanted.deactivated:
            editing.check_fires(spec.rules, now)
        agenda = deleted.agenda if deleted else editing.vacant(wanted.schedule_id, spec, now)
        decision = editing.create(agenda, spec, settings, now, by if wanted.deactivated else "")
        self._note(revise(deleted.schedule if deleted else None, wanted, decision, by, now))
        self.changes.append(Change(wanted.schedule_id, created=True))

    def _redefine(self, stored: ScheduleWithAgenda, wanted: Schedule) -> None:
        now, by = self.now, self.guard.permit.caller.principal
        stored.schedule.check_etag(wanted.etag)
        fields = _differences(stored, wanted)
        if "cron" in fields or "time_zone" in fields:
            editing.check_fires(wanted.spec.rules, now)
        self.changes.append(Change(wanted.schedule_id, fields=fields))
        if not fields:
            self.results.append(stored)
            return
        spec, deactivate = wanted.spec, wanted.deactivated
        decision = editing.redefine(stored.agenda, spec, by, now, deactivate=deactivate)
        self._note(revise(stored.schedule, wanted, decision, by, now))

    def _note(self, edit: Edit) -> None:
        self.results.append(ScheduleWithAgenda(edit.schedule, edit.decision.after))
        self.edits.append(edit)
