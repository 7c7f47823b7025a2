"""Mail, handed to a server over SMTP with a connection for each message."""

import asyncio
import base64
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.message import EmailMessage
from ipaddress import ip_address

from aiosmtplib import SMTP, SMTPException, SMTPRecipientRefused, SMTPResponseException

from tocsin.delivery import payloads
from tocsin.delivery.call import Call, Unsendable
from tocsin.delivery.email_addresses import IMPLICIT_TLS, STARTTLS, server_of, user_of
from tocsin.delivery.email_messages import mail_of
from tocsin.delivery.endpoints import tls_context
from tocsin.delivery.link import LinkContext, cause_of
from tocsin.delivery.probing_link import ProbingLink, Sockets
from tocsin.domain.behavior import EmailExecutor, Secrets
from tocsin.domain.limits import cut_error
from tocsin.domain.outcome import Failed, Outcome, Success
from tocsin.domain.settling import timed_out
from tocsin.local_accounts import is_loopback

# Some servers pause for several seconds before they greet, to put off spammers.
_REPLY_SECONDS = 30
# RFC 5321 gives a server this long to take a message, since giving up sooner makes duplicates.
_DATA_SECONDS = 600
_QUIT_SECONDS = 1


class EmailLink(ProbingLink):
    """Serves every behavior of one mail server."""

    # Providers refuse a client that has more than a few connections.
    most_calls = 3

    def __init__(
        self, executor: EmailExecutor, secrets: Secrets, context: LinkContext, sockets: Sockets
    ) -> None:
        self._server = server_of(executor)
        super().__init__(str(self._server), context, sockets)
        self._tls = tls_context(executor.tls, secrets)
        self._has_tls_options = executor.tls is not None
        self._server_name = (executor.tls and executor.tls.server_name) or self._server.host

    async def _probe(self) -> str | None:
        try:
            async with self._session() as smtp:
                await _quit(smtp)
        except (OSError, SMTPException, ValueError) as error:
            return _cause_of(error)
        return None

    async def _deliver(self, call: Call) -> Outcome | None:
        executor, timeout = call.target.behavior.executor, call.target.behavior.timeout
        assert isinstance(executor, EmailExecutor)
        mail = mail_of(call, executor, self._context.now())
        deadline = asyncio.timeout(timeout.total_seconds())
        try:
            async with deadline, self._session() as smtp:
                outcome = await self._hand_over(smtp, call, user_of(executor), mail)
                # The outcome stands, whatever becomes of the farewell.
                call.end(outcome)
                await _quit(smtp)
                return outcome
        except (OSError, SMTPException) as error:
            self._doubt()
            if not call.left:
                return self._unsent(f"could not send to {self._place}: {_cause_of(error)}")
            if deadline.expired():
                return timed_out(timeout)
            cause = f"{self._place} was sent the mail, and did not say that it took it"
            return Failed(f"{cause}: {_cause_of(error)}", unknown=True)

    async def _hand_over(
        self, smtp: SMTP, call: Call, user: str, mail: EmailMessage
    ) -> Outcome | None:
        """Raises unless the server said whether it takes the mail."""
        password = call.target.secrets.secret
        try:
            if password:
                await _log_in(smtp, user, password)
            await smtp.mail(mail["From"].addresses[0].addr_spec)
            recipients = dict.fromkeys(address.addr_spec for address in mail["To"].addresses)
            refusals = [refusal for one in recipients if (refusal := await _refusal(smtp, one))]
            refused = "; ".join(f"{one.recipient} ({_cause_of(one)})" for one in refusals)
            if len(refusals) == len(recipients):
                permanent = all(refusal.code >= 500 for refusal in refusals)
                return Failed(f"every recipient was refused: {refused}", permanent)
            content = mail.as_bytes()
            if not call.leave(self._context.now()):
                return None
            await smtp.data(content, timeout=_DATA_SECONDS)
        except SMTPResponseException as error:
            if error.code < 400:
                raise
            cause = _cause_of(error).encode()
            for login in (f"\0{user}\0{password}", password):
                cause = payloads.without(base64.b64encode(login.encode()), cause)
            return Failed(cause.decode(), permanent=error.code >= 500)
        # A retry for these would send it to all the others again.
        return Success(note=refused and cut_error(f"it was not sent to {refused}"))

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[SMTP]:
        """One that has been greeted, and has the TLS that its URL asks for."""
        scheme, connection = self._server.scheme, await self._reach(self._server.host, self._open)
        own = connection.getsockname()[0].partition("%")[0]
        smtp = SMTP(
            sock=connection,
            hostname=self._server_name,
            # The default is a name that has to be looked up, and that many servers find wanting.
            local_hostname=f"[IPv6:{own}]" if ":" in own else f"[{own}]",
            use_tls=scheme == IMPLICIT_TLS,
            start_tls=False,
            tls_context=self._tls,
            timeout=_REPLY_SECONDS,
        )
        try:
            await smtp.connect()
            await smtp.ehlo()
            optional = _is_local(smtp) and not self._has_tls_options
            if scheme == STARTTLS and (smtp.supports_extension("starttls") or not optional):
                await smtp.starttls()
                await smtp.ehlo()
            yield smtp
        finally:
            smtp.close()

    async def _open(self, address: str) -> socket.socket:
        connection = socket.socket(
            socket.AF_INET6 if ip_address(address).version == 6 else socket.AF_INET
        )
        try:
            connection.setblocking(False)
            await asyncio.get_running_loop().sock_connect(connection, (address, self._server.port))
        except BaseException:
            connection.close()
            raise
        return connection


async def _log_in(smtp: SMTP, user: str, password: str) -> None:
    if not (smtp.get_transport_info("sslcontext") or _is_local(smtp)):
        raise Unsendable("the password would be sent in the clear beyond this machine")
    if not smtp.supported_auth_methods:
        raise Unsendable("the mail server offers no login with a password on this connection")
    await smtp.login(user, password)


async def _refusal(smtp: SMTP, recipient: str) -> SMTPRecipientRefused | None:
    try:
        await smtp.rcpt(recipient)
    except SMTPRecipientRefused as refusal:
        return refusal
    return None


async def _quit(smtp: SMTP) -> None:
    with suppress(OSError, SMTPException):
        await smtp.quit(timeout=_QUIT_SECONDS)


def _is_local(smtp: SMTP) -> bool:
    peer = smtp.get_transport_info("peername")
    return bool(peer) and is_loopback(peer[0])


def _cause_of(error: BaseException) -> str:
    if isinstance(error, SMTPResponseException):
        return f"SMTP {error.code}: {' '.join(error.message.split())}"
    # The library's own words for a failed connection name a port that was never used.
    return cause_of(error.__cause__ or error)
