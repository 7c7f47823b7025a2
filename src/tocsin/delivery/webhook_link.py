"""Calls to a webhook, and the probe that says beforehand whether one would connect."""

import asyncio
import base64
import resource
import socket
import ssl
import time
from contextlib import AsyncExitStack, suppress
from types import SimpleNamespace

import aiohttp
from yarl import URL

from tocsin.delivery import vcf_tasks, webhook_formats, webhook_replies
from tocsin.delivery.call import Call
from tocsin.delivery.endpoints import refuse_link_local, request_url, tls_context
from tocsin.delivery.link import CONNECT_SECONDS, RECONNECT_SECONDS, Link, LinkContext, cause_of
from tocsin.domain.behavior import Secrets, WebhookExecutor, WebhookFormat
from tocsin.domain.gate import Obstacle
from tocsin.domain.outcome import Failure, Outcome, Unsent
from tocsin.domain.settling import timed_out

# A probe that got through vouches for a little while, and for less once calls have gone out on it.
_UNUSED_PROBE_SECONDS = 1
_USED_PROBE_SECONDS = 0.2
# An executor that is down is probed for this long after a run last asked about it.
_INTEREST_SECONDS = 5
_SEND_CONNECT_SECONDS = 10


class _TooLate(Exception):
    """The call failed its last check, and has ended."""


class Sockets:
    """The calls to all webhooks, which must leave files for the database and for clients."""

    def __init__(self) -> None:
        self.room = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2


class WebhookLink(Link):
    """Serves every webhook of one origin. It names only that, since a path is often a secret."""

    def __init__(
        self,
        executor: WebhookExecutor,
        secrets: Secrets,
        context: LinkContext,
        sockets: Sockets,
    ) -> None:
        url = self._origin = URL(executor.url).origin()
        super().__init__(str(url), context)
        self._sockets = sockets
        # The system's resolver blocks a shared thread, so one dead name would hold up all others.
        self._resolver = aiohttp.AsyncResolver()
        self._tls = tls_context(executor.tls, secrets) if url.scheme == "https" else None
        self._server_name = (executor.tls and executor.tls.server_name) or None
        hooks = aiohttp.TraceConfig()
        hooks.on_request_headers_sent.append(self._check_before_sending)
        self._session = aiohttp.ClientSession(
            # A kept connection could be found closed only after the attempt had been sent on it.
            connector=aiohttp.TCPConnector(
                ssl=self._tls or True,
                limit=0,
                force_close=True,
                resolver=self._resolver,
                use_dns_cache=False,
                socket_factory=_open_socket,
            ),
            headers={"content-type": "application/json", "user-agent": "Tocsin"},
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=["accept-encoding"],
            auto_decompress=False,
            trace_configs=[hooks],
        )
        self._wanted = asyncio.Event()
        self._asked_at = self._good_until = self._next_probe = 0.0

    @property
    def room(self) -> int:
        return min(super().room, self._sockets.room)

    def count(self, calls: int) -> None:
        super().count(calls)
        self._sockets.room -= calls

    async def run(self) -> None:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._resolver.close)
            await stack.enter_async_context(self._session)
            while True:
                await self._wanted.wait()
                await asyncio.sleep(self._next_probe - time.monotonic())
                problem = await self._probe()
                self._good_until = 0 if problem else time.monotonic() + _UNUSED_PROBE_SECONDS
                self._found(problem)
                if problem and time.monotonic() < self._asked_at + _INTEREST_SECONDS:
                    await asyncio.sleep(RECONNECT_SECONDS)
                else:
                    self._wanted.clear()

    def obstacle(self) -> Obstacle | None:
        now = self._asked_at = time.monotonic()
        if now < self._good_until:
            return None
        if not self._wanted.is_set():
            self._wanted.set()
            self.tried.clear()
        return self.down if self.down and self.tried.is_set() else self._connecting

    def send(self, calls: list[Call]) -> None:
        self._good_until = min(self._good_until, time.monotonic() + _USED_PROBE_SECONDS)
        self._send_each(calls, self._post)

    async def _probe(self) -> str | None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                host = self._origin.raw_host or ""
                found = await self._resolver.resolve(host, family=socket.AF_UNSPEC)
                *earlier, last = [each["host"] for each in found]
                for address in earlier:
                    with suppress(OSError):
                        async with asyncio.timeout(CONNECT_SECONDS / len(found)):
                            await self._connect(address)
                            return None
                await self._connect(last)
                return None
        except (OSError, UnicodeError) as error:
            return cause_of(error)

    async def _connect(self, address: str) -> None:
        refuse_link_local(address)
        name = self._tls and (self._server_name or self._origin.raw_host)
        _, writer = await asyncio.open_connection(
            address, self._origin.port, ssl=self._tls, server_hostname=name
        )
        writer.close()

    async def _post(self, call: Call) -> Outcome | None:
        executor, timeout = call.target.behavior.executor, call.target.behavior.timeout
        assert isinstance(executor, WebhookExecutor)
        now, url = self._context.now(), request_url(executor, call.target.secrets)
        if executor.format is WebhookFormat.VCF:
            body, headers = webhook_formats.vcf_request(call, url, now)
        else:
            body, headers = webhook_formats.standard_request(call, now)
        if call.traceparent:
            headers["traceparent"] = call.traceparent
        # aiohttp would encode them as Latin-1, and fail on any other character.
        login = f"{URL(executor.url).user or ''}:{call.target.secrets.url_password}"
        if credentials := base64.b64encode(login.encode()) if login != ":" else b"":
            headers["authorization"] = f"Basic {credentials.decode()}"
        request = SimpleNamespace(call=call, sent_at=0)
        try:
            async with self._session.post(
                url,
                data=body,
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
                if executor.format is WebhookFormat.VCF and vcf_tasks.is_task_reply(response):
                    return await vcf_tasks.outcome_of(response, credentials)
                seconds, now = time.monotonic() - request.sent_at, self._context.now()
                return await webhook_replies.outcome_of(response, credentials, seconds, now)
        except _TooLate:
            return None
        except (aiohttp.ClientError, TimeoutError) as error:
            # Or retries that follow at once would all be spent on a receiver that has just gone.
            self._good_until = 0
            if not call.left:
                # Without this pause, a receiver that let only probes in would be called in a loop.
                self._next_probe = time.monotonic() + RECONNECT_SECONDS
                cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
                return Unsent(f"could not connect to {self._place}: {cause_of(cause)}")
            if isinstance(error, TimeoutError):
                return timed_out(timeout)
            message = f"the request to {self._place} failed: {_breach_of(error)}"
            return Failure(message, unknown=True)

    async def _check_before_sending(
        self, session: object, context: SimpleNamespace, parameters: object
    ) -> None:
        """Connecting takes time. aiohttp calls this once it is done, before it writes a byte."""
        request = context.trace_request_ctx
        request.sent_at = time.monotonic()
        if not request.call.leave(self._context.now()):
            raise _TooLate


def _open_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    """Sees every address that is about to be used, whether it was resolved or written out."""
    family, kind, protocol, _, address = address_info
    refuse_link_local(str(address[0]))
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
