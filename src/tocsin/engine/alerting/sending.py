"""Turns an alert's groups into notifications once their time has come."""

from datetime import datetime
from functools import partial

from tocsin.domain import notifying
from tocsin.domain.agenda import Agenda
from tocsin.domain.alert import StoredAlert
from tocsin.domain.alert_timers import Timers, peers_awaited_until
from tocsin.domain.alert_wording import notification_of
from tocsin.domain.notification import AlertCondition
from tocsin.engine import committing
from tocsin.offloading import aside_if_large
from tocsin.store import agendas, alerts, findings
from tocsin.store.transaction import Transaction


async def send_due(
    transaction: Transaction,
    stored: StoredAlert,
    timers: Timers,
    public_url: str | None,
    now: datetime,
) -> None:
    if not (due := timers.groups_due(now)):
        return
    locked, _ = await agendas.lock_free(transaction, [stored.agenda_id])
    ready: list[AlertCondition] = []
    has_room = locked and len(locked[0].open) < notifying.MOST_WAITING
    if has_room and not await alerts.has_lapsed(transaction, stored):
        await findings.forget_unreadable(transaction, stored)
        ready = await _ready(transaction, stored, timers, due, now)
    for condition in due:
        timers.postpone(condition, stored.alert.group_for, now)
    for condition in ready:
        timers.groups.pop(condition, None)
        locked = [await _send(transaction, stored, locked[0], condition, public_url, now)]


async def _ready(
    transaction: Transaction,
    stored: StoredAlert,
    timers: Timers,
    due: list[AlertCondition],
    now: datetime,
) -> list[AlertCondition]:
    """A recovery follows the trouble that it ends, and waits for those that may soon join it."""
    *troubles, last = due
    if last is not AlertCondition.RECOVERED:
        return due
    alert, group = stored.alert, timers.groups[last]
    untold = await findings.untold_of_recovered(transaction, alert.alert_id)
    # Trouble that began later is sent early, or a steady flow of it would hold recoveries for ever.
    if any(g.first_time <= group.first_time for c, g in timers.groups.items() if c in untold):
        return troubles
    count, soonest = await findings.peers(transaction, alert.alert_id, group.first_time)
    until = peers_awaited_until(group, alert.group_for, count)
    if soonest and soonest < until and group.first_time <= now < until:
        return troubles
    return [condition for condition in AlertCondition if condition in {*due, *untold}]


async def _send(
    transaction: Transaction,
    stored: StoredAlert,
    queue: Agenda,
    condition: AlertCondition,
    public_url: str | None,
    now: datetime,
) -> Agenda:
    news = await findings.take_news(transaction, stored, condition, now)
    if not news or condition not in stored.alert.effective_conditions:
        return queue
    agenda = await agendas.read_if_readable(transaction, news.first[0].schedule_id)
    worded = partial(notification_of, stored.alert.alert_id, news, agenda, public_url)
    notification = await aside_if_large(agenda.spec.search_size if agenda else 0, worded)
    decision = notifying.notify(queue, notification, now)
    await committing.save(transaction, [decision], now)
    return decision.after
