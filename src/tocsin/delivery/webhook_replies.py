"""What a webhook's reply means."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import aiohttp
import msgspec

from tocsin.delivery import payloads
from tocsin.domain import limits
from tocsin.domain.behavior import HIDDEN
from tocsin.domain.outcome import Failure, Outcome, Success
from tocsin.offloading import aside_if_large

_BODY_SECONDS = 10


async def outcome_of(
    response: aiohttp.ClientResponse, credentials: bytes, now: datetime
) -> Outcome:
    """The status alone decides. The body only adds a result or a cause."""
    # An error is cut only after secrets are hidden in it, or half of one could be left.
    body = await _read(response, limits.JSON_BYTES)
    too_large = body is not None and len(body) > limits.JSON_BYTES
    if body and credentials:
        body = body.replace(credentials, HIDDEN.encode())
    if response.status // 100 != 2:
        text = "redirects are not followed" if response.status // 100 == 3 else ""
        text = text or (body or b"").decode(errors="replace").strip()
        wait = _retry_after(response.headers.get("retry-after", ""), now)
        return Failure(f"HTTP {response.status}: {text}".removesuffix(": "), retry_after=wait)
    if body is None or too_large:
        return payloads.dropped_result("the reply was too large, too slow or broken off")
    try:
        result = msgspec.json.decode(body, type=dict[str, Any])
    except (ValueError, RecursionError):
        return Success()
    return await aside_if_large(len(body), partial(payloads.success_with, result))


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytes | None:
    """At most one byte more than the limit, or None if the reply stalls or breaks off."""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await response.content.readexactly(limit + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    except (aiohttp.ClientError, TimeoutError):
        return None


def _retry_after(header: str, now: datetime) -> timedelta | None:
    if header.isascii() and header.isdigit():
        return payloads.bounded_wait(float(header))
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return payloads.bounded_wait(
        (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    )
