"""One request to the dashboard: who asks, and the ways to answer."""

import hmac
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from aiohttp import web
from google.protobuf.message import Message
from google.rpc.code_pb2 import Code

from tocsin.api.authentication import Credentials
from tocsin.api.gateway import Gateway
from tocsin.api.status import code_of
from tocsin.domain import errors
from tocsin.domain.zones import load_zone
from tocsin.engine.operations.sessions import Session
from tocsin.http_api.errors import http_status
from tocsin.http_api.requests import credentials_of
from tocsin.v1.cluster_pb2 import GetStatusRequest, GetStatusResponse
from tocsin.web.clock import ViewerClock
from tocsin.web.session import SessionCookie
from tocsin.web.templating import link, render

Reply = TypeVar("Reply", bound=Message)

SMALL_FORM = 64 * 2**10
# Arguments at their limit, once indented and percent-encoded.
_LARGEST_FORM = 16 * 2**20


def redirect(path: str, **query: str) -> web.Response:
    return web.Response(status=303, headers={"Location": link(path, **query)})


class RequestContext:
    def __init__(self, gateway: Gateway, request: web.Request) -> None:
        self.gateway = gateway
        self.request = request
        self.credentials = credentials_of(gateway, request)
        self.cookie = SessionCookie(gateway, request)
        self.session: Session | None = None
        self._form: Mapping[str, str] | None = None
        self._status: GetStatusResponse | None = None

    async def open_session(self) -> None:
        if self.gateway.authenticates and self.cookie.key and not self.credentials.token:
            self.session = await self.gateway.sessions.open(self.cookie.key)
        if self.session:
            self.credentials = Credentials(self.session.token, session_id=self.session.session_id)

    @cached_property
    def zone(self) -> ZoneInfo:
        """The viewer's, which the page's script leaves in a cookie."""
        try:
            return load_zone(unquote(self.request.cookies.get("tocsin-zone", "UTC")))
        except errors.Invalid:
            return load_zone("UTC")

    def query(self, name: str) -> str:
        return self.request.query.get(name, "").strip()

    async def unproved_form(self) -> Mapping[str, str]:
        if self._form is None:
            request = self.request
            if (request.content_length or 0) > SMALL_FORM:
                # Only a caller with a token may have the server hold that much.
                await self.gateway.call(GetStatusRequest(), GetStatusResponse, self.credentials)
                request = request.clone(client_max_size=_LARGEST_FORM)
            fields = await request.post()
            # A browser sends every line break as CR LF.
            self._form = {
                name: text.replace("\r\n", "\n")
                for name, text in fields.items()
                if isinstance(text, str)
            }
        return self._form

    async def form(self) -> Mapping[str, str]:
        form = await self.unproved_form()
        # An empty proof is one that anybody who has seen the cookie could give.
        if self.session and not self.session.proof:
            raise errors.Invalid("a change needs JavaScript: turn it on, then sign in anew")
        proof = form.get("proof", "").encode()
        if self.session and not hmac.compare_digest(self.session.proof.encode(), proof):
            raise errors.Unauthenticated("this browser did not sign in at this address")
        return form

    async def field(self, name: str) -> str:
        return (await self.form()).get(name, "")

    async def call(self, request: Message, reply: type[Reply]) -> Reply:
        if self.request.method == "POST":
            await self.form()
        return await self.gateway.call(request, reply, self.credentials)

    async def status(self) -> GetStatusResponse:
        if self._status is None:
            self._status = await self.call(GetStatusRequest(), GetStatusResponse)
        return self._status

    async def page(self, template: str, code: int = 200, **values: Any) -> web.Response:
        await self.status()
        return self.html(template, code, **values)

    def html(self, template: str, code: int = 200, **values: Any) -> web.Response:
        """Like `page`, but needs neither the database nor a signed-in viewer."""
        text = self.render(template, **values)
        return web.Response(status=code, text=text, content_type="text/html")

    def render(self, template: str, **values: Any) -> str:
        now = self._status.time.ToDatetime(UTC) if self._status else datetime.now(UTC)
        return render(
            template, context=self, status=self._status, clock=ViewerClock(now, self.zone), **values
        )

    def refusal(self, error: errors.TocsinError) -> web.Response:
        kind = Code.Name(code_of(error))
        return self.html("refusal.html", http_status(error), error=error, kind=kind)
