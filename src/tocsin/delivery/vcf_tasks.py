"""The replies in which a VCF webhook reports on its task: one update, or a stream of them."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from email.message import Message
from typing import Any

import aiohttp
import msgspec

from tocsin.delivery import payloads
from tocsin.domain.outcome import Failed, Outcome

_TASK = "application/vnd.vmware.vcloud.task+json"
_LARGEST_UPDATE = 1024**2
_FAILED = ("error", "aborted", "canceled")
# VMware's own example has no empty line after a part's headers, so a MIME parser would refuse it.
_HEADERS = re.compile(rb"(?:content-[\w-]+:[^\n]*(?:\n|\Z))*", re.IGNORECASE)


def is_task_reply(response: aiohttp.ClientResponse) -> bool:
    kind = response.content_type
    return response.status // 100 == 2 and (kind == _TASK or kind.startswith("multipart/"))


async def outcome_of(response: aiohttp.ClientResponse, credentials: bytes) -> Outcome:
    """Reads until an update ends the task, which may take as long as the attempt's timeout."""
    try:
        async with aclosing(_updates(response)) as updates:
            async for is_task, update in updates:
                body = payloads.without(credentials, update)
                if outcome := await (_end_of_task if is_task else payloads.success_in)(body):
                    return outcome
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        return Failed(f"its reply about the task cannot be read: {error}", unknown=True)
    return Failed("its reply ended without saying that the task had ended", unknown=True)


async def _end_of_task(body: bytes) -> Outcome | None:
    task = msgspec.json.decode(body, type=dict[str, Any])
    status = str(task.get("status")).lower()
    if status in _FAILED:
        error = task.get("error")
        message = error.get("message") if isinstance(error, dict) else error
        return Failed(str(message or task.get("details") or f"the task's status is {status}"))
    return await payloads.success_in(body) if status == "success" else None


async def _updates(response: aiohttp.ClientResponse) -> AsyncGenerator[tuple[bool, bytes]]:
    """Each body, and whether it is a task. Any other is the result of a task that succeeded."""
    if response.content_type == _TASK:
        async for body in _split(response, None):
            yield True, body
        return
    content_type = Message()
    content_type["content-type"] = response.headers["content-type"]
    if not (boundary := content_type.get_boundary()):
        raise ValueError("it is multipart, and names no boundary")
    async with aclosing(_split(response, f"\n--{boundary}".encode())) as parts:
        await anext(parts)  # Whatever comes before the first boundary is no part.
        async for raw in parts:
            if raw.startswith(b"--"):
                return
            if part := raw.strip():
                headers = _HEADERS.match(part)
                assert headers
                yield _TASK.encode() in headers[0].lower(), part[headers.end() :]


async def _split(
    response: aiohttp.ClientResponse, delimiter: bytes | None
) -> AsyncGenerator[bytes]:
    rest = b"\n"
    async for chunk in response.content.iter_any():
        rest += chunk
        *whole, rest = rest.split(delimiter) if delimiter else [rest]
        for piece in whole:
            yield piece
        if len(rest) > _LARGEST_UPDATE:
            raise ValueError(f"an update is over the limit of {_LARGEST_UPDATE // 1024**2} MiB")
    yield rest
