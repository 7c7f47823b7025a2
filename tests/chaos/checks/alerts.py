"""Each condition that arose is told once, and reaches its receiver. Only commit order counts."""

from collections import Counter, defaultdict
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

from tests.chaos.checks.index import grouped, name_of
from tests.chaos.evidence import Listed
from tests.chaos.workload import ALERTS

RECOVERED = "RECOVERED"
_MISSED = {"OUTDATED", "OVERLAP", "WINDOW_CLOSED", "UPSTREAM"}
_RETRIED_FOR = timedelta(days=1)


class News(NamedTuple):
    """Something that happened to a schedule, or a notification's word of it."""

    place: float
    """In the log of events."""
    condition: str
    listed: Listed

    def __str__(self):
        return f"{self.condition} of {self.listed}"


def reports(index):
    happened, told = _happened(index), _told(index)
    watched = {
        (alert.alert_id, schedule_id)
        for alert in ALERTS
        for schedule_id, (first, *_) in index.versions.items()
        if first.schedule.alert_id == alert.alert_id
    }
    for key in told.keys() - watched:
        yield f"{key[0]} told of {key[1]}, which it does not watch"
    for alert_id, schedule_id in watched:
        arisen, words = list(_arisen(happened[schedule_id])), told[alert_id, schedule_id]
        for violation in _compare(arisen, words):
            yield f"{alert_id}: {violation}"


def counts(index):
    for notification in index.evidence.notifications:
        if not 0 < notification.count == len(notification.schedules):
            yield f"{name_of(notification.record)} has a false count"


def deliveries(index):
    """It is retried until its receiver has it, also after an unknown outcome."""
    calls = index.evidence.deliveries
    arrived = Counter((call.execution_id, call.attempt) for call in calls)
    received = {(call.execution_id, call.attempt) for call in calls if call.outcome == "succeeded"}
    for notification in index.evidence.notifications:
        record = notification.record
        keys = [(record.execution_id, n) for n in range(1, len(record.attempts) + 1)]
        arrived -= Counter(keys)
        delivered = record.state == "SUCCEEDED" and keys[-1] in received
        if not delivered and not _expired(index, record):
            yield f"{name_of(record)} never reached its receiver: {record.state} {record.detail}"
        if not all(attempt.error for attempt in record.attempts[:-1]):
            yield f"{name_of(record)} was sent again after it had arrived"
    for execution_id, number in arrived:
        yield f"attempt {number} of {execution_id} arrived more often than it is on record"


def order(index):
    for notifications in grouped(_as_made(index), lambda n: n.alert_id).values():
        for earlier, later in pairwise(notification.record for notification in notifications):
            started = index.entries(later, "RUNNING", 1)
            if started and started[0].place < index.last_entry(earlier).place:
                yield f"{name_of(later)} overtook {name_of(earlier)}"


def _compare(arisen, told):
    """What arises while the same condition is still to be told joins that notification."""
    untold, causes = grouped(arisen, lambda news: news.condition), []
    for word in told:
        waiting = untold[word.condition]
        cause = next((n for n in waiting if n.listed == word.listed and n.place < word.place), None)
        if cause:
            del waiting[: waiting.index(cause) + 1]
            causes.append((cause, word))
        else:
            yield f"it told {word} again, or though it was no news"
    for news in arisen:
        # A recovery is not told if trouble returns first.
        owed = news.condition != RECOVERED or news is arisen[-1]
        if owed and not any(
            word.condition == news.condition and cause.place <= news.place < word.place
            for cause, word in causes
        ):
            yield f"it never told {news}"
    for before, word in pairwise([None, *told]):
        if word.condition == RECOVERED and (not before or before.condition == RECOVERED):
            yield f"it told {word} before any trouble"


def _arisen(happened):
    """The first failure and the first miss since a recovery, and the first recovery since them."""
    troubles = set()
    for news in happened:
        if news.condition == RECOVERED:
            if troubles:
                yield news
            troubles.clear()
        elif news.condition not in troubles:
            yield news
            troubles.add(news.condition)


def _happened(index):
    found = [
        News(place, condition, Listed(e.schedule_id, e.due_time, e.reason or e.state))
        for place, e in enumerate(index.evidence.committed)
        if (condition := _condition_of(e))
    ]
    found += [
        News(it.events_before - 0.5, RECOVERED, Listed(it.schedule_id, None, "DEACTIVATED"))
        for it in index.evidence.deactivations
    ]
    return grouped(sorted(found, key=lambda n: n.place), lambda n: n.listed.schedule_id)


def _condition_of(event):
    if event.state == "SUCCEEDED":
        return RECOVERED
    if event.state == "FAILED" and event.reason != "DEACTIVATED":
        return "FAILED"
    return "MISSED" if event.state == "SKIPPED" and event.reason in _MISSED else None


def _told(index):
    told = defaultdict(list)
    for notification in _as_made(index):
        place = _place_made(index, notification)
        for listed in notification.schedules:
            word = News(place, notification.condition, listed)
            told[notification.alert_id, listed.schedule_id].append(word)
    return told


def _as_made(index):
    return sorted(index.evidence.notifications, key=lambda n: _place_made(index, n))


def _place_made(index, notification):
    history = index.history[notification.record.execution_id]
    return history[0].place if history else -1


def _expired(index, record):
    """A leap of the clock that no replica saw is an outage, which may outlast the retries."""
    places = [entry.place for entry in index.history[record.execution_id]]
    return record.reason == "OUTDATED" and any(
        not jump.observed
        and jump.size > _RETRIED_FOR
        and places[0] < jump.events_before <= places[-1]
        for jump in index.evidence.jumps
    )
