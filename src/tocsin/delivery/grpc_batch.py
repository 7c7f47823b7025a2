"""Calls through `ExecuteBatch`: one stream for many attempts, each with its own outcome."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

import grpc

from tocsin.delivery import payloads
from tocsin.delivery.call import Call, Target
from tocsin.delivery.grpc_link import SERVICE, GrpcLink, failure_of, metadata_of
from tocsin.delivery.link import LinkContext, unexpected
from tocsin.domain.outcome import Failure
from tocsin.domain.settling import timed_out
from tocsin.offloading import SMALL_BYTES, aside
from tocsin.v1.executor_pb2 import ExecuteBatchRequest, ExecuteRequest

_MOST_ATTEMPTS = 1000
_MOST_BYTES = 2 * 1024 * 1024
# How long an executor has to take in the last cancellations and end the call.
_CLOSING_SECONDS = 5
_NO_BATCHES = "does not serve ExecuteBatch: unset grpc.batch"


class GrpcBatchLink(GrpcLink):
    most_calls = 20_000

    def send(self, calls: list[Call]) -> None:
        for batch in _split(calls):
            self._context.tasks.create_task(self._send_batch(batch))

    async def _send_batch(self, calls: list[Call]) -> None:
        requests = []
        for call in calls:
            try:
                requests.append((call, await payloads.request_of(call)))
            except ValueError as error:
                call.end(unexpected(error))
        method = self._channel.stream_stream(
            f"{SERVICE}/ExecuteBatch",
            ExecuteBatchRequest.SerializeToString,
            payloads.LazyBatchResponse.FromString,
        )
        await self._when_a_stream_is_free(
            lambda: _Stream(calls[0].target, requests, self._context).run(method)
        )


def _split(calls: list[Call]) -> Iterator[list[Call]]:
    batch: list[Call] = []
    size = 0
    for call in calls:
        call_size = payloads.size_of(call)
        if batch and (size + call_size > _MOST_BYTES or len(batch) == _MOST_ATTEMPTS):
            yield batch
            batch, size = [], 0
        batch.append(call)
        size += call_size
    yield batch


class _Stream:
    def __init__(
        self, target: Target, unsent: list[tuple[Call, ExecuteRequest]], context: LinkContext
    ) -> None:
        self._target = target
        self._unsent = unsent
        self._now = context.now
        self._tasks = context.tasks
        self._pending = {call.token: call for call, _ in self._unsent}
        self._cancelled: list[str] = []
        self._news = asyncio.Event()
        self._closing = asyncio.timeout(None)

    async def run(self, method: Any) -> None:
        """If it raises `NoStream`, nothing was sent, and the calls are still open."""
        now = self._now()
        if not [call for call in self._pending.values() if call.may_send(now)]:
            return
        timeout = self._target.behavior.timeout.total_seconds()
        timer = asyncio.get_running_loop().call_later(timeout, self._time_out)
        requests, metadata = self._requests(), metadata_of(self._target)
        stream = method(requests, timeout=timeout + _CLOSING_SECONDS, metadata=metadata)
        failure = Failure("the executor ended the batch without answering this attempt")
        try:
            async with self._closing:
                async for reply in stream:
                    self._take(reply)
        except grpc.aio.AioRpcError as error:
            failure = _failure_of(error)
        except TimeoutError:
            pass
        except Exception as error:
            failure = unexpected(error)
        finally:
            timer.cancel()
            stream.cancel()
            # gRPC goes on waiting for the requests of a broken stream, so they must end here.
            unanswered, self._pending = self._pending.values(), {}
            self._news.set()
            for call in unanswered:
                call.abort = None
        for call in unanswered:
            call.end(failure)

    async def _requests(self) -> AsyncIterator[ExecuteBatchRequest]:
        if first := self._first_request():
            yield first
            del first
        while self._pending or self._cancelled:
            if self._cancelled:
                tokens, self._cancelled = self._cancelled, []
                yield ExecuteBatchRequest(cancelled_attempt_tokens=tokens)
            else:
                self._news.clear()
                await self._news.wait()

    def _first_request(self) -> ExecuteBatchRequest | None:
        now, cancel, attempts = self._now(), self._cancel, []
        for call, request in self._unsent:
            if call.may_send(now):
                call.abort = cancel
                attempts.append(request)
            else:
                self._forget(call.token)
        self._unsent = []
        return ExecuteBatchRequest(attempts=attempts) if attempts else None

    def _take(self, reply: Any) -> None:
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
        if call and not self._pending:
            self._news.set()
            self._closing.reschedule(asyncio.get_running_loop().time() + _CLOSING_SECONDS)
        return call


async def _end_aside(call: Call, response: Any) -> None:
    call.end(await aside(partial(payloads.outcome_of, response)))


def _failure_of(error: grpc.aio.AioRpcError) -> Failure:
    if error.code() is grpc.StatusCode.UNIMPLEMENTED:
        return Failure(f"the executor {_NO_BATCHES}")
    # This is what grpc.aio puts in place of a status that arrives during a write.
    if error.details() == "Internal error from Core":
        return Failure(f"the executor broke off the batch. It refused the secret, or {_NO_BATCHES}")
    return failure_of(error)
