"""What the client returns. Each mirrors the message of its name, whose comments explain it.

Times are in UTC. A time, span, enum or nested record that is not set is `None`.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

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


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    backoff: Backoff | None = None
    max_retries: int | None = None
    retry_delay: timedelta | None = None
    factor: float | None = None
    max_retry_delay: timedelta | None = None
    after_retries: AfterRetries | None = None


@dataclass(frozen=True, kw_only=True)
class ExecutorTls:
    """The message `Tls`: how Tocsin connects to an executor. Certificates are PEM text."""

    ca_certificate: str = ""
    server_name: str = ""
    client_certificate: str = ""
    client_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class GrpcExecutor:
    address: str
    batch: bool = False
    tls: ExecutorTls | None = None


@dataclass(frozen=True)
class WebhookExecutor:
    url: str
    format: WebhookFormat | None = None
    tls: ExecutorTls | None = None


@dataclass(frozen=True)
class Behavior:
    behavior_id: str
    grpc: GrpcExecutor | None
    webhook: WebhookExecutor | None
    timeout: timedelta | None
    retry_policy: RetryPolicy | None
    max_concurrency: int
    max_starts_per_second: float
    requires_entity: bool
    manual_only: bool
    idempotent: bool
    has_secret: bool
    create_time: datetime
    update_time: datetime


@dataclass(frozen=True)
class Attempt:
    number: int
    start_time: datetime
    end_time: datetime | None
    error: str


@dataclass(frozen=True)
class _Standing:
    """What an execution and an event both say."""

    execution_id: str
    schedule_id: str
    behavior_id: str
    entity_id: str
    due_time: datetime
    covers_until: datetime | None
    state: ExecutionState
    reason: Reason | None
    detail: str


@dataclass(frozen=True)
class Execution(_Standing):
    trigger: Trigger
    next_attempt_time: datetime | None
    attempts: tuple[Attempt, ...]
    result: dict[str, Any]
    end_time: datetime | None
    started_by: str


@dataclass(frozen=True)
class Event(_Standing):
    attempt: int
    time: datetime


@dataclass(frozen=True)
class Exclusion:
    first_date: date
    last_date: date | None = None


@dataclass(frozen=True)
class Schedule:
    schedule_id: str
    display_name: str
    labels: dict[str, str]
    cron: str | None
    every: timedelta | None
    at: datetime | None
    time_zone: str
    behavior_id: str
    entity_id: str
    arguments: dict[str, Any]
    retry_policy: RetryPolicy | None
    max_delay: timedelta | None
    catch_up: CatchUp | None
    overlap: Overlap | None
    start_time: datetime | None
    end_time: datetime | None
    max_runs: int
    jitter: timedelta | None
    exclusions: tuple[Exclusion, ...]
    state: ScheduleState
    etag: str
    description: str
    effective_retry_policy: RetryPolicy
    effective_max_delay: timedelta
    retry_counter: int
    last_error: str
    last_execution_time: datetime | None
    last_execution_status: ExecutionState | None
    next_execution_time: datetime | None
    future: Execution | None
    upcoming_times: tuple[datetime, ...]
    recent_executions: tuple[Execution, ...]
    run_count: int
    create_time: datetime
    update_time: datetime
    updated_by: str
    deactivated_by: str
    access_level: AccessLevel


@dataclass(frozen=True)
class Change:
    id: str
    created: bool
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Preview:
    """The reply of `PreviewSchedule`."""

    description: str
    times: tuple[datetime, ...]
    attempts: tuple[int, ...]


@dataclass(frozen=True)
class Explanation:
    """The reply of `ExplainSchedule`."""

    explanation: str
    time: datetime
    execution: Execution | None
    previous: Execution | None


@dataclass(frozen=True)
class Hold:
    start_time: datetime
    held_by: str
    note: str


@dataclass(frozen=True)
class UnreachableExecutor:
    behavior_id: str
    detail: str
    waiting_schedules: int


@dataclass(frozen=True)
class Status:
    """The reply of `GetStatus`."""

    time: datetime
    version: str
    principal: str
    admin: bool
    hold: Hold | None
    active_schedules: int
    retry_schedules: int
    deactivated_schedules: int
    finished_schedules: int
    running_executions: int
    waiting_schedules: int
    oldest_waiting_time: datetime | None
    unreachable_executors: tuple[UnreachableExecutor, ...]


@dataclass(frozen=True)
class Forecast:
    """All pages of `ForecastDispatch`."""

    time: datetime
    would_run: tuple[Execution, ...]
    would_skip: tuple[Execution, ...]
    would_wait: tuple[Execution, ...]
