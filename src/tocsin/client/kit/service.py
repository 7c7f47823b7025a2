"""`ExecutorService`: checks the caller, and runs what it asks for."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import closing, suppress
from typing import Any

import grpc

from tocsin.client.connection import Connection
from tocsin.client.kit.batch import Batch
from tocsin.client.kit.detached import Detached
from tocsin.client.kit.exposure import CallerCheck
from tocsin.client.kit.outcomes import failed
from tocsin.client.kit.runner import Implementation, Runner
from tocsin.v1.executor_pb2 import ExecuteBatchRequest, ExecuteRequest, ExecuteResponse
from tocsin.v1.executor_pb2_grpc import ExecutorServiceServicer

_Context = grpc.aio.ServicerContext[Any, Any]
_CLEAN_UP_SECONDS = 10
# Short handlers end before more begin, or the garbage collector would take a third of the time.
_STARTS_PER_TURN = 32
_STOPPED = "the executor was stopped"


class Service(ExecutorServiceServicer):
    def __init__(
        self,
        implementations: Mapping[str, Implementation],
        callers: CallerCheck,
        connection: Connection,
    ) -> None:
        self._implementations = implementations
        self._callers = callers
        self._runner = Runner(connection)
        self._detached = Detached(connection)
        self._stopped = False

    async def Execute(self, request: ExecuteRequest, context: _Context) -> ExecuteResponse:
        await self._admit(context)
        await _send_headers(context)
        with closing(Batch(self._detached)) as batch:
            await self._start(batch, [request])
            reply = await batch.next_reply()
            assert reply
            batch.mark_sent()
        return reply.outcomes[0].response

    async def ExecuteBatch(  # type: ignore[override]
        self, requests: AsyncIterator[ExecuteBatchRequest], context: _Context
    ) -> None:
        await self._admit(context)
        first = await anext(requests, ExecuteBatchRequest())
        await _send_headers(context)
        # gRPC cancels this coroutine when the stream breaks, which closes the batch.
        with closing(Batch(self._detached)) as batch:
            await self._start(batch, first.attempts)
            listener = asyncio.create_task(_pass_on_cancellations(requests, batch))
            try:
                while reply := await batch.next_reply():
                    await context.write(reply)
                    batch.mark_sent()
            finally:
                listener.cancel()

    async def stop(self, server: grpc.aio.Server, grace: float) -> None:
        """Takes no new calls, lets attempts finish, then cancels the rest and lets them clean up.

        Cancelling this coroutine cuts the first wait short.
        """
        closing_calls = asyncio.create_task(server.stop(grace + _CLEAN_UP_SECONDS))
        try:
            await self._idle(closing_calls, grace)
        finally:
            self._stopped = True
            self._runner.cancel_all(_STOPPED)
            await self._idle(closing_calls, _CLEAN_UP_SECONDS)
            self._runner.close()
            await self._detached.close()
            await asyncio.gather(closing_calls, server.stop(0))

    async def _idle(self, closing_calls: asyncio.Task[None], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await asyncio.shield(closing_calls)
                await self._runner.idle()
                await self._detached.idle()

    async def _admit(self, context: _Context) -> None:
        if refusal := self._callers.refusal(context):
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, refusal)

    async def _start(self, batch: Batch, requests: Iterable[ExecuteRequest]) -> None:
        for number, request in enumerate(requests, start=1):
            if not number % _STARTS_PER_TURN:
                await asyncio.sleep(0)
            implementation = self._implementations.get(request.behavior_id)
            if self._stopped:
                batch.answer(request.attempt_token, failed(_STOPPED))
            elif implementation is None:
                problem = f"this executor has no behavior {request.behavior_id!r}"
                batch.answer(request.attempt_token, failed(problem))
            else:
                timeout = request.timeout
                call = self._runner.start(implementation, request, batch.report)
                batch.add(call, timeout.seconds + timeout.nanos / 1e9)
                if implementation.detached:
                    batch.detach(call)
        await asyncio.sleep(0)


async def _send_headers(context: _Context) -> None:
    """Until they are sent, a proxy reports this executor's death as if no call had reached it."""
    await context.send_initial_metadata((("tocsin-mixed-batches", "true"),))


async def _pass_on_cancellations(
    requests: AsyncIterator[ExecuteBatchRequest], batch: Batch
) -> None:
    async for request in requests:
        batch.cancel(request.cancelled_attempt_tokens)
