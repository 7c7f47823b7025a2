"""The body of an incoming webhook, written so that Slack and Mattermost both show it as text."""

import html
import re

import msgspec

from tocsin.delivery.messages import Text, heading_of, message_in, one_line, rest_of, shortened
from tocsin.domain.limits import gist
from tocsin.domain.notification import ListedSchedule, Notification

# Slack splits a longer message into several.
_LONGEST_TEXT = 4000
_LONGEST_LINE = 900
_LONGEST_CAUSE = 700
_ROOM_FOR_THE_REST = 40
# Mattermost ignores `mrkdwn`, and always reads `@name` as a mention and `[a](b)` as a link.
_MATTERMOST_MARKUP = re.compile(r"@|\](?=[(:])")
_ZERO_WIDTH_SPACE = "\u200b"


def body_of(arguments: str) -> bytes:
    message = message_in(arguments)
    if isinstance(message, Text):
        text = _escaped("\n".join(filter(None, (message.subject, message.body))), _LONGEST_TEXT)
    else:
        text = _listing(message)
    return msgspec.json.encode(
        {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    )


def _listing(notification: Notification) -> str:
    """As many schedules as fit whole. If the summary tells all of the only one, just its link."""
    summary = _line(notification.summary)
    if notification.count == len(notification.schedules) == 1:
        (schedule,) = notification.schedules
        if schedule.schedule_id in summary and _cause(schedule).rstrip(".") in summary:
            return f"{summary}\n{_link(schedule)}".rstrip()
    room = _LONGEST_TEXT - _ROOM_FOR_THE_REST - len(summary)
    entries: list[str] = []
    for entry in map(_entry, notification.schedules):
        room -= len(entry) + 1
        if room < 0:
            break
        entries.append(entry)
    return "\n".join([summary, *entries, *rest_of(notification, len(entries))])


def _entry(schedule: ListedSchedule) -> str:
    lines = (_line(f"• {heading_of(schedule)}"), _cause(schedule), _link(schedule))
    return "\n   ".join(filter(None, lines))


def _cause(schedule: ListedSchedule) -> str:
    return _line(gist(schedule.detail, _LONGEST_CAUSE))


def _link(schedule: ListedSchedule) -> str:
    return _line(schedule.url.replace("@", "%40"))


def _line(text: str) -> str:
    return _escaped(one_line(text, _LONGEST_LINE), _LONGEST_LINE)


def _escaped(text: str, most_characters: int) -> str:
    text = _MATTERMOST_MARKUP.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", html.escape(text, quote=False))
    # The cut may fall inside an escape such as `&amp;`.
    return re.sub("&[a-z]*…$", "…", shortened(text, most_characters))
