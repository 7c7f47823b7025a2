"""What a webhook's reply means."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import aiohttp

from tocsin.delivery import payloads, proxies
from tocsin.domain import limits
from tocsin.domain.behavior import WebhookFormat
from tocsin.domain.origins import Origin
from tocsin.domain.outcome import Failed, Outcome

_BODY_SECONDS = 10
_PASSING_CLIENT_ERRORS = (408, 429)
_PROMPT = timedelta(seconds=30)
# These do no work before they answer.
_PROMPT_FORMATS = (WebhookFormat.SLACK, WebhookFormat.PAGERDUTY)


def patience(format: WebhookFormat, timeout: timedelta, origin: Origin, attempt: int) -> timedelta:
    """How long to wait for a reply. One that is lost must not hold up an alert for an hour.

    A notification waits twice as long at each attempt, so a slow receiver still gets to finish.
    """
    if format in _PROMPT_FORMATS:
        return min(timeout, _PROMPT)
    if origin is Origin.NOTIFICATION and (factor := 1 << (attempt - 1)) < timeout / _PROMPT:
        return _PROMPT * factor
    return timeout


async def outcome_of(
    response: aiohttp.ClientResponse,
    format: WebhookFormat,
    credentials: bytes,
    seconds: float,
    now: datetime,
) -> Outcome:
    """The status, which came this many seconds after the request, decides. The body only adds."""
    body = await _read(response, limits.JSON_BYTES)
    too_large = body is not None and len(body) > limits.JSON_BYTES
    body = body and payloads.without(credentials, body)
    if response.status // 100 != 2:
        if response.status // 100 == 3:
            text = "redirects are not followed"
        elif too_large:
            # What was read may end in half of a secret, which could not be hidden.
            text = "the reply was too large to keep"
        else:
            text = (body or b"").decode(errors="replace").strip()
        refused = response.status // 100 == 4 and response.status not in _PASSING_CLIENT_ERRORS
        return Failed(
            f"HTTP {response.status}: {text}".removesuffix(": "),
            permanent=refused and not format.signed,
            retry_after=_retry_after(response.headers.get("retry-after", ""), now),
            unknown=proxies.hides_the_outcome(response.status, text, seconds),
        )
    if body is None or too_large:
        return payloads.dropped_result("the reply was too large, too slow or broken off")
    return await payloads.success_in(body)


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
