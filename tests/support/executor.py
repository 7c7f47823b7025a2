"""A gRPC executor that records its calls and answers as a test tells it to."""

import asyncio
import collections
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import UTC, datetime

import grpc

from tests.support.ports import free_port
from tests.support.waiting import PATIENCE, eventually
from tocsin.v1 import executor_pb2_grpc
from tocsin.v1.executor_pb2 import ExecuteBatchResponse, ExecuteRequest, ExecuteResponse

SERVER_OPTIONS = [
    ("grpc.so_reuseport", 0),
    # gRPC otherwise cancels calls once about 1,000 wait for the loop.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
]


def succeed(**result):
    return ExecuteResponse(result=result)


def fail(message="it broke", *, permanent=False, retry_after=None):
    failure = {"message": message, "permanent": permanent, "retry_after": retry_after}
    return ExecuteResponse(failure=failure)


def accept():
    return ExecuteResponse(accepted={})


def block():
    """No answer until `Call.release`."""


@dataclass
class Call:
    """One attempt as it arrived. `ended` is None while it is unanswered and not cancelled."""

    request: ExecuteRequest
    metadata: dict
    batched: bool
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    ended: datetime | None = None
    cancelled: bool = False
    _answer: Future = field(default_factory=Future, repr=False)

    def release(self, answer=None):
        """Answers a blocked call, by default with success. Does nothing to one that has ended."""
        if not self._answer.done() and self._answer.set_running_or_notify_cancel():
            self._answer.set_result(succeed() if answer is None else answer)


class Executor:
    """Serves `Execute` and `ExecuteBatch` at `address`, from a thread of its own.

        with Executor() as executor:
            executor.script("backup", fail(), fail(), block())
            ...
            calls = executor.wait_for_calls(3, behavior_id="backup")
            calls[2].release(succeed(bytes=7))

    An answer is `succeed()`, `fail()`, `accept()`, `block()`, a `grpc.StatusCode` to end the call
    with, or a function that is given the `Call` and returns one of these without blocking.
    `calls` holds every `Call`, oldest first, and `batches` those of each stream, which is answered
    with `batch_headers`. `credentials` are `grpc.ServerCredentials`, for TLS.
    """

    def __init__(self, credentials=None, options=()):
        self.address = f"127.0.0.1:{free_port()}"
        self.calls = []
        self.batches = []
        self.batch_headers = ()
        self._credentials = credentials
        self._options = list(dict([*SERVER_OPTIONS, *options]).items())
        self._scripts = {}
        self._server = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def script(self, name, *answers, then=succeed()):  # noqa: B008
        """Gives the next calls for a schedule or behavior these answers, and the rest `then`.

        A schedule's script comes before its behavior's. A call with neither succeeds.
        """
        self._scripts[name] = (collections.deque(answers), then)

    def find_calls(self, **fields):
        """The calls whose requests have these fields, such as `schedule_id="nightly"`."""
        return [
            call
            for call in self.calls
            if all(getattr(call.request, name) == value for name, value in fields.items())
        ]

    def wait_for_calls(self, count=1, *, timeout=PATIENCE, **fields):
        """The first `count` such calls, once they have come."""
        eventually(
            lambda: len(self.find_calls(**fields)) >= count,
            timeout=timeout,
            what=f"{count} calls with {fields}",
        )
        return self.find_calls(**fields)[:count]

    def start(self):
        """Listens again, on the same port."""
        self._run(self._listen())

    def stop(self):
        """Closes the port, and cuts the calls that are open."""
        if self._server:
            self._run(self._server.stop(None))
            self._server = None

    async def Execute(self, request, context):
        answer = await self._answer(self._record(request, context, batched=False))
        if isinstance(answer, grpc.StatusCode):
            await context.abort(answer, "as scripted")
        return answer

    async def ExecuteBatch(self, messages, context):
        calls = [self._record(r, context, batched=True) for r in (await anext(messages)).attempts]
        self.batches.append(calls)
        if self.batch_headers:
            await context.send_initial_metadata(self.batch_headers)
        tasks = {c.request.attempt_token: asyncio.create_task(self._answer(c)) for c in calls}
        tokens = {task: token for token, task in tasks.items()}

        async def cancel_as_told():
            async for message in messages:
                for token in message.cancelled_attempt_tokens:
                    tasks[token].cancel()

        listener = asyncio.create_task(cancel_as_told())
        pending = set(tokens)
        try:
            while pending:
                done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
                reply = ExecuteBatchResponse()
                for task in (task for task in done if not task.cancelled()):
                    if isinstance(task.result(), grpc.StatusCode):
                        await context.abort(task.result(), "as scripted")
                    reply.outcomes.add(attempt_token=tokens[task], response=task.result())
                if reply.outcomes:
                    yield reply
        finally:
            for task in (listener, *pending):
                task.cancel()

    def _record(self, request, context, batched):
        call = Call(request, dict(context.invocation_metadata()), batched)
        script = self._scripts.get(request.schedule_id) or self._scripts.get(request.behavior_id)
        answers, then = script or ((), succeed())
        answer = answers.popleft() if answers else then
        if callable(answer):
            answer = answer(call)
        if answer is not block():
            call.release(answer)
        self.calls.append(call)
        return call

    async def _answer(self, call):
        try:
            return await asyncio.wrap_future(call._answer)
        except asyncio.CancelledError:
            call.cancelled = True
            raise
        finally:
            call.ended = datetime.now(UTC)

    async def _listen(self):
        self._server = grpc.aio.server(options=self._options)
        executor_pb2_grpc.add_ExecutorServiceServicer_to_server(self, self._server)
        if self._credentials:
            self._server.add_secure_port(self.address, self._credentials)
        else:
            self._server.add_insecure_port(self.address)
        await self._server.start()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)
