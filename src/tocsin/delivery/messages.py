"""What a run says to people, in a chat, a page or a mail: a notification, or its own text."""

from datetime import UTC
from typing import Any

import msgspec
from msgspec import Struct

from tocsin.delivery.call import Unsendable
from tocsin.domain.limits import on_one_line
from tocsin.domain.notification import ListedSchedule, Notification


class Text(Struct, frozen=True):
    """The arguments of a run that no alert made."""

    subject: str
    """Empty if it has none."""
    text: str
    others: dict[str, Any]

    @property
    def summary(self) -> str:
        return self.subject or self.text.strip().splitlines()[0]

    @property
    def body(self) -> str:
        """The other arguments follow the text, so that none is silently lost."""
        lines = (f"{name}: {_shown(value)}" for name, value in self.others.items())
        return "\n".join(filter(None, (self.text, *lines)))


def message_in(arguments: str) -> Notification | Text:
    try:
        return msgspec.json.decode(arguments, type=Notification)
    except msgspec.ValidationError:
        others = msgspec.json.decode(arguments)
    subject = _shown(others.pop("subject" if "subject" in others else "summary", "")).strip()
    text = _shown(others.pop("text", ""))
    if not (subject or text.strip()):
        raise Unsendable("there is nothing to say: give the run the argument text, or subject")
    return Text(subject, text, others)


def heading_of(schedule: ListedSchedule) -> str:
    heading = f"{schedule.schedule_id}: {schedule.reason}"
    if schedule.due_time is None:
        return heading
    return f"{heading} (due {schedule.due_time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC)"


def rest_of(notification: Notification, listed: int) -> list[str]:
    """The line that counts the schedules that are not listed, if there are any."""
    rest = notification.count - listed
    return [f"… and {rest:,} more."] if listed and rest > 0 else []


def one_line(text: str, most_characters: int) -> str:
    return shortened(on_one_line(text), most_characters)


def shortened(text: str, most_characters: int) -> str:
    return text if len(text) <= most_characters else text[: most_characters - 1] + "…"


def _shown(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
