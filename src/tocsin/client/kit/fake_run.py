"""A run for unit tests of handlers."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from tocsin.client.arguments import Arguments, decode
from tocsin.client.conversion import to_message
from tocsin.client.enums import Trigger
from tocsin.client.kit.run import ArgumentsT, Run
from tocsin.v1.executor_pb2 import ExecuteRequest


class FakeRun(Run[ArgumentsT]):
    """Pass one to a handler: `cleanup(FakeRun({"days": 7}))`. It needs no server.

    The arguments go to JSON and back, as a real run's do. What the handler reports is kept in
    `written` and `progress_reports`, and `cancel` tells it to stop.
    """

    def __init__(
        self,
        arguments: ArgumentsT | None = None,
        *,
        execution_id: str = "fake-execution",
        attempt: int = 1,
        schedule_id: str = "",
        behavior_id: str = "",
        entity_id: str = "",
        due_time: datetime | None = None,
        trigger: Trigger = Trigger.SCHEDULED,
        timeout: timedelta = timedelta(hours=1),
        parent_execution_id: str = "",
        parent_result: Arguments | None = None,
    ) -> None:
        request = to_message(
            ExecuteRequest,
            execution_id=execution_id,
            attempt=attempt,
            schedule_id=schedule_id,
            behavior_id=behavior_id,
            entity_id=entity_id,
            due_time=due_time or datetime.now(UTC),
            trigger=trigger,
            timeout=timeout,
            arguments=arguments,
            parent_execution_id=parent_execution_id,
            parent_result=parent_result,
        )
        super().__init__(request)
        if not isinstance(arguments, Mapping | None):
            values: Any = self.arguments
            self.arguments = decode(values, type(arguments))
        self.written: list[str | bytes] = []
        self.progress_reports: list[tuple[float, str]] = []

    def progress(self, fraction: float, message: str = "") -> None:
        self.progress_reports.append((fraction, message))

    def write(self, data: str | bytes, offset: int | None = None) -> None:
        self.written.append(data)
