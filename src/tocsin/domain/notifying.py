"""An alert's notifications are the runs of an agenda that is no schedule."""

from datetime import datetime, timedelta
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from tocsin.domain import editing
from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.alert import Alert
from tocsin.domain.draft import Draft
from tocsin.domain.errors import WrongState
from tocsin.domain.execution import Reason
from tocsin.domain.notification import Notification
from tocsin.domain.origins import Origin
from tocsin.domain.retry import Backoff, RetryPolicy
from tocsin.domain.schedule import NO_ARGUMENTS, Overlap, RunSpec, SchedulingRules

MOST_WAITING = 20
"""While an alert has so many open notifications, its news adds up in their place."""
# Fewer than a decision loads, so that each notification always sees those before it.
_MOST_OPEN = 50
# An execution's id holds its due time to the millisecond, and history is in the order of ids.
_APART = timedelta(milliseconds=1)

# The waits add up to a day, and each is about a quarter of the time so far, up to five minutes.
_RULES = SchedulingRules(
    retry_policy=RetryPolicy(
        Backoff.EXPONENTIAL, max_retries=310, factor=1.25, max_retry_delay=timedelta(minutes=5)
    ),
    max_delay=timedelta(days=1),
    overlap=Overlap.ALLOW,
)


def agenda_prefix(alert_id: str) -> str:
    """Starts the agenda's id for every alert that has had this id, and so shares its namespace.

    A user's id has no space.
    """
    return f"{alert_id} alert "


def new_agenda_id(alert_id: str) -> str:
    return f"{agenda_prefix(alert_id)}{uuid4()}"


def spec_of(alert: Alert) -> RunSpec:
    return RunSpec(alert.behavior_id, "", NO_ARGUMENTS, _RULES)


def redirect(agenda: Agenda, spec: RunSpec, now: datetime) -> Decision:
    """The notifications that wait go to this spec's behavior, and without further delay."""
    draft = Draft(agenda, now)
    draft.agenda = replace(agenda, spec=spec)
    for execution in draft.every_open():
        if not execution.running:
            draft.open[execution.execution_id] = replace(
                execution, behavior_id=spec.behavior_id, planned_time=now
            )
    return draft.decision()


def cancel_all(agenda: Agenda, by: str, now: datetime) -> Decision:
    draft = Draft(agenda, now)
    for execution in draft.every_open():
        draft.cancel(execution, Reason.REQUESTED, f"{by} deleted the alert")
    return draft.decision()


def notify(agenda: Agenda, notification: Notification, now: datetime) -> Decision:
    if notification.test and len(agenda.open) >= _MOST_OPEN:
        raise WrongState(
            f"the alert is at the limit of {_MOST_OPEN} open notifications: wait for them to end"
        )
    return editing.add_run(
        agenda,
        Origin.SAMPLE if notification.test else Origin.NOTIFICATION,
        max([now, *(earlier.due_time + _APART for earlier in agenda.open)]),
        notification.alert_id,
        now,
        msgspec.json.encode(notification, order="sorted").decode(),
    )
