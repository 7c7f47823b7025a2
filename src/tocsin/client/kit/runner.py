"""Runs handlers: async ones as tasks, sync ones in threads."""

import asyncio
import inspect
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tocsin.client.connection import Connection
from tocsin.client.kit.log_capture import capture_logs, current_run
from tocsin.client.kit.outcomes import failed, raised, returned
from tocsin.client.kit.output_sender import OutputSender
from tocsin.client.kit.run import Handler, Run
from tocsin.client.kit.threads import Threads
from tocsin.v1.executor_pb2 import ExecuteRequest, ExecuteResponse

Report = Callable[[str, ExecuteResponse], None]
"""Takes an attempt's token and its outcome, on the event loop."""

TIMED_OUT = "the attempt timed out"
CANCELLED = "the attempt was cancelled"

_FLUSH_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Implementation:
    handler: Handler
    is_async: bool
    detached: bool


@dataclass(slots=True, eq=False, repr=False)
class HandlerCall:
    """Reports once, when its handler has ended. After a cancellation that is always a failure."""

    _runner: "Runner"
    _handler: Handler
    _start: float
    run: Run
    token: str
    report: Report
    is_detached: bool = False
    _cause: str = CANCELLED
    _task: asyncio.Task[None] | None = None
    _awaiting: bool = False

    def cancel(self, cause: str) -> None:
        """Only the first call counts, so that nothing interrupts a handler's clean-up."""
        if not self.run.cancelled:
            self._cause = cause
            self.run.cancel()
            # A task that is cancelled before its first step would never report.
            if self._task and self._awaiting:
                self._task.cancel()

    def start_task(self, begun: Awaitable[Any] | None = None) -> None:
        self._task = self._runner.loop.create_task(self._await_handler(begun))

    def work(self) -> None:
        outcome = None
        current_run.set(self.run)
        try:
            # External work that was taken over is going on, and only its handler can stop it.
            if not self.run.cancelled or self.run.external:
                value = self._handler(self.run)
                # An async function behind a plain decorator has not done its work yet.
                if value is not None and inspect.isawaitable(value):
                    self._runner.from_thread(self.start_task, value)
                    return
                outcome = returned(self.run, value)
        except BaseException as error:  # `sys.exit` in a handler ends only its attempt.
            outcome = raised(self.run, error)
        finally:
            current_run.set(None)
        self._runner.from_thread(self._finish, outcome)

    def refuse(self, error: Exception) -> None:
        self._runner.from_thread(self._finish, raised(self.run, error))

    async def _await_handler(self, begun: Any) -> None:
        outcome = None
        self._awaiting = True
        current_run.set(self.run)
        try:
            if not self.run.cancelled:
                value = await (begun or self._handler(self.run))  # type: ignore[misc]
                outcome = returned(self.run, value)
        except BaseException as error:
            interrupted = self.run.cancelled and isinstance(error, asyncio.CancelledError)
            outcome = failed(self._cause) if interrupted else raised(self.run, error)
        self._task = None
        self._finish(outcome)

    def _finish(self, outcome: ExecuteResponse | None) -> None:
        """With no `outcome`, the handler was cancelled before it began."""
        ended_by_itself = self.run.external and self.run.external.end is not None
        # A handler that was told to stop may have done none, some or all of its work.
        if outcome is None or (self.run.cancelled and not ended_by_itself):
            outcome = failed(self._cause, outcome_unknown=outcome is not None)
        if self.run.end_output() and not self._runner.output.failing:
            self._awaiting = False
            self._task = self._runner.loop.create_task(self._report_after_output(outcome))
        else:
            self._report(outcome)

    async def _report_after_output(self, outcome: ExecuteResponse) -> None:
        """So whoever sees the outcome finds the whole log. The wait must not cause a timeout."""
        left = self._start + self.run.timeout.total_seconds() - self._runner.loop.time()
        seconds = min(left / 2, _FLUSH_SECONDS) if left > 0 else _FLUSH_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.run.flush()
        self._task = None
        self._report(outcome)

    def _report(self, outcome: ExecuteResponse) -> None:
        self.report(self.token, outcome)
        if self.run.external and not self.is_detached:
            self.run.external.on_reported()
        self._runner.forget(self)


class Runner:
    """Owns every call of a handler that has not ended."""

    def __init__(self, connection: Connection) -> None:
        capture_logs()
        self.loop = asyncio.get_running_loop()
        self.output = OutputSender(connection)
        self._threads = Threads()
        self._calls: set[HandlerCall] = set()
        self._emptied = asyncio.Event()
        self._handed_over: deque[tuple[Callable[[Any], None], Any]] = deque()
        self._waking = False

    def start(
        self, implementation: Implementation, request: ExecuteRequest, report: Report
    ) -> HandlerCall:
        run, token = Run(request, self.output), request.attempt_token
        call = HandlerCall(self, implementation.handler, self.loop.time(), run, token, report)
        self._calls.add(call)
        if implementation.is_async:
            call.start_task()
        else:
            self._threads.submit(call)
        return call

    def forget(self, call: HandlerCall) -> None:
        self._calls.discard(call)
        if not self._calls:
            self._emptied.set()

    def from_thread(self, callback: Callable[[Any], None], value: Any) -> None:
        """Calls back on the loop. Waking it is a system call, so one serves many callbacks."""
        self._handed_over.append((callback, value))
        if not self._waking:
            self._waking = True
            with suppress(RuntimeError):  # The handler has outlived the loop.
                self.loop.call_soon_threadsafe(self._take_over)

    def cancel_all(self, cause: str) -> None:
        """Detached external work goes on instead, and is no longer waited for."""
        for call in list(self._calls):
            if call.is_detached and call.run.external:
                self.forget(call)
            else:
                call.cancel(cause)

    async def idle(self) -> None:
        while self._calls:
            self._emptied.clear()
            await self._emptied.wait()

    def close(self) -> None:
        self._threads.close()
        self.output.close()

    def _take_over(self) -> None:
        self._waking = False
        while self._handed_over:
            callback, value = self._handed_over.popleft()
            callback(value)
