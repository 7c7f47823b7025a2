"""Serves the gateway by the Connect protocol: https://connectrpc.com/docs/protocol"""

import asyncio
import re
import struct
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from typing import Any

import msgspec
from aiohttp import web
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from tocsin.api.gateway import SERVICES, Gateway, Incoming
from tocsin.api.requests import parse_request
from tocsin.api.status import as_refusal
from tocsin.domain.errors import Invalid, TimedOut, TocsinError, Unsupported
from tocsin.domain.limits import suggestion
from tocsin.http_api.errors import connect_error, http_status
from tocsin.http_api.json_messages import read_json, write_json
from tocsin.http_api.requests import credentials_of, read_body, refuse_foreign_pages
from tocsin.offloading import aside_if_large
from tocsin.sharing import working_for

METHODS = {
    f"/{service.full_name}/{method.name}": method
    for service in SERVICES
    for method in service.methods
}
JSON, JSON_LINES = "application/json", "application/x-ndjson"

_UNARY_TYPES = (JSON, "application/proto")
_STREAM_TYPES = ("application/connect+json", "application/connect+proto")
_ENVELOPE = struct.Struct("!BI")
_END_OF_STREAM = 2


async def serve(gateway: Gateway, http: web.Request) -> web.StreamResponse:
    if not (method := METHODS.get(http.path)):
        advice = suggestion(http.path[:100], METHODS)
        return _refusal(Unsupported(f"there is no such RPC{advice}"), status=404)
    if http.method != "POST":
        return _refusal(Unsupported("an RPC is called with POST"), status=405, Allow="POST")
    types = _STREAM_TYPES if method.server_streaming else _UNARY_TYPES
    in_lines = http.content_type == JSON and JSON_LINES in http.headers.get("Accept", "")
    if http.content_type not in types and not in_lines:
        advice = f", or {JSON} with `Accept: {JSON_LINES}`" if method.server_streaming else ""
        error = Unsupported(f"Content-Type must be {' or '.join(types)}{advice}")
        return _refusal(error, status=415, **{"Accept-Post": ", ".join(types)})
    return await _Call(gateway, http, method).serve()


class _Call:
    def __init__(self, gateway: Gateway, http: web.Request, method: Any) -> None:
        self._gateway, self._http, self._method = gateway, http, method
        self._is_json = http.content_type.endswith("json")
        self._is_enveloped = http.content_type in _STREAM_TYPES
        kind = GetMessageClass(method.input_type)
        self._request = Incoming(kind, partial(read_body, http), self._parse)
        self._stream = web.StreamResponse(headers={"X-Accel-Buffering": "no"})
        self._stream.content_type = http.content_type if self._is_enveloped else JSON_LINES

    async def serve(self) -> web.StreamResponse:
        try:
            refuse_foreign_pages(self._http)
            _check_protocol(self._http)
            async with _deadline(self._http.headers.get("Connect-Timeout-Ms")):
                credentials = credentials_of(self._gateway, self._http)
                call = self._request, GetMessageClass(self._method.output_type), credentials
                if not self._method.server_streaming:
                    body = await self._encode(await self._gateway.call(*call))
                    return web.Response(body=body, content_type=self._http.content_type)
                async with aclosing(self._gateway.stream(*call)) as messages:
                    async for message in messages:
                        await self._send(await self._encode(message))
            end = {}
        except ConnectionResetError:
            return self._stream  # The client went away in the middle of a write.
        except Exception as caught:
            error = as_refusal(caught, self._method.name)
            if not self._is_enveloped and not self._stream.prepared:
                return _refusal(error, self._request.message)
            end = {"error": connect_error(error, self._request.message)}
        if end or self._is_enveloped:
            with suppress(ConnectionResetError):
                await self._send(msgspec.json.encode(end), _END_OF_STREAM)
        return self._stream

    async def _parse(self, body: bytes) -> Message:
        if self._is_enveloped:
            header, body = body[: _ENVELOPE.size], body[_ENVELOPE.size :]
            if header != _ENVELOPE.pack(0, len(body)):
                raise Invalid("the body must be a zero byte, a length in 4 bytes, and one message")
        if not self._is_json:
            return parse_request(self._request.kind, body)
        return await aside_if_large(len(body), partial(read_json, self._request.kind, body))

    async def _encode(self, message: Message) -> bytes:
        if not self._is_json:
            return message.SerializeToString()
        with working_for(self._request.account):
            return await aside_if_large(message.ByteSize(), partial(write_json, message))

    async def _send(self, data: bytes, flags: int = 0) -> None:
        await self._stream.prepare(self._http)
        framed = _ENVELOPE.pack(flags, len(data)) + data if self._is_enveloped else data + b"\n"
        await self._stream.write(framed)


def _check_protocol(http: web.Request) -> None:
    if http.headers.get("Connect-Protocol-Version", "1") != "1":
        raise Invalid("Connect-Protocol-Version must be 1")
    # aiohttp has undone these by the time that the body is read.
    if http.headers.get("Content-Encoding", "identity") not in ("identity", "gzip", "deflate"):
        raise Unsupported("Content-Encoding must be identity, gzip or deflate")
    if http.headers.get("Connect-Content-Encoding", "identity") != "identity":
        raise Unsupported("Connect-Content-Encoding must be identity")


@asynccontextmanager
async def _deadline(milliseconds: str | None) -> AsyncIterator[None]:
    if milliseconds is not None and not re.fullmatch("[0-9]{1,10}", milliseconds):
        raise Invalid("Connect-Timeout-Ms must be a number of up to 10 digits")
    try:
        async with asyncio.timeout(int(milliseconds) / 1000 if milliseconds else None) as timeout:
            yield
    except TimeoutError:
        if not timeout.expired():
            raise
        raise TimedOut(f"the call's timeout of {milliseconds} ms has passed") from None


def _refusal(
    error: TocsinError, request: Message | None = None, /, status: int = 0, **headers: str
) -> web.Response:
    body = msgspec.json.encode(connect_error(error, request))
    return web.Response(
        status=status or http_status(error), body=body, content_type=JSON, headers=headers
    )
