"""A real SMTP server that keeps what it is given, and refuses what a test tells it to."""

import asyncio
import collections
import email
import email.policy
from dataclasses import dataclass
from email.message import EmailMessage

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.ports import free_port
from tests.support.waiting import PATIENCE, eventually

HANG_UP, STALL = "hang up", "stall"


@dataclass
class Mail:
    sender: str
    recipients: list[str]
    message: EmailMessage
    over_tls: bool

    @property
    def text(self):
        return self.message.get_content().replace("\r\n", "\n")


class MailServer:
    """Serves `url` from a thread of its own. Given an `ssl.SSLContext` it demands STARTTLS, or
    with `implicit` speaks TLS from the start. Given a `password` it demands a login.

        with MailServer() as server:
            server.script("DATA", "451 Try later", HANG_UP)
            ...
            (mail,) = server.wait_for_mail()

    `offered` is every mail that was sent in full, and `mail` is those that were taken.
    """

    def __init__(self, tls=None, *, implicit=False, password=None):
        self.port = free_port()
        self.url = f"smtp{'s' if implicit else ''}://127.0.0.1:{self.port}"
        self.mail, self.offered, self.logins = [], [], []
        self._answers = collections.defaultdict(collections.deque)
        self._password, self._controller = password, None
        self._options = {"ssl_context" if implicit else "tls_context": tls}
        self._options["require_starttls"] = bool(tls and not implicit)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def script(self, command, *answers):
        """The next answers to MAIL, RCPT or DATA: a reply, `HANG_UP`, `STALL`, or None for yes."""
        self._answers[command].extend(answers)

    def wait_for_mail(self, count=1):
        eventually(lambda: len(self.mail) >= count, what=f"{count} mails")
        return self.mail[:count]

    def start(self):
        """Listens again, on the same port."""
        self._controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            ready_timeout=PATIENCE,
            server_hostname="mail.test",
            authenticator=self._authenticate,
            auth_require_tls=False,
            **self._options,
        )
        self._controller.start()

    def stop(self):
        controller, self._controller = self._controller, None
        if controller:
            controller.stop()

    def _authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=login.password.decode() == self._password, handled=False)

    async def _refusal(self, server, command):
        answer = self._answers[command].popleft() if self._answers[command] else None
        if answer == HANG_UP:
            server.transport.abort()
        if answer in (HANG_UP, STALL):
            # The server cancels this when the connection is lost.
            await asyncio.Event().wait()
        return answer

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self._password and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if refusal := await self._refusal(server, "MAIL"):
            return refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := await self._refusal(server, "RCPT"):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if not envelope.content.isascii():
            return "554 5.6.1 Eight bits were not announced"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        over_tls = server.transport.get_extra_info("ssl_object") is not None
        self.offered.append(mail := Mail(envelope.mail_from, envelope.rcpt_tos, message, over_tls))
        if refusal := await self._refusal(server, "DATA"):
            return refusal
        self.mail.append(mail)
        return "250 OK"
