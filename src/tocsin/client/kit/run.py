"""What a handler is given."""

import operator
import threading
import typing
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic

from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.client.arguments import Arguments
from tocsin.client.enums import Trigger
from tocsin.client.kit.output import Output
from tocsin.client.kit.output_sender import OutputSender
from tocsin.structs import from_struct
from tocsin.v1.execution_pb2 import Progress
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL, ExecuteRequest

if TYPE_CHECKING:  # Python's own has no default before 3.13.
    from typing_extensions import TypeVar

    ArgumentsT = TypeVar("ArgumentsT", default=dict[str, Any])
else:
    ArgumentsT = typing.TypeVar("ArgumentsT")

_LARGEST_OFFSET = 2**61
_PROGRESS_CHARACTERS = 4096  # More than the server keeps, so that it masks before it cuts.


@dataclass(slots=True)
class ExternalWork:
    """Work that outlives this process, such as a command, and that a later one can take over.

    Once its attempt is detached, a stopping executor leaves it running and has Tocsin wait.
    """

    on_reported: Callable[[], None]
    """Called when Tocsin has the outcome or will never take it, so nobody need take over."""
    end: float | None = None
    """When it ended by itself, on `time.monotonic`. Then no cancellation changes its outcome."""


class Run(Generic[ArgumentsT]):
    """One attempt of an execution. Values are converted only when they are read.

    A handler that takes a `Run[T]` gets its `arguments` as a `T`, and any other gets a dict.
    """

    cancelled = False
    """The attempt was cancelled or timed out, or the executor is stopping: end the work."""

    external: ExternalWork | None = None
    """A handler sets this if another process does its work."""

    _output: Output | None = None

    def __init__(self, request: ExecuteRequest, sender: OutputSender | None = None) -> None:
        self._request = request
        self._sender = sender
        self._ended = False
        self._waiters: list[threading.Event] = []

    def __repr__(self) -> str:
        return f"<attempt {self.attempt} of {self.behavior_id!r}, execution {self.execution_id!r}>"

    @property
    def request(self) -> ExecuteRequest:
        """As it came. It holds the attempt's token, so keep it private."""
        return self._request

    @property
    def execution_id(self) -> str:
        """The same for every attempt of an execution: use it as the idempotency key."""
        return self._request.execution_id

    @property
    def attempt(self) -> int:
        """Counts from 1."""
        return self._request.attempt

    @property
    def schedule_id(self) -> str:
        """Empty if the behavior was invoked directly."""
        return self._request.schedule_id

    @property
    def behavior_id(self) -> str:
        return self._request.behavior_id

    @property
    def entity_id(self) -> str:
        return self._request.entity_id

    @property
    def due_time(self) -> datetime:
        """The execution's place on the schedule, in UTC. It stays the same through retries."""
        due = self._request.due_time
        return _time_of(due.seconds, due.nanos)

    @property
    def trigger(self) -> Trigger:
        return Trigger.MANUAL if self._request.trigger == TRIGGER_MANUAL else Trigger.SCHEDULED

    @property
    def timeout(self) -> timedelta:
        return self._request.timeout.ToTimedelta()

    @property
    def lease(self) -> timedelta:
        """How long Tocsin waits for a heartbeat of a detached attempt. The kit sends them."""
        return self._request.lease.ToTimedelta()

    @property
    def traceparent(self) -> str:
        """The W3C trace context, when the server traces."""
        return self._request.traceparent

    @cached_property
    def arguments(self) -> ArgumentsT:
        return from_struct(self._request.arguments)  # type: ignore[return-value]

    @property
    def parent_execution_id(self) -> str:
        """The execution that it follows. Empty unless its schedule runs `after` another."""
        return self._request.parent_execution_id

    @cached_property
    def parent_result(self) -> dict[str, Any]:
        """What that execution returned."""
        return from_struct(self._request.parent_result)

    def progress(self, fraction: float, message: str = "") -> None:
        """Says how far the work has come, from 0 to 1. It never blocks, and the latest counts."""
        # A slip in the arithmetic of a report must not fail the work.
        fraction = min(fraction, 1) if fraction > 0 else 0
        text = str(message)[:_PROGRESS_CHARACTERS].encode(errors="replace").decode()
        self._report(lambda output: output.set_progress(Progress(fraction=fraction, message=text)))

    def write(self, data: str | bytes, offset: int | None = None) -> None:
        """Adds to the attempt's log, from any thread and without blocking.

        `offset` is how many bytes come before `data`. Default: all that were written. What is
        written again adds nothing, and what is skipped shows as left out.
        """
        if offset is not None and not 0 <= operator.index(offset) < _LARGEST_OFFSET:
            raise ValueError(f"offset is {offset}; it must be from 0 to 2^61")
        raw = data.encode(errors="replace") if isinstance(data, str) else data
        self._report(lambda output: output.write(raw, offset))

    def end_output(self) -> bool:
        """The kit calls this when the handler has ended. Says whether it reported anything."""
        self._ended = True
        if self._output and self._sender:
            self._sender.end(self._output)
        return self._output is not None

    async def flush(self) -> None:
        """Waits until Tocsin has the log and the progress, or a try to send them has failed."""
        if self._output and self._sender:
            await self._sender.flush(self._output)

    def wait_cancelled(self, seconds: float | None = None) -> bool:
        """Blocks this thread until the attempt is cancelled or the time is up, and says which.

        An async handler has no use for it: it gets `asyncio.CancelledError`.
        """
        waiter = threading.Event()
        self._waiters.append(waiter)
        try:
            return self.cancelled or waiter.wait(seconds)
        finally:
            self._waiters.remove(waiter)

    def cancel(self) -> None:
        """Tells the handler to stop. The kit calls this, and so may a test of a handler."""
        self.cancelled = True
        for waiter in self._waiters.copy():
            waiter.set()

    def _report(self, change: Callable[[Output], None]) -> None:
        if self._sender and not self._ended:
            # Two threads may both be the first, and `setdefault` gives them the same one.
            token = self._request.attempt_token
            output = self._output or vars(self).setdefault("_output", Output(token))
            change(output)
            self._sender.notice(output)


@lru_cache(maxsize=64)
def _time_of(seconds: int, nanos: int) -> datetime:
    """The attempts of a burst share their due time."""
    return Timestamp(seconds=seconds, nanos=nanos).ToDatetime(UTC)


Result = Arguments | None
Handler = Callable[[Run[Any]], Result | Awaitable[Result]]
