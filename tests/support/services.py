"""Receivers that take and refuse what Slack and PagerDuty do. Neither needs a script."""

import html
import re
from urllib.parse import urlsplit

from tests.support.receiver import Receiver, reply
from tests.support.waiting import eventually


class Slack(Receiver):
    """An incoming webhook at `hook`. `messages` are the texts as a reader would see them.

    `mentions` are whoever Slack or Mattermost would have notified. `script` still works, so
    `slack.script(reply(429, retry_after=1))` refuses one request.
    """

    PATH = "/services/T0000000/B0000000/the-token-in-the-path"

    def __init__(self):
        super().__init__()
        self.hook = self.url + self.PATH
        self.messages, self.mentions = [], []

    def script(self, *answers, then=None):
        super().script(*answers, then=then or (lambda request: self._take(request)(request)))

    def wait_for_messages(self, count=1):
        eventually(lambda: len(self.messages) >= count, what=f"{count} messages")
        return self.messages[:count]

    def _take(self, request):
        if request.path != self.PATH:
            return reply(404, b"no_service")
        if (body := _object_in(request)) is None:
            return reply(400, b"invalid_payload")
        if not (isinstance(text := body.get("text"), str) and text.strip()):
            return reply(400, b"no_text")
        if len(text) > 4000:
            # Slack itself would split it, which no test wants.
            return reply(400, b"msg_too_long")
        shown = html.unescape(text)
        self.mentions += re.findall(r"<[!@#][^>]*>", text) + re.findall(r"@\w+", shown)
        self.messages.append(shown.replace("\u200b", ""))
        return reply(200, b"ok")


class PagerDuty(Receiver):
    """The Events API v2 at `hook`. `events` are those that it took, and `incidents` are the open
    ones: the event that opened each, by its `dedup_key`."""

    ROUTING_KEY = "0123456789abcdef0123456789abcdef"

    def __init__(self):
        super().__init__()
        self.hook = f"{self.url}/v2/enqueue"
        self.events, self.incidents = [], {}

    def script(self, *answers, then=None):
        super().script(*answers, then=then or (lambda request: self._take(request)(request)))

    def wait_for_events(self, count=1):
        eventually(lambda: len(self.events) >= count, what=f"{count} events")
        return self.events[:count]

    def _take(self, request):
        if request.path != "/v2/enqueue":
            return reply(404)
        event = _object_in(request) or {}
        if errors := self._errors(event, len(request.body)):
            return reply(400, {"status": "invalid event", "errors": errors})
        key = event.get("dedup_key") or f"made-{len(self.events)}"
        if event["event_action"] == "trigger":
            self.incidents.setdefault(key, event)
        elif event["event_action"] == "resolve":
            self.incidents.pop(key, None)
        self.events.append(event)
        return reply(202, {"status": "success", "message": "Event processed", "dedup_key": key})

    def _errors(self, event, size):
        action, key = event.get("event_action"), event.get("dedup_key", "")
        payload = event.get("payload", {})
        sound = {
            "size": size <= 512_000,
            "routing_key": event.get("routing_key") == self.ROUTING_KEY,
            "event_action": action in ("trigger", "acknowledge", "resolve"),
            "dedup_key": len(key) <= 255 and (key or action == "trigger"),
            "links": all(urlsplit(link.get("href", "")).netloc for link in event.get("links", [])),
        }
        if action == "trigger":
            sound["summary"] = 0 < len(payload.get("summary", "")) <= 1024
            sound["source"] = payload.get("source")
            sound["severity"] = payload.get("severity") in ("critical", "error", "warning", "info")
        return [f"'{name}' is invalid" for name in sound if not sound[name]]


def _object_in(request):
    if request.method != "POST" or request.headers["content-type"] != "application/json":
        return None
    try:
        return request.json if isinstance(request.json, dict) else None
    except ValueError:
        return None
