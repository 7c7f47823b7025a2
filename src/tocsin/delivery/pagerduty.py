"""The events that a run sends to PagerDuty's Events API v2. An alert has one incident at a time."""

import hashlib
from typing import Any, Literal

import msgspec
from msgspec import Struct

from tocsin.delivery.call import Call, Unsendable
from tocsin.delivery.messages import message_in, one_line
from tocsin.domain.limits import cut_error
from tocsin.domain.notification import AlertCondition, Notification

_LONGEST_SUMMARY = 1024
_LONGEST_DEDUP_KEY = 255

_Event = dict[str, Any]


class _Options(Struct, frozen=True):
    """What the arguments of a run that no alert made may choose."""

    event_action: Literal["trigger", "acknowledge", "resolve"] = "trigger"
    dedup_key: str = ""
    severity: Literal["critical", "error", "warning", "info"] = "error"


def bodies_of(call: Call) -> list[bytes]:
    """They are sent in this order. There may be none."""
    key = call.target.secrets.secret
    return [msgspec.json.encode({"routing_key": key, **event}) for event in _events(call)]


def _events(call: Call) -> list[_Event]:
    arguments, own_key = call.start.arguments, f"tocsin/run/{call.attempt.execution_id}"
    try:
        options = msgspec.json.decode(arguments, type=_Options)
    except msgspec.ValidationError as error:
        raise Unsendable(f"its arguments are not an event for PagerDuty: {error}") from None
    if options.event_action != "trigger":
        if not options.dedup_key:
            raise Unsendable(f"to {options.event_action} an incident, give the argument dedup_key")
        return [_event(options.event_action, options.dedup_key)]
    message = message_in(arguments)
    if not isinstance(message, Notification):
        return [_trigger(call, options.dedup_key or own_key, message.summary, options.severity)]
    if message.test:
        # No recovery follows a sample, and it must not touch the alert's real incident.
        return [_trigger(call, own_key, message.summary, "info"), _event("resolve", own_key)]
    key = f"tocsin/alert/{message.alert_id}"
    if message.condition is AlertCondition.RECOVERED:
        # A trigger for a partial recovery would reopen an incident that was closed by hand.
        return [] if message.unresolved else [_event("resolve", key)]
    links = [{"href": one.url, "text": one.schedule_id} for one in message.schedules if one.url]
    # An incident keeps the urgency of its first event, so no condition may have a lower severity.
    return [_trigger(call, key, message.summary, "error") | {"links": links}]


def _trigger(call: Call, key: str, summary: str, severity: str) -> _Event:
    payload = {
        "summary": cut_error(one_line(summary, _LONGEST_SUMMARY), _LONGEST_SUMMARY),
        "source": call.start.execution.entity_id or "tocsin",
        "severity": severity,
        "custom_details": msgspec.Raw(call.start.arguments),
    }
    return _event("trigger", key) | {"client": "Tocsin", "payload": payload}


def _event(action: str, key: str) -> _Event:
    if len(key.encode()) > _LONGEST_DEDUP_KEY:
        key = hashlib.sha256(key.encode()).hexdigest()
    return {"event_action": action, "dedup_key": key}
