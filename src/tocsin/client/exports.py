"""What `tocsin.client` offers."""

from tocsin.client.client import Client
from tocsin.client.connection import Connection
from tocsin.client.enums import (
    AccessLevel,
    AfterRetries,
    Backoff,
    CatchUp,
    ExecutionState,
    Overlap,
    Reason,
    ScheduleState,
    Trigger,
    WebhookFormat,
)
from tocsin.client.errors import CallError
from tocsin.client.keywords import ScheduleFields
from tocsin.client.kit.executor import Executor
from tocsin.client.kit.outcomes import Failure
from tocsin.client.kit.run import Run
from tocsin.client.records import (
    Attempt,
    Behavior,
    Change,
    Event,
    Exclusion,
    Execution,
    ExecutorTls,
    Explanation,
    Forecast,
    GrpcExecutor,
    Hold,
    Preview,
    RetryPolicy,
    Schedule,
    Status,
    UnreachableExecutor,
    WebhookExecutor,
)
from tocsin.client.tls import Tls
from tocsin.client.watch import Watch

__all__ = [
    "AccessLevel",
    "AfterRetries",
    "Attempt",
    "Backoff",
    "Behavior",
    "CallError",
    "CatchUp",
    "Change",
    "Client",
    "Connection",
    "Event",
    "Exclusion",
    "Execution",
    "ExecutionState",
    "Executor",
    "ExecutorTls",
    "Explanation",
    "Failure",
    "Forecast",
    "GrpcExecutor",
    "Hold",
    "Overlap",
    "Preview",
    "Reason",
    "RetryPolicy",
    "Run",
    "Schedule",
    "ScheduleFields",
    "ScheduleState",
    "Status",
    "Tls",
    "Trigger",
    "UnreachableExecutor",
    "Watch",
    "WebhookExecutor",
    "WebhookFormat",
]
