"""Sends the logs and progress of all attempts to Tocsin, many to a call, through any outage."""

import asyncio
import logging
from collections import Counter, deque
from contextlib import suppress
from contextvars import Context
from itertools import islice

from tocsin.client.connection import CallError, Connection, pauses
from tocsin.client.kit.output import Output
from tocsin.v1.execution_pb2 import HeartbeatAttemptsRequest, HeartbeatExecutionRequest

_MOST_REPORTS = 1000
_MOST_BYTES = 512 * 1024  # By default, nginx refuses a call of over 1 MiB.
_MOST_BYTES_OF_ENDED = 16 * 1024 * 1024
_BYTES_PER_OUTPUT = 2048
_SECONDS_BETWEEN_ROUNDS = 0.5
_CALL_SECONDS = 5

log = logging.getLogger("tocsin.executor")


class OutputSender:
    def __init__(self, connection: Connection) -> None:
        self.failing = False
        self._executions = connection.executions
        self._loop = asyncio.get_running_loop()
        self._changed: dict[Output, None] = {}
        self._ended: dict[Output, int] = {}
        """Those of them whose handlers have ended, oldest first, with their sizes."""
        self._ended_bytes = 0
        self._queue: deque[tuple[Output, HeartbeatExecutionRequest]] = deque()
        self._queued: Counter[Output] = Counter()
        self._next_round = 0.0
        self._wake = asyncio.Event()
        self._hurry = asyncio.Event()
        self._answered = asyncio.Event()
        self._task = asyncio.create_task(self._run(), context=Context())

    def notice(self, output: Output) -> None:
        """Says that there is more to send. Any thread may call it."""
        if output not in self._changed:
            self._changed[output] = None
            with suppress(RuntimeError):  # The handler has outlived the loop.
                self._loop.call_soon_threadsafe(self._wake.set)

    def end(self, output: Output) -> None:
        """While Tocsin is away, the output of ended attempts gathers. The oldest makes room."""
        self._ended[output] = output.size + _BYTES_PER_OUTPUT
        self._ended_bytes += self._ended[output]
        self.notice(output)
        while self.failing and self._ended_bytes > _MOST_BYTES_OF_ENDED:
            oldest = next(iter(self._ended))
            self._ended_bytes -= self._ended.pop(oldest)
            del self._changed[oldest]

    async def flush(self, output: Output) -> None:
        """Returns when Tocsin has all of the output, or a call has failed."""
        while output in self._changed or output in self._queued:
            if output in self._ended or output in self._queued:
                self._hurry.set()
            await self._answered.wait()
            if self.failing:
                return

    def close(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        backoff = pauses()
        while True:
            if not self._queue:
                await self._wake.wait()
                self._take_changes()
            self._hurry.clear()
            await self._send_queue()
            self._tell_waiters()
            if not self.failing:
                backoff = pauses()
            pause = next(backoff) if self.failing else self._next_round - self._loop.time()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._hurry.wait()

    def _take_changes(self) -> None:
        """A round that is hurried for an attempt's end does not speed up the others."""
        outputs = list(self._ended)
        if self._loop.time() >= self._next_round:
            self._next_round = self._loop.time() + _SECONDS_BETWEEN_ROUNDS
            self._wake.clear()
            outputs = list(self._changed)
        for output in outputs:
            del self._changed[output]
            for report in output.take(last=output in self._ended):
                self._queue.append((output, report))
                self._queued[output] += 1
        self._ended.clear()
        self._ended_bytes = 0

    async def _send_queue(self) -> None:
        while self._queue:
            request = self._next_request()
            try:
                await self._executions.HeartbeatAttempts(request, timeout=_CALL_SECONDS)
                self.failing = False
            except CallError as error:
                if not self.failing:
                    log.warning("cannot send logs and progress: %s", error)
                self.failing = True
                if error.transient:
                    return
            self._queued -= Counter(self._queue.popleft()[0] for _ in request.heartbeats)
            self._tell_waiters()

    def _next_request(self) -> HeartbeatAttemptsRequest:
        request, size = HeartbeatAttemptsRequest(), 0
        for _, report in islice(self._queue, _MOST_REPORTS):
            size += report.ByteSize()
            if size > _MOST_BYTES:
                break
            request.heartbeats.append(report)
        return request

    def _tell_waiters(self) -> None:
        answered, self._answered = self._answered, asyncio.Event()
        answered.set()
