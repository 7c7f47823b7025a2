"""Calls to a webhook, and the probe that says beforehand whether one would connect."""

import asyncio
import base64
import socket
import ssl
import time
from functools import partial
from types import SimpleNamespace

import aiohttp
from yarl import URL

from tocsin.delivery import vcf_tasks, webhook_formats, webhook_replies
from tocsin.delivery.call import Call
from tocsin.delivery.endpoints import refuse_link_local, request_url, tls_context
from tocsin.delivery.kept_connections import KeptConnections
from tocsin.delivery.link import LinkContext, cause_of
from tocsin.delivery.probing_link import ProbingLink, Sockets
from tocsin.domain.behavior import Secrets, WebhookExecutor, WebhookFormat
from tocsin.domain.outcome import Failed, Outcome, Success
from tocsin.domain.settling import timed_out

_SEND_CONNECT_SECONDS = 10


class _TooLate(Exception):
    """The call failed its last check, and has ended."""


class WebhookLink(ProbingLink):
    """Serves every webhook of one origin. It names only that, since a path is often a secret."""

    def __init__(
        self,
        executor: WebhookExecutor,
        secrets: Secrets,
        context: LinkContext,
        sockets: Sockets,
    ) -> None:
        url = self._origin = URL(executor.url).origin()
        super().__init__(str(url), context, sockets)
        self._tls = tls_context(executor.tls, secrets) if url.scheme == "https" else None
        self._server_name = (executor.tls and executor.tls.server_name) or None
        hooks = aiohttp.TraceConfig()
        hooks.on_request_headers_sent.append(self._check_before_sending)
        # Without TLS a new connection is cheap, and no server can be about to close it.
        connector = (
            KeptConnections if self._tls else partial(aiohttp.TCPConnector, force_close=True)
        )
        self._session = aiohttp.ClientSession(
            connector=connector(
                ssl=self._tls or True,
                limit=0,
                resolver=self._resolver,
                use_dns_cache=False,
                socket_factory=self._open_socket,
            ),
            headers={"user-agent": "Tocsin"},
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=["accept-encoding", "content-type"],
            auto_decompress=False,
            trace_configs=[hooks],
        )

    async def run(self) -> None:
        async with self._session:
            await super().run()

    async def _probe(self) -> str | None:
        try:
            await self._reach(self._origin.raw_host or "", self._connect)
        except (OSError, UnicodeError) as error:
            return cause_of(error)
        return None

    async def _connect(self, address: str) -> None:
        name = self._tls and (self._server_name or self._origin.raw_host)
        _, writer = await asyncio.open_connection(
            address, self._origin.port, ssl=self._tls, server_hostname=name
        )
        writer.close()

    async def _deliver(self, call: Call) -> Outcome | None:
        executor = call.target.behavior.executor
        assert isinstance(executor, WebhookExecutor)
        url = request_url(executor, call.target.secrets, call.start.execution.entity_id)
        outcome: Outcome | None = Success(note="nothing was sent, since the incident stays open")
        for request in webhook_formats.requests_of(call, executor, url, self._context.now()):
            outcome = await self._exchange(call, executor, url, *request)
            if not isinstance(outcome, Success):
                break
        return outcome

    async def _exchange(
        self, call: Call, executor: WebhookExecutor, url: URL, body: bytes, headers: dict[str, str]
    ) -> Outcome | None:
        timeout = webhook_replies.patience(
            executor.format,
            call.target.behavior.timeout,
            call.start.execution.origin,
            call.attempt.number,
        )
        if body:
            headers.setdefault("content-type", "application/json")
        if executor.detach_on_202:
            headers["tocsin-attempt-token"] = call.token
            headers["tocsin-lease"] = f"{call.target.lease.total_seconds():g}"
        if call.traceparent:
            headers["traceparent"] = call.traceparent
        # aiohttp would encode them as Latin-1, and fail on any other character.
        login = f"{URL(executor.url).user or ''}:{call.target.secrets.url_password}"
        if credentials := base64.b64encode(login.encode()) if login != ":" else b"":
            headers["authorization"] = f"Basic {credentials.decode()}"
        request = SimpleNamespace(call=call, sent_at=0)
        try:
            async with self._session.request(
                executor.method.upper() or "POST",
                url,
                data=body or None,
                headers=headers,
                allow_redirects=False,
                server_hostname=self._server_name,
                trace_request_ctx=request,
                timeout=aiohttp.ClientTimeout(
                    total=timeout.total_seconds(),
                    connect=_SEND_CONNECT_SECONDS,
                    ceil_threshold=float("inf"),
                ),
            ) as response:
                if executor.detach_on_202 and response.status == 202:
                    return None
                if executor.format is WebhookFormat.VCF and vcf_tasks.is_task_reply(response):
                    return await vcf_tasks.outcome_of(response, credentials)
                seconds, now = time.monotonic() - request.sent_at, self._context.now()
                return await webhook_replies.outcome_of(
                    response, executor.format, credentials, seconds, now
                )
        except _TooLate:
            return None
        except (aiohttp.ClientError, TimeoutError) as error:
            self._doubt()
            if not call.left:
                cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
                return self._unsent(f"could not connect to {self._place}: {cause_of(cause)}")
            if isinstance(error, TimeoutError):
                return timed_out(timeout)
            if isinstance(self._session.connector, KeptConnections):
                self._session.connector.distrust()
            message = f"the request to {self._place} failed: {_breach_of(error)}"
            return Failed(message, unknown=True)

    async def _check_before_sending(
        self, session: object, context: SimpleNamespace, parameters: object
    ) -> None:
        """Connecting takes time. aiohttp calls this once it is done, before it writes a byte."""
        request = context.trace_request_ctx
        if request.sent_at:
            # aiohttp repeats a GET, PUT or DELETE whose connection broke, and has no option not to.
            raise aiohttp.ServerDisconnectedError
        request.sent_at = time.monotonic()
        if not (request.call.left or request.call.leave(self._context.now())):
            raise _TooLate

    def _open_socket(self, address_info: aiohttp.AddrInfoType) -> socket.socket:
        """Sees every address that is about to be used, whether it was resolved or written out."""
        family, kind, protocol, _, address = address_info
        refuse_link_local(str(address[0]))
        self._context.check_allowed(self._origin.raw_host or "", str(address[0]))
        return socket.socket(family, kind, protocol)


def _breach_of(error: aiohttp.ClientError) -> str:
    """In words of our own, since aiohttp's may quote the URL."""
    if isinstance(error, aiohttp.ClientResponseError):
        return "its reply is not valid HTTP"
    if isinstance(error.__cause__, ssl.SSLError):
        return f"TLS failed ({error.__cause__.reason})"
    if isinstance(error, aiohttp.ClientPayloadError):
        return "its reply broke off"
    return "the connection was closed before a reply"
