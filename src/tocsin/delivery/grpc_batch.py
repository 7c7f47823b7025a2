"""Calls through `ExecuteBatch`: one stream for many attempts, each with its own outcome."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import grpc
from msgspec.structs import replace

from tocsin.delivery import payloads, proxies
from tocsin.delivery.call import Call, Target
from tocsin.delivery.grpc_link import SERVICE, GrpcLink, metadata_of
from tocsin.delivery.grpc_peer import Peer
from tocsin.delivery.grpc_statuses import (
    Refusal,
    StreamStatus,
    is_error_page,
    lost_to_a_page,
    meaning_of,
)
from tocsin.delivery.link import LinkContext, unexpected
from tocsin.domain.outcome import Failed
from tocsin.domain.settling import timed_out
from tocsin.offloading import SMALL_BYTES, aside
from tocsin.v1.executor_pb2 import ExecuteBatchRequest

_METHOD = f"{SERVICE}/ExecuteBatch"
_MOST_ATTEMPTS = 1000
_MOST_BYTES = 2 * 1024 * 1024
# A proxy gives a whole stream to one server, and does not say how many servers it has.
_STREAMS_TO_SPREAD_OVER = 8
_RECENT_SECONDS = 1
# Work that one server does within this is not worth sharing out.
_BRIEF_SECONDS = 0.05
_MIXED_HEADER = "tocsin-mixed-batches"
_ASKING_SECONDS = 0.25
# How long an executor has to take in the last cancellations and end the call.
_CLOSING_SECONDS = 5
# Any other status may be about one attempt, and come while the others run.
_ABOUT_A_WHOLE_BATCH = {
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.UNAVAILABLE,
}


class GrpcBatchLink(GrpcLink):
    most_calls = 20_000
    attempts_per_call = _MOST_ATTEMPTS

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._lately = (0.0, 0)
        """Until when streams count as recent, and how many there have been."""
        self._gathered: list[list[Call]] = []
        self._seconds_each: dict[str, float] = {}
        """By behavior, how long its last stream took for each attempt."""

    async def encode(self, calls: list[Call]) -> None:
        for call in calls:
            # One that cannot be encoded is ended once it is committed.
            with suppress(ValueError):
                call.encoded = call.encoded or await _encoded(call)

    def send(self, calls: list[Call]) -> None:
        if not self._gathered:
            self._context.tasks.create_task(self._send_gathered())
        self._gathered.append(calls)

    async def _send_gathered(self) -> None:
        groups, self._gathered = self._gathered, []
        many = len(set(map(_behavior_of, groups))) > _STREAMS_TO_SPREAD_OVER
        mixed = many and await self._takes_mixed(groups[0][0].target)
        alike: dict[object, list[Call]] = defaultdict(list)
        for calls in groups:
            behavior, secret = calls[0].target.behavior, calls[0].target.secrets.secret
            alike[None if mixed else behavior.behavior_id, secret, behavior.timeout] += calls
        for calls in alike.values():
            for batch in self._spread(calls):
                self._context.tasks.create_task(self._send_batch(batch))
                # The executor can begin on this one while the next is put together.
                await asyncio.sleep(0)

    async def _takes_mixed(self, target: Target) -> bool:
        """Whether each server answers an empty batch with the header that allows mixed ones."""

        async def ask(peer: Peer) -> bool:
            method = peer.channel.stream_stream(_METHOD)
            stream = method(iter([b""]), timeout=_ASKING_SECONDS, metadata=metadata_of(target))
            try:
                return any(name == _MIXED_HEADER for name, _ in await stream.initial_metadata())
            finally:
                stream.cancel()

        peers = [peer for peer in self._queue.peers if peer.connected]
        answers = await asyncio.gather(*map(ask, peers), return_exceptions=True)
        return set(answers) == {True}

    def _spread(self, calls: list[Call]) -> Iterator[list[Call]]:
        # Streams cost time, and in a steady flow those that follow each other spread well enough.
        now, (until, recent) = time.monotonic(), self._lately
        until, recent = (until, recent) if now < until else (now + _RECENT_SECONDS, 0)
        work = len(calls) * self._seconds_each.get(_behavior_of(calls), _BRIEF_SECONDS)
        worthwhile = min(math.ceil(work / _BRIEF_SECONDS), _STREAMS_TO_SPREAD_OVER)
        wanted = max(worthwhile, len(self._queue.peers)) - recent
        streams = max(1, min(wanted, self._queue.room, len(calls)))
        self._lately = until, recent + streams
        return _split(calls, min(_MOST_ATTEMPTS, math.ceil(len(calls) / streams)))

    async def _send_batch(self, calls: list[Call]) -> None:
        began = time.monotonic()
        if unsent := await self._deliver(partial(self._send_stream, calls)):
            for call in calls:
                call.end(unsent)
        self._seconds_each[_behavior_of(calls)] = (time.monotonic() - began) / len(calls)

    async def _send_stream(self, calls: list[Call], peer: Peer) -> Refusal | None:
        for call in calls:
            try:
                call.encoded = call.encoded or await _encoded(call)
            except ValueError as error:
                call.end(unexpected(error, left=False))
        now = self._context.now()
        unsent = [call for call in calls if call.may_send(now)]
        return await _Stream(peer, unsent, self._context).run() if unsent else None


def _behavior_of(calls: list[Call]) -> str:
    return calls[0].target.behavior.behavior_id


async def _encoded(call: Call) -> bytes:
    """As a batch of one, since protobuf reads messages that are joined as their sum."""
    return ExecuteBatchRequest(attempts=[await payloads.request_of(call)]).SerializeToString()


def _split(calls: list[Call], most_attempts: int) -> Iterator[list[Call]]:
    batch: list[Call] = []
    size = 0
    for call in calls:
        call_size = len(call.encoded) or payloads.size_of(call)
        if batch and (size + call_size > _MOST_BYTES or len(batch) == most_attempts):
            yield batch
            batch, size = [], 0
        batch.append(call)
        size += call_size
    yield batch


class _Stream:
    def __init__(self, peer: Peer, unsent: list[Call], context: LinkContext) -> None:
        self._peer = peer
        self._target = unsent[0].target
        self._unsent = unsent
        self._attempts = len(unsent)
        self._now = context.now
        self._tasks = context.tasks
        self._pending = {call.token: call for call in unsent}
        self._cancelled: list[str] = []
        self._replied = self._over = False
        self._news = asyncio.Event()
        self._closing = asyncio.timeout(None)

    async def run(self) -> Refusal | None:
        """After a refusal the calls are still open. Otherwise they have all ended."""
        loop, timeout = asyncio.get_running_loop(), self._target.behavior.timeout.total_seconds()
        timer, sent_at = loop.call_later(timeout, self._time_out), loop.time()
        method = self._peer.channel.stream_stream(
            _METHOD, response_deserializer=payloads.LazyBatchResponse.FromString
        )
        requests, metadata = self._requests(), metadata_of(self._target)
        stream = method(requests, timeout=timeout + _CLOSING_SECONDS, metadata=metadata)
        status = StreamStatus(stream)
        end: Failed | Refusal = Failed(
            "the executor ended the batch without answering this attempt", unknown=True
        )
        try:
            async with self._closing:
                async for reply in stream:
                    self._take(reply)
        except grpc.aio.AioRpcError as error:
            self._over, seconds = True, loop.time() - sent_at
            end = await self._meaning_of(await status.as_it_came(error), seconds)
        except TimeoutError:
            pass
        except Exception as error:
            end = unexpected(error, left=True)
        finally:
            timer.cancel()
            stream.cancel()
            # gRPC goes on waiting for the requests of a broken stream, so they must end here.
            unanswered, self._pending, self._unsent = self._pending.values(), {}, []
            self._news.set()
            for call in unanswered:
                call.abort = None
        for call in unanswered:
            if isinstance(end, Refusal):
                call.left = False
            else:
                call.end(end)
        return end if isinstance(end, Refusal) else None

    async def _meaning_of(self, error: grpc.aio.AioRpcError, seconds: float) -> Failed | Refusal:
        if lost_to_a_page(error) and not self._replied and seconds <= proxies.PROMPT_SECONDS:
            return await self._ask_again() or Failed("an HTTP error page came from a proxy")
        meaning = self._read(error, seconds)
        if isinstance(meaning, Refusal):
            return Failed(meaning.cause, unknown=True) if self._replied else meaning
        about_all = error.code() in _ABOUT_A_WHOLE_BATCH or _lacks_batches(error)
        speaks_for_each = self._attempts == 1 or (about_all and not self._replied)
        return meaning if speaks_for_each else replace(meaning, unknown=True)

    async def _ask_again(self) -> Failed | None:
        """What turned this batch away does the same to an empty one, whose status is never lost."""
        empty_batch = self._peer.channel.unary_unary(_METHOD)
        try:
            await empty_batch(b"", timeout=_CLOSING_SECONDS, metadata=metadata_of(self._target))
        except grpc.aio.AioRpcError as error:
            meaning = self._read(error, 0)
            return meaning if isinstance(meaning, Failed) and not meaning.unknown else None
        return None

    def _read(self, error: grpc.aio.AioRpcError, seconds: float) -> Failed | Refusal:
        if _lacks_batches(error):
            return Failed("the executor does not serve ExecuteBatch: unset grpc.batch")
        return meaning_of(error, seconds, connected=self._peer.connected)

    async def _requests(self) -> AsyncIterator[bytes]:
        if first := self._first_request():
            yield first
            del first
        while self._pending or self._cancelled:
            if self._cancelled:
                tokens, self._cancelled = self._cancelled, []
                yield ExecuteBatchRequest(cancelled_attempt_tokens=tokens).SerializeToString()
            else:
                self._news.clear()
                await self._news.wait()

    def _first_request(self) -> bytes:
        now, cancel, attempts = self._now(), self._cancel, []
        for call in self._unsent:
            if call.leave(now):
                call.abort = cancel
                attempts.append(call.encoded)
                call.encoded = b""
            else:
                self._forget(call.token)
        self._unsent = []
        return b"".join(attempts)

    def _take(self, reply: Any) -> None:
        self._replied = True
        for answer in reply.outcomes:
            if (call := self._forget(answer.attempt_token)) is None:
                continue
            response = answer.response
            if len(response.result) > SMALL_BYTES:
                call.abort = None
                self._tasks.create_task(_end_aside(call, response))
            else:
                call.end(payloads.outcome_of(response))

    def _cancel(self, call: Call) -> None:
        self._forget(call.token)
        self._cancelled.append(call.token)
        self._news.set()

    def _time_out(self) -> None:
        for call in list(self._pending.values()):
            call.stop(timed_out(self._target.behavior.timeout))

    def _forget(self, token: str) -> Call | None:
        call = self._pending.pop(token, None)
        if call and not self._pending and not self._over:
            self._news.set()
            self._closing.reschedule(asyncio.get_running_loop().time() + _CLOSING_SECONDS)
        return call


async def _end_aside(call: Call, response: Any) -> None:
    call.end(await aside(partial(payloads.outcome_of, response)))


def _lacks_batches(error: grpc.aio.AioRpcError) -> bool:
    return error.code() is grpc.StatusCode.UNIMPLEMENTED and not is_error_page(error)
