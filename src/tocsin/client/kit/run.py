"""What a handler is given."""

import threading
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from tocsin.client.enums import Trigger
from tocsin.structs import from_struct
from tocsin.v1.executor_pb2 import TRIGGER_MANUAL, ExecuteRequest


class Run:
    """One attempt of an execution. Values are converted only when they are read."""

    cancelled = False
    """The attempt was cancelled or timed out, or the executor is stopping: end the work."""

    def __init__(self, request: ExecuteRequest) -> None:
        self._request = request
        self._waiters: list[threading.Event] = []

    def __repr__(self) -> str:
        return f"<attempt {self.attempt} of {self.behavior_id!r}, execution {self.execution_id!r}>"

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
        return self._request.due_time.ToDatetime(UTC)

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
    def arguments(self) -> dict[str, Any]:
        return from_struct(self._request.arguments)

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


Result = Mapping[str, Any] | None
Handler = Callable[[Run], Result | Awaitable[Result]]
