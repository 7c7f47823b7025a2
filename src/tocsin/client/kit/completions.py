"""Hands in the outcomes of detached attempts, many to a call, through any outage."""

import asyncio
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, pauses
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.run import Run
from tocsin.v1.execution_pb2 import (
    CompleteAttemptsRequest,
    CompleteAttemptsResponse,
    CompleteExecutionRequest,
)
from tocsin.v1.executor_pb2 import ExecuteResponse

_MOST_OUTCOMES = 1000
_MOST_BYTES = 512 * 1024  # By default, nginx refuses a call of over 1 MiB.
_CALL_SECONDS = 5
_LOG_SECONDS = 1
_POSTPONED_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class _Ended:
    request: CompleteExecutionRequest
    time: float
    run: Run | None

    def release(self) -> None:
        if self.run and self.run.external:
            self.run.external.on_reported()


class Completions:
    def __init__(self, connection: Connection) -> None:
        self._executions = connection.executions
        self._ended: deque[_Ended] = deque()
        self._task: asyncio.Task[None] | None = None

    def add(self, token: str, outcome: ExecuteResponse, end: float, run: Run | None = None) -> None:
        """`end` is when the work ended, on the loop's clock."""
        fields = {field.name: value for field, value in outcome.ListFields()}
        request = CompleteExecutionRequest(attempt_token=token, **fields)
        self._ended.append(_Ended(request, end, run))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._hand_in_all())

    async def idle(self) -> None:
        while self._task and not self._task.done():
            await asyncio.wait([self._task])

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
        await self.idle()
        for run in self.unreported():
            if not run.external:
                log.error("the executor stopped before Tocsin had the outcome of %r", run)

    def unreported(self) -> list[Run]:
        return [ended.run for ended in self._ended if ended.run]

    async def _hand_in_all(self) -> None:
        backoff, failing = pauses(), False
        while self._ended:
            await self._let_logs_go_first()
            request = self._next_request()
            try:
                reply = await self._executions.CompleteAttempts(request, timeout=_CALL_SECONDS)
            except CallError as error:
                # A proxy that has no route during a deploy answers 404, which is UNIMPLEMENTED.
                if not error.transient and error.code is not StatusCode.UNIMPLEMENTED:
                    for ended in self._take_oldest(request):
                        log.error(
                            "Tocsin refused the outcome of %s: %s", ended.run or "a run", error
                        )
                        ended.release()
                    continue
                if not failing:
                    log.warning("cannot hand in outcomes yet, and will keep trying: %s", error)
                failing = True
                await asyncio.sleep(next(backoff))
            else:
                # A call that failed may have been recorded, with only its reply lost.
                self._settle(self._take_oldest(request), reply, warn=not failing)
                backoff, failing = pauses(), False
                if len(reply.postponed_attempt_tokens) == len(request.completions):
                    await asyncio.sleep(_POSTPONED_SECONDS)

    async def _let_logs_go_first(self) -> None:
        """After an outage both are waiting, and a reader of a log stops at the attempt's end."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOG_SECONDS):
                for ended in list(islice(self._ended, _MOST_OUTCOMES)):
                    if ended.run:
                        await ended.run.flush()

    def _take_oldest(self, request: CompleteAttemptsRequest) -> list[_Ended]:
        return [self._ended.popleft() for _ in request.completions]

    def _settle(self, sent: list[_Ended], reply: CompleteAttemptsResponse, *, warn: bool) -> None:
        postponed = set(reply.postponed_attempt_tokens)
        unwanted = {*reply.unrecorded_attempt_tokens, *reply.invalid_attempt_tokens}
        for ended in sent:
            token = ended.request.attempt_token
            if token in postponed:
                self._ended.append(ended)
                continue
            ended.release()
            if warn and token in unwanted and ended.run and not ended.run.cancelled:
                log.warning("Tocsin no longer awaited the outcome of %r", ended.run)

    def _next_request(self) -> CompleteAttemptsRequest:
        request, size = CompleteAttemptsRequest(), 0
        now = asyncio.get_running_loop().time()
        for ended in self._ended:
            size += ended.request.ByteSize()
            count = len(request.completions)
            if count == _MOST_OUTCOMES or (count and size > _MOST_BYTES):
                break
            ended.request.ended_ago.FromTimedelta(timedelta(seconds=now - ended.time))
            request.completions.append(ended.request)
        return request
