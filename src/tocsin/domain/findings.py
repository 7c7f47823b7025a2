"""What events mean to an alert, and which of it is news."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import ScheduleEvent, ScheduleState
from tocsin.domain.execution import Event, ExecutionState, Reason
from tocsin.domain.notification import AlertCondition
from tocsin.domain.origins import POLICIES, UNLISTED_ORIGINS, Origin
from tocsin.domain.spans import format_span

TROUBLE_STATES = frozenset({ExecutionState.FAILED, ExecutionState.SKIPPED})

_MISSED = (Reason.OUTDATED, Reason.OVERLAP, Reason.WINDOW_CLOSED, Reason.UPSTREAM)
# Somebody switched the schedule off while the attempt ran, and has no use for its failure.
_DISOWNED = (Reason.DEACTIVATED, Reason.DELETED)


class Finding(Struct, frozen=True, gc=False):
    """A condition that holds for a schedule."""

    schedule_id: str
    condition: AlertCondition
    due_time: datetime | None
    reason: str
    detail: str
    seen_time: datetime
    """When it was last found to hold."""
    report_time: datetime | None = None
    """When a notification told of it. None while it is news."""
    ended: bool = False
    """A recovery ended it before it was told, and another trouble ended that recovery."""


Known = Mapping[AlertCondition, Finding]
"""What one alert knows of one schedule. It knows nothing of one that is well."""


def findings_in(
    events: Iterable[Event], schedule_events: Iterable[ScheduleEvent], now: datetime
) -> Iterator[Finding]:
    for event in events:
        if condition := _condition_of(event):
            reason = event.reason or event.state
            yield Finding(event.schedule_id, condition, event.due_time, reason, event.detail, now)
    for change in schedule_events:
        if change.hold:
            held = AlertCondition.HELD
            yield Finding(change.schedule_id, held, None, held, change.hold, now)
        elif change.switched and change.state in (ScheduleState.DEACTIVATED, ScheduleState.DELETED):
            yield stopped(change, now)


def stopped(change: ScheduleEvent, now: datetime) -> Finding:
    verb, itself = change.state.lower(), change.principal == SYSTEM
    detail = f"the schedule {verb} itself" if itself else f"{change.principal} {verb} the schedule"
    gave_up = itself and change.state is ScheduleState.DEACTIVATED
    condition = AlertCondition.FAILED if gave_up else AlertCondition.RECOVERED
    return Finding(change.schedule_id, condition, None, change.state, detail, now)


def overdue(
    schedule_id: str,
    condition: AlertCondition,
    due_time: datetime | None,
    span: timedelta,
    now: datetime,
) -> Finding:
    what = "an attempt has run" if condition is AlertCondition.SLOW else "it has had no success"
    detail = f"{what} for over {format_span(span)}"
    return Finding(schedule_id, condition, due_time, condition, detail, now)


def with_finding(known: Known, found: Finding, repeat_every: timedelta) -> Known:
    recovered = AlertCondition.RECOVERED in known
    if found.condition is AlertCondition.RECOVERED:
        return {**known, found.condition: found} if known and not recovered else known
    if recovered:
        # To tell of the recovery would now be false, and the new trouble is no repeat of the old.
        known = {
            condition: replace(finding, ended=True)
            for condition, finding in known.items()
            if condition is not AlertCondition.RECOVERED and not finding.report_time
        }
    # A behavior is held again only after a release, so that is always news.
    if found.condition is not AlertCondition.HELD and (earlier := known.get(found.condition)):
        # That a schedule will not try again is news, and the failure before this says why.
        if not earlier.report_time or found.reason == ScheduleState.DEACTIVATED:
            found = replace(earlier, seen_time=found.seen_time, report_time=None, ended=False)
        elif not earlier.ended and abs(found.seen_time - earlier.report_time) < repeat_every:
            found = replace(found, report_time=earlier.report_time)
    return {**known, found.condition: found}


def _condition_of(event: Event) -> AlertCondition | None:
    if event.origin in UNLISTED_ORIGINS:
        return None
    match event.state:
        case ExecutionState.SUCCEEDED if POLICIES[event.origin or Origin.DUE_TIME].success_counts:
            return AlertCondition.RECOVERED
        case ExecutionState.FAILED if event.reason not in _DISOWNED:
            return AlertCondition.FAILED
        case ExecutionState.SKIPPED if event.reason in _MISSED:
            return AlertCondition.MISSED
    return None
