"""Reading what has happened, and explaining it."""

from contextlib import aclosing
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.access import Permit
from tocsin.domain.agenda import Agenda
from tocsin.domain.errors import NotFound
from tocsin.domain.execution import OPEN_STATES, Execution, Trigger
from tocsin.domain.explaining import (
    SECOND,
    Evidence,
    Explanation,
    explain,
    explain_by_earlier,
    latest_due_time,
)
from tocsin.domain.holds import HoldsInForce
from tocsin.engine.context import Context
from tocsin.engine.feed import Feed
from tocsin.engine.operations.guard import Guard, canonical_id
from tocsin.offloading import aside_if_large
from tocsin.store import calendars, executions, holds, logs, mishaps, revisions, schedules
from tocsin.store.executions import ExecutionQuery, HourSummary
from tocsin.store.mishaps import Mishaps
from tocsin.store.schedules import ScheduleWithAgenda
from tocsin.store.transaction import Transaction

# Enough to see past the futures that a series of edits has cancelled.
_EVIDENCE = 20
_ANCESTORS_TOLD = 10
_MOST_MISHAP_GROUPS = 500


async def get(context: Context, permit: Permit, execution_id: str) -> Execution:
    async with context.database.shared_transaction(read_only=True) as transaction:
        execution = await Guard(transaction, permit).execution(execution_id)
        return (await logs.with_progress(transaction, [execution]))[0]


async def page(
    context: Context, permit: Permit, query: ExecutionQuery, before: str, limit: int
) -> list[Execution]:
    async with context.database.transaction(read_only=True) as transaction:
        found = await executions.page(transaction, query, permit.caller.viewer, before, limit)
        return await logs.with_progress(transaction, found)


async def wait(context: Context, feed: Feed, permit: Permit, execution_id: str) -> Execution:
    async with aclosing(feed.follow_end(canonical_id(execution_id))) as signs:
        while True:
            await anext(signs)
            if (execution := await get(context, permit, execution_id)).state not in OPEN_STATES:
                return execution


async def summarize(
    context: Context, permit: Permit, mishap_groups: int
) -> tuple[list[HourSummary], Mishaps | None]:
    limits.check_count("mishap_groups", mishap_groups, _MOST_MISHAP_GROUPS)
    viewer, found = permit.caller.viewer, None
    async with context.database.transaction(read_only=True) as transaction:
        this_hour = (await transaction.now()).replace(minute=0, second=0, microsecond=0)
        hours = [this_hour - timedelta(hours=ago) for ago in reversed(range(24))]
        if mishap_groups:
            found = await mishaps.since(transaction, viewer, hours[0], mishap_groups)
        return await executions.summarize(transaction, viewer, hours), found


async def why(
    context: Context, permit: Permit, schedule_id: str, time: datetime | None
) -> Explanation:
    limits.check_time("time", time)
    async with context.database.transaction(read_only=True) as transaction:
        guard = Guard(transaction, permit)
        stored = await guard.permitted(schedule_id, deleted_too=True)
        now = await transaction.now()
        agenda = stored.agenda
        ahead = time or await aside_if_large(
            agenda.spec.search_size, lambda: agenda.next_execution_time
        )
        when = "At that time" if time else "When it is next to run,"
        time = time or await find_latest_due_time(transaction, stored.agenda, now)
        time = time.replace(microsecond=0)
        answer = latest = await _explain(context, transaction, stored, time, now)
        if ahead and ahead > now and not stored.deleted:
            in_force = HoldsInForce(await holds.read(transaction), ahead)
            for hold in (await holds.covering(transaction, in_force, [stored.agenda])).values():
                answer = replace(answer, text=f"{answer.text} {when} {hold.detail}.")
        for _ in range(_ANCESTORS_TOLD):
            after = stored.agenda.spec.rules.after
            if not (after and latest.lies_upstream):
                break
            try:
                stored = await guard.permitted(after.schedule_id, deleted_too=True)
            except NotFound:
                break
            latest = await _explain(context, transaction, stored, time, now)
            answer = replace(
                answer, text=f"{answer.text} As for {after.schedule_id}: {latest.text}"
            )
    return answer


async def _explain(
    context: Context,
    transaction: Transaction,
    stored: ScheduleWithAgenda,
    time: datetime,
    now: datetime,
) -> Explanation:
    schedule_id, end = stored.schedule_id, time + SECOND
    scheduled = await _due_before(transaction, schedule_id, end, Trigger.SCHEDULED)
    start = min(time, scheduled[-1].due_time) if scheduled[_EVIDENCE - 1 :] else None
    evidence = Evidence(
        scheduled + await _due_before(transaction, schedule_id, end, Trigger.MANUAL, start),
        await executions.first_ended_from(transaction, schedule_id, end),
        await schedules.last_transition(transaction, schedule_id, end),
        stored.schedule.create_time,
        history_start=now - context.settings.retention,
    )
    agenda = stored.agenda
    # An edit may have come in the same second, before or after the due time.
    moment = max([time, *(execution.due_time for execution in scheduled)])
    undecided = agenda.future and agenda.future.due_time < end
    earlier = (
        None if undecided else await revisions.replaced_since(transaction, schedule_id, moment)
    )
    if earlier is None:
        return replace(explain(agenda, time, evidence, now), revision=agenda.spec.revision)
    dates = await calendars.dates_of(transaction, earlier.spec.rules.calendars)
    earlier = replace(earlier, spec=calendars.with_dates(earlier.spec, dates))
    answer = explain_by_earlier(agenda, earlier, time, evidence, now)
    return replace(answer, revision=earlier.spec.revision)


async def find_latest_due_time(transaction: Transaction, agenda: Agenda, now: datetime) -> datetime:
    latest = await _due_before(transaction, agenda.schedule_id, now, Trigger.SCHEDULED)
    latest += await _due_before(transaction, agenda.schedule_id, now, Trigger.MANUAL)
    due = agenda.timetable.at_or_before(now) or now
    transition = await schedules.last_transition(transaction, agenda.schedule_id, due)
    return latest_due_time(agenda, latest, transition, now)


async def _due_before(
    transaction: Transaction,
    schedule_id: str,
    end: datetime,
    trigger: Trigger,
    start: datetime | None = None,
) -> list[Execution]:
    query = ExecutionQuery(schedule_id, trigger=trigger, start_time=start, end_time=end)
    return await executions.page(transaction, query, None, "", _EVIDENCE)
