"""The mail that a run sends, as a pure function."""

import textwrap
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP

from tocsin.delivery.call import Call
from tocsin.delivery.email_addresses import address_of
from tocsin.delivery.messages import Text, heading_of, message_in, one_line, rest_of
from tocsin.domain.behavior import EmailExecutor
from tocsin.domain.limits import without_terminal_codes
from tocsin.domain.notification import ListedSchedule, Notification

_LONGEST_SUBJECT = 200
# Every server takes seven bits.
_POLICY = SMTP.clone(cte_type="7bit")


def mail_of(call: Call, executor: EmailExecutor, now: datetime) -> EmailMessage:
    message, sender = message_in(call.start.arguments), address_of(executor.from_address)
    mail = EmailMessage(_POLICY)
    mail["From"] = sender
    mail["To"] = [address_of(text) for text in executor.to_addresses]
    # The library decodes what follows `=?`, which could then hold a line end and a new header.
    mail["Subject"] = one_line(message.summary, _LONGEST_SUBJECT).replace("=?", "= ?")
    mail["Date"] = now
    # A retry has the same one, so that a mailbox can drop a repeat.
    mail["Message-ID"] = f"<{call.attempt.execution_id}@{sender.domain}>"
    # It keeps out-of-office replies away.
    mail["Auto-Submitted"] = "auto-generated"
    body = (message.body or message.subject) if isinstance(message, Text) else _listing(message)
    mail.set_content(body.replace("\0", "\ufffd"))
    return mail


def _listing(notification: Notification) -> str:
    entries = [_entry(schedule) for schedule in notification.schedules]
    rest = rest_of(notification, len(entries))
    signature = f"Sent by Tocsin for the alert {notification.alert_id}."
    return "\n\n".join([notification.summary, *entries, *rest, signature])


def _entry(schedule: ListedSchedule) -> str:
    detail = without_terminal_codes(schedule.detail).strip()
    lines = "\n".join(filter(None, (detail, schedule.url)))
    return f"{heading_of(schedule)}\n{textwrap.indent(lines, '    ')}".rstrip()
