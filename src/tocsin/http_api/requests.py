"""What an HTTP request shows of who sent it, and its body within the limits."""

import asyncio
import json
import re
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from tocsin import local_accounts
from tocsin.api.authentication import Credentials, bearer_token
from tocsin.api.gateway import Gateway
from tocsin.domain import limits
from tocsin.domain.errors import Denied, ErrorReason, Invalid, Overloaded, TimedOut
from tocsin.sharing import Account, working_for

_BODY_SECONDS = 60
_MOST_JSON_VALUES = 1_000_000
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def credentials_of(gateway: Gateway, request: web.Request) -> Credentials:
    """All but the dashboard's cookie, which only the dashboard's pages may honour."""
    header = request.headers.get("Authorization", "").encode(errors="surrogateescape")
    token = bearer_token(header.decode(errors="replace"))
    connection = request.get_extra_info("socket")
    by_account = connection is not None and not gateway.authenticates
    user_id = local_accounts.user_of_socket(connection) if by_account else None
    return Credentials(token, user_id=user_id, address=request.remote or "")


@web.middleware
async def charge_to_address(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Work outside the gateway, such as writing JSON, must not queue among the replica's own."""
    with working_for(Account(f"address {request.remote}")):
        return await handler(request)


def is_from_our_page(request: web.Request) -> bool:
    """Judged by headers that no page can set. Another port is another origin."""
    # Browsers send Sec-Fetch-Site only over TLS and to loopback. Every POST of theirs has Origin.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return request.headers.get("Origin") in (f"http://{request.host}", f"https://{request.host}")


def refuse_foreign_pages(request: web.Request) -> None:
    """Without an admin token, a browser's connection counts as the account that runs it."""
    site = request.headers.get("Sec-Fetch-Site", "none")  # "none" is an address that was typed.
    if (site != "none" or "Origin" in request.headers) and not is_from_our_page(request):
        raise Denied(
            "a web page of another origin may not call this API: call it from that page's server",
            reason=ErrorReason.FOREIGN_PAGE,
        )


async def read_body(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await request.clone(client_max_size=limits.REQUEST_BYTES).read()
    except TimeoutError:
        raise TimedOut(f"the body did not arrive within {_BODY_SECONDS} s") from None
    except web.HTTPRequestEntityTooLarge:
        raise _too_large(f"{limits.REQUEST_BYTES >> 20} MiB") from None
    except web.RequestPayloadError:
        raise Invalid("the body is cut short, or is not encoded as its headers say") from None


def parse_json(body: bytes) -> dict[str, Any]:
    """An empty body is an empty object."""
    # Two bytes can make a value, and each costs microseconds and tens of bytes from here on.
    if _count_values(body) > _MOST_JSON_VALUES < _count_values(_JSON_STRING.sub(b"", body)):
        raise _too_large(f"{_MOST_JSON_VALUES:,} JSON values")
    try:
        parsed = json.loads(body or b"{}", object_pairs_hook=_object, parse_constant=_no_constant)
    except RecursionError:
        raise Invalid(f"the body is nested past the limit of {limits.JSON_DEPTH} levels") from None
    except ValueError as error:
        raise Invalid(f"the body is not valid JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise Invalid("the body must be a JSON object")
    return parsed


def _count_values(text: bytes) -> int:
    return sum(map(text.count, b",[{"))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"the key {key[:80]!r} is given twice")
        entries[key] = value
    return entries


def _no_constant(name: str) -> None:
    raise ValueError(f"it has no {name}")


def _too_large(limit: str) -> Overloaded:
    return Overloaded(f"the body is past the limit of {limit}", reason=ErrorReason.TOO_LARGE)
