"""Keeps the leases of detached attempts, and hands in their outcomes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tocsin.client.connection import CallError, Connection, pauses
from tocsin.client.kit.attempts import CANCELLED, TIMED_OUT, Attempt, Implementation, Runner
from tocsin.client.kit.outcomes import log
from tocsin.v1.execution_pb2 import CompleteExecutionRequest, HeartbeatExecutionRequest
from tocsin.v1.executor_pb2 import ExecuteRequest, ExecuteResponse

_ReplyT = TypeVar("_ReplyT")


class Detached:
    def __init__(self, runner: Runner, connection: Connection) -> None:
        self._runner = runner
        self._executions = connection.executions
        self._escorts: set[asyncio.Task[None]] = set()

    def start(self, implementation: Implementation, request: ExecuteRequest) -> None:
        outcome: asyncio.Queue[ExecuteResponse] = asyncio.Queue(1)
        attempt = self._runner.start(implementation, request, lambda _, it: outcome.put_nowait(it))
        escort = asyncio.create_task(self._escort(attempt, request, outcome))
        self._escorts.add(escort)
        escort.add_done_callback(self._escorts.remove)

    async def idle(self) -> None:
        while self._escorts:
            await asyncio.wait(self._escorts)

    async def close(self) -> None:
        for escort in self._escorts:
            escort.cancel()
        await self.idle()

    async def _escort(
        self, attempt: Attempt, request: ExecuteRequest, outcomes: asyncio.Queue[ExecuteResponse]
    ) -> None:
        interval = _interval(request.lease.ToTimedelta().total_seconds())
        heartbeats = asyncio.create_task(self._keep_lease(attempt, interval))
        try:
            try:
                # Tocsin may be away when the time is up, and so unable to say it.
                async with asyncio.timeout(attempt.run.timeout.total_seconds() or None):
                    outcome = await outcomes.get()
            except TimeoutError:
                attempt.cancel(TIMED_OUT)
                outcome = await outcomes.get()
            await self._complete(attempt, outcome, interval)
        except asyncio.CancelledError:
            log.error("the executor stopped before Tocsin had the outcome of %r", attempt.run)
            raise
        finally:
            heartbeats.cancel()

    async def _keep_lease(self, attempt: Attempt, interval: float) -> None:
        request = HeartbeatExecutionRequest(attempt_token=attempt.token)
        while True:
            await asyncio.sleep(interval)
            reply = await _insist(self._executions.HeartbeatExecution, request, attempt, interval)
            if reply is None or reply.cancelled:
                attempt.cancel(CANCELLED)
                return
            interval = _interval(reply.lease.ToTimedelta().total_seconds())

    async def _complete(self, attempt: Attempt, outcome: ExecuteResponse, interval: float) -> None:
        request = CompleteExecutionRequest(
            attempt_token=attempt.token, **{field.name: it for field, it in outcome.ListFields()}
        )
        reply = await _insist(self._executions.CompleteExecution, request, attempt, interval)
        if reply and not reply.recorded and not attempt.run.cancelled:
            log.warning("%r had already ended when Tocsin got its outcome", attempt.run)


def _interval(lease: float) -> float:
    return max(lease, 1) / 3


async def _insist(
    method: Callable[..., Awaitable[_ReplyT]], request: object, attempt: Attempt, interval: float
) -> _ReplyT | None:
    """Calls until Tocsin answers, through any outage. `None` if it refuses the call."""
    backoff = pauses(min(interval, 2))
    warned = False
    while True:
        try:
            # A replica that hangs must leave enough of the lease to try another.
            return await method(request, timeout=max(interval / 2, 1))
        except CallError as error:
            if not error.transient:
                log.error("Tocsin refused a report on %r: %s", attempt.run, error)
                return None
            if not warned:
                log.warning("cannot report on %r yet, and will keep trying: %s", attempt.run, error)
                warned = True
        await asyncio.sleep(next(backoff))
