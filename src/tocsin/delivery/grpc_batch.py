"""Calls through `ExecuteBatch`: one stream for many attempts, each with its own outcome."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from datetime import datetime
from typing import Any

import grpc

from tocsin.delivery import payloads
from tocsin.delivery.call import Call
from tocsin.delivery.grpc_link import SERVICE, GrpcLink, failure_of, metadata_of
from tocsin.delivery.link import unexpected
from tocsin.domain.outcome import Failure
from tocsin.domain.settling import timed_out
from tocsin.v1.executor_pb2 import ExecuteBatchRequest, ExecuteRequest

_MOST_ATTEMPTS = 1000
_MOST_BYTES = 2 * 1024 * 1024
# How long an executor has to take in the last cancellations and end the call.
_CLOSING_SECONDS = 5


class GrpcBatchLink(GrpcLink):
    most_calls = 20_000

    def send(self, calls: list[Call]) -> None:
        method = self._channel.stream_stream(
            f"{SERVICE}/ExecuteBatch",
            ExecuteBatchRequest.SerializeToString,
            payloads.LazyBatchResponse.FromString,
        )
        for attempts in _split(calls):
            batch = _Batch(attempts, self._surroundings.now)
            self._surroundings.tasks.create_task(batch.run(method))


def _split(calls: list[Call]) -> Iterator[dict[Call, ExecuteRequest]]:
    attempts: dict[Call, ExecuteRequest] = {}
    size = 0
    for call in calls:
        try:
            request = payloads.request_of(call)
        except ValueError as error:
            call.end(unexpected(error))
            continue
        request_size = request.ByteSize()
        if attempts and (size + request_size > _MOST_BYTES or len(attempts) == _MOST_ATTEMPTS):
            yield attempts
            attempts, size = {}, 0
        attempts[call] = request
        size += request_size
    if attempts:
        yield attempts


class _Batch:
    def __init__(self, attempts: dict[Call, ExecuteRequest], now: Callable[[], datetime]) -> None:
        self._unsent = attempts
        self._now = now
        self._target = next(iter(attempts)).target
        self._pending = {call.token: call for call in attempts}
        self._cancelled: list[str] = []
        self._news = asyncio.Event()
        self._closing = asyncio.timeout(None)

    async def run(self, method: Any) -> None:
        timeout = self._target.behavior.timeout
        timer = asyncio.get_running_loop().call_later(timeout.total_seconds(), self._time_out)
        stream = method(
            self._requests(),
            timeout=timeout.total_seconds() + _CLOSING_SECONDS,
            metadata=metadata_of(self._target),
        )
        failure = Failure("the executor ended the batch without answering this attempt")
        try:
            async with self._closing:
                async for reply in stream:
                    self._take(reply)
        except grpc.aio.AioRpcError as error:
            failure = failure_of(error)
            if error.code() is grpc.StatusCode.UNIMPLEMENTED:
                failure = Failure("the executor does not serve ExecuteBatch: unset grpc.batch")
        except TimeoutError:
            pass
        except Exception as error:
            failure = unexpected(error)
        finally:
            timer.cancel()
            stream.cancel()
        for call in self._pending.values():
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
        now, requests, cancel = self._now(), [], self._cancel
        for call, request in self._unsent.items():
            if call.may_send(now):
                call.abort = cancel
                requests.append(request)
            else:
                self._forget(call.token)
        self._unsent = {}
        return ExecuteBatchRequest(attempts=requests) if requests else None

    def _take(self, reply: Any) -> None:
        for answer in reply.outcomes:
            if call := self._forget(answer.attempt_token):
                call.end(payloads.outcome_of(answer.response))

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
