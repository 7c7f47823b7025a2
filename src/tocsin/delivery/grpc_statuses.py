"""What the status of a failed gRPC call says about the attempts that it carried.

gRPC gives the same codes to an executor's answer, a proxy's error page, a broken connection and a
call that never left. Only its words tell them apart, so tests/delivery provokes each for real.
"""

import asyncio
import re
from collections.abc import Coroutine
from typing import Any

import grpc
from msgspec import Struct

from tocsin.delivery import proxies
from tocsin.domain.outcome import Failed

_Code = grpc.StatusCode

# These match from the start. A call that was taken, and then broke on a connection that had been
# told to go away, quotes the GOAWAY further in.
_CONNECTION_WAS_CLOSING = re.compile(r"(Stream removed \()?(GOAWAY received|Transport closed)")
_EXECUTOR_IS_FULL = re.compile(
    r"Stream removed \(RST_STREAM \(Received RST_STREAM with error code 7\)"
    r"|.*subchannel at max number of connections, but no quota to send RPC"
    r"|Concurrent RPC limit exceeded|Too many pending requests for this server"
)
_NO_CONNECTION = "failed to connect to all addresses"
_BROKEN = re.compile(
    r"Stream removed|Socket closed|RST_STREAM|GOAWAY|Internal error from Core|CLIENT: "
    r"|Cancelling all calls|max connection age|ping timeout|keepalive|too.many.pings",
    re.IGNORECASE,
)
_CANCELLED_BY_GRPC = {"", "cancelled", "call cancelled", "context canceled"}
_FAILED_WRITE = "Internal error from Core"
_LATE_STATUS_SECONDS = 1
_ERROR_PAGE = re.compile(r"Received http2 header with status: (\d+)")


class Refusal(Struct, frozen=True):
    """The call never reached the executor's code, so it may be sent again."""

    cause: str
    full: bool = False
    """The executor has as many calls open as it allows."""


def meaning_of(error: grpc.aio.AioRpcError, seconds: float, *, connected: bool) -> Failed | Refusal:
    """Of a status that came this many seconds after the call was sent."""
    code, details = error.code(), error.details() or ""
    if _EXECUTOR_IS_FULL.match(details):
        return Refusal("its executor takes no more calls at once", full=True)
    if _CONNECTION_WAS_CLOSING.match(details):
        return Refusal("its executor was closing the connection")
    # An executor may pass on these words from a call of its own.
    if details.startswith(_NO_CONNECTION) and not connected:
        return Refusal("the connection to its executor was lost before it was sent")
    if page := _ERROR_PAGE.match(details):
        unknown = seconds > proxies.PROMPT_SECONDS or proxies.hides_the_outcome(int(page[1]), "", 0)
        return Failed(f"HTTP {page[1]} from a proxy in front of the executor", unknown=unknown)
    status = f"{code.name}: {details or 'no reason was given'}"
    if _BROKEN.search(details) or (
        code is _Code.CANCELLED and details.lower() in _CANCELLED_BY_GRPC
    ):
        return Failed(f"the call broke off before an answer ({status})", unknown=True)
    unknown = code is _Code.DEADLINE_EXCEEDED or proxies.hides_the_outcome(None, details, seconds)
    return Failed(status, unknown=unknown)


def is_error_page(error: grpc.aio.AioRpcError) -> bool:
    return bool(_ERROR_PAGE.match(error.details() or ""))


def lost_to_a_page(error: grpc.aio.AioRpcError) -> bool:
    """An error page came while a stream was being opened, and gRPC did not keep its status."""
    return (error.details() or "").startswith("Stream removed (Data frame with END_STREAM")


class StreamStatus:
    """When a write fails, grpc.aio puts a status of its own before or after the one that came."""

    def __init__(self, stream: Any) -> None:
        self._real: asyncio.Future[tuple[grpc.StatusCode, str]] = asyncio.Future()
        stream.add_done_callback(self._note)

    async def as_it_came(self, error: grpc.aio.AioRpcError) -> grpc.aio.AioRpcError:
        if error.details() == _FAILED_WRITE:
            await asyncio.wait([self._real], timeout=_LATE_STATUS_SECONDS)
            if self._real.done():
                code, details = self._real.result()
                return grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata(), details)
        return error

    def _note(self, stream: Any) -> None:
        details = _at_once(stream.details())
        if details != _FAILED_WRITE and not self._real.done():
            self._real.set_result((_at_once(stream.code()), details))


def _at_once(ready: Coroutine[Any, Any, Any]) -> Any:
    """The result of a coroutine that has nothing to wait for. A task would read it too late."""
    try:
        ready.send(None)
    except StopIteration as end:
        return end.value
    raise RuntimeError("the stream has no status yet")
