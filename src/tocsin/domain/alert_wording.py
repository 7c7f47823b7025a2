"""Writes a notification, whose summary alone says what happened, why, and what happens next."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from urllib.parse import urlencode

from msgspec import Struct

from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import Agenda, ScheduleState
from tocsin.domain.findings import Finding
from tocsin.domain.limits import gist, on_one_line
from tocsin.domain.notification import AlertCondition, ListedSchedule, Notification
from tocsin.domain.schedule import SchedulingRules, format_time

_NAMED = 3
# What is said of one schedule, and of many.
_VERBS = {
    AlertCondition.FAILED: ("failed", "failed"),
    AlertCondition.MISSED: ("missed its run", "missed a run"),
    AlertCondition.SLOW: ("is slow in its run", "are slow"),
    AlertCondition.STALE: ("is stale", "are stale"),
}
_ENDINGS = {
    "SUCCEEDED": ("succeeded", "succeeded"),
    "DEACTIVATED": ("was deactivated", "were deactivated"),
    "DELETED": ("was deleted", "were deleted"),
}


class News(Struct, frozen=True):
    """What an alert has to tell of one condition."""

    condition: AlertCondition
    first: Sequence[Finding]
    reasons: Mapping[str, int]
    """How many findings have each reason."""
    commonest_detail: str
    stopped: int
    """How many of the schedules have no due time ahead, and follow no parent."""
    unresolved: int


def notification_of(
    alert_id: str, news: News, agenda: Agenda | None, public_url: str | None
) -> Notification:
    """`agenda` is that of the first schedule in the news."""
    count = sum(news.reasons.values())
    if news.condition is AlertCondition.RECOVERED:
        summary = _recovery(news, count)
    elif news.condition is AlertCondition.HELD:
        summary = _held(news, count)
    else:
        summary = _one(news.first[0], agenda) if count == 1 else _many(news, count)
    listed = tuple(
        ListedSchedule(f.schedule_id, f.due_time, f.reason, f.detail, _url(f, public_url))
        for f in news.first
    )
    return Notification(alert_id, news.condition, summary, count, listed, news.unresolved)


def sample(alert_id: str, by: str, public_url: str | None, now: datetime) -> Notification:
    summary = f"This is a test of the alert {alert_id}, sent by {by}. Nothing has failed."
    example = ListedSchedule("example", now, "TEST", "this is only a test", public_url or "")
    return Notification(alert_id, AlertCondition.FAILED, summary, 1, (example,), test=True)


def _one(finding: Finding, agenda: Agenda | None) -> str:
    rules = agenda.spec.rules if agenda and not agenda.spec.rules.fault else SchedulingRules()
    what = f"{finding.schedule_id} {_VERBS[finding.condition][0]}"
    if finding.due_time:
        what += f" (due {format_time(finding.due_time, rules)})"
    cause = finding.detail
    if finding.condition is AlertCondition.STALE and agenda and agenda.last_error:
        cause += f", and its last error was: {agenda.last_error}"
    return f"{what}: {_one_line(cause)}. {_outlook(agenda)}"


def _outlook(agenda: Agenda | None) -> str:
    if agenda is None:
        return "It is gone, or its record cannot be read."
    if agenda.state is ScheduleState.DELETED:
        return "It has been deleted."
    if agenda.state is ScheduleState.DEACTIVATED:
        how = "has deactivated itself" if agenda.deactivated_by == SYSTEM else "is deactivated"
        return f"It {how}, and will not run until it is reactivated."
    rules = agenda.spec.rules
    running = next((e for e in agenda.open if e.running), None)
    if running and running.deadline and not rules.fault:
        return f"An attempt is running, and times out at {format_time(running.deadline, rules)}."
    if not rules.fault and (time := agenda.next_execution_time):
        if waiting := next((e for e in (*agenda.open, agenda.future) if e and e.wait_cause), None):
            return f"Its next run is waiting: {_one_line(waiting.detail)}."
        return f"Its next run is at {format_time(time, rules)}."
    if rules.after and agenda.state is not ScheduleState.FINISHED:
        return f"It runs again each time that {rules.after}."
    return "It has no further run."


def _many(news: News, count: int) -> str:
    what = f"{count:,} schedules {_VERBS[news.condition][1]} ({_names(news, count)})"
    if news.condition is AlertCondition.SLOW:
        outlook = "Each attempt goes on until it ends or times out."
    elif not news.stopped:
        outlook = "Each is tried again at its next due time."
    elif news.stopped == count:
        outlook = "None of them has a further run."
    else:
        outlook = f"There is no further run for {news.stopped:,} of them, and the others go on."
    return f"{what}. The commonest cause: {_one_line(news.commonest_detail)}. {outlook}"


def _held(news: News, count: int) -> str:
    holds = "; ".join(dict.fromkeys(finding.detail for finding in news.first))
    return (
        f"A behavior is held by {_one_line(holds)} ({_names(news, count)}). Running attempts "
        "finish, and no more scheduled ones start until the hold is released."
    )


def _recovery(news: News, count: int) -> str:
    if count == 1:
        (finding,) = news.first
        ending = _ENDINGS[finding.reason][0]
        what = f"{finding.schedule_id} has recovered: it {ending}"
    else:
        endings = " and ".join(
            f"{number:,} {verbs[number > 1]}"
            for reason, verbs in _ENDINGS.items()
            if (number := news.reasons.get(reason))
        )
        what = f"{count:,} schedules have recovered ({_names(news, count)}): {endings}"
    if not news.unresolved:
        return f"{what}. All is well again."
    others = "other schedule has" if news.unresolved == 1 else "other schedules have"
    return f"{what}. {news.unresolved:,} {others} not recovered."


def _names(news: News, count: int) -> str:
    names = ", ".join(finding.schedule_id for finding in news.first[:_NAMED])
    return f"{names} and {count - _NAMED:,} more" if count > _NAMED else names


def _one_line(text: str) -> str:
    return on_one_line(gist(text)).rstrip(".")


def _url(finding: Finding, public_url: str | None) -> str:
    query = urlencode({"id": finding.schedule_id})
    return f"{public_url.rstrip('/')}/schedule?{query}" if public_url else ""
