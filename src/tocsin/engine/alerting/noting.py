"""Gives each finding to the alerts whose business it is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from tocsin.domain.agenda import ScheduleEvent, ScheduleState
from tocsin.domain.alert import StoredAlert
from tocsin.domain.alert_timers import Timers
from tocsin.domain.findings import Finding, findings_in, stopped, with_finding
from tocsin.domain.notification import AlertCondition
from tocsin.offloading import in_turn
from tocsin.store import access, alerts, findings
from tocsin.store.events import EventBatch
from tocsin.store.findings import Subject
from tocsin.store.transaction import Transaction


async def note_events(
    transaction: Transaction, batches: Sequence[EventBatch], now: datetime
) -> None:
    logged: dict[str, list[tuple[int, Finding]]] = defaultdict(list)
    troubled = set()
    async for _, batch in in_turn(batches):
        for finding in findings_in(batch.events, batch.schedule_events, now):
            logged[finding.schedule_id].append((batch.place.position, finding))
            if finding.condition is not AlertCondition.RECOVERED:
                troubled.add(finding.schedule_id)
    known_to = await findings.known_to(transaction, logged) if logged else {}
    if not (troubled or known_to):
        return
    subjects = await findings.subjects(transaction, troubled)
    readable = await access.readable_by(transaction, troubled)
    for schedule_id, subject in subjects.items():
        # An attempt may outlast its schedule, and no later event would end what its failure begins.
        if subject.deleted_by:
            deletion = ScheduleEvent(schedule_id, ScheduleState.DELETED, subject.deleted_by)
            logged[schedule_id].append((batches[-1].place.position, stopped(deletion, now)))

    changed = []
    async for _, (stored, timers) in in_turn(await alerts.with_timers(transaction)):
        watched = _watched(stored, subjects, readable)
        conditions = stored.alert.effective_conditions
        found = [
            finding
            for schedule_id in watched.union(known_to.get(stored.alert.alert_id, ()))
            for position, finding in logged[schedule_id]
            if finding.condition is AlertCondition.RECOVERED
            or (
                schedule_id in watched
                and finding.condition in conditions
                and position > stored.position
            )
        ]
        if found:
            await note(transaction, stored, timers, found, now)
            changed.append((stored.alert.alert_id, timers))
    await alerts.put_timers(transaction, changed)


async def note(
    transaction: Transaction,
    stored: StoredAlert,
    timers: Timers,
    found: Sequence[Finding],
    now: datetime,
) -> None:
    """Stores what the alert makes of these findings, and sets the timers for any news."""
    alert = stored.alert
    before = await findings.read(transaction, alert.alert_id, {f.schedule_id for f in found})
    after, news = dict(before), set()
    async for _, finding in in_turn(found):
        old = after.get(finding.schedule_id, {})
        new = after[finding.schedule_id] = with_finding(old, finding, alert.repeat_every)
        if _is_news(new.get(finding.condition)) and not _is_news(old.get(finding.condition)):
            news.add(finding.condition)
    for condition in news:
        timers.note_news(condition, alert.group_for, now)
    changed = {name: known for name, known in after.items() if known != before.get(name, {})}
    await findings.put(transaction, alert.alert_id, changed)


def _is_news(finding: Finding | None) -> bool:
    return finding is not None and finding.report_time is None


def _watched(
    stored: StoredAlert, subjects: Mapping[str, Subject], readable: Mapping[str, Iterable[str]]
) -> set[str]:
    matches = stored.alert.selector.matches
    matched = {
        schedule_id
        for schedule_id, subject in subjects.items()
        if matches(schedule_id, subject.behavior_id, subject.entity_id, subject.labels)
    }
    if (viewer := stored.owner.viewer) is None:
        return matched
    return matched & set().union(*(readable.get(principal, ()) for principal in viewer))
