# Written by `make stubs`. Change the protos, not this file.
"""What the client returns. Times are in UTC, and what is not set is `None`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

from tocsin.client.enums import (
    AccessLevel,
    AfterOutcome,
    AfterRetries,
    AlertCondition,
    AuditAction,
    Backoff,
    CatchUp,
    ExecutionState,
    OnExcluded,
    Overlap,
    ProblemCause,
    Reason,
    ResourceKind,
    ScheduleEventKind,
    ScheduleState,
    Trigger,
    WaitCause,
    WebhookFormat,
)

__all__ = [
    "After",
    "Alert",
    "AnyExecutor",
    "Attempt",
    "AuditRecord",
    "Behavior",
    "BehaviorHealth",
    "BulkResult",
    "Calendar",
    "Change",
    "EmailExecutor",
    "Event",
    "Exclusion",
    "Execution",
    "ExecutorTls",
    "Explanation",
    "Forecast",
    "ForecastTotals",
    "Grant",
    "GrpcExecutor",
    "Hold",
    "HoldAfterFailures",
    "HourSummary",
    "MishapGroup",
    "Mishaps",
    "Namespace",
    "Preview",
    "Problem",
    "Progress",
    "Resource",
    "RetryPolicy",
    "Revision",
    "Schedule",
    "ScheduleEvent",
    "Selector",
    "Status",
    "TokenInfo",
    "UndeliveredAlert",
    "UnreachableExecutor",
    "WebhookExecutor",
    "WorkerExecutor",
    "WorkerInfo",
]


@dataclass(frozen=True)
class Grant:
    """A principal's level on one schedule, behavior or namespace."""

    principal: str
    schedule_id: str | None
    behavior_id: str | None
    namespace_id: str | None
    level: AccessLevel | None
    entity_id: str


@dataclass(frozen=True)
class Namespace:
    """A team's own part: every schedule, behavior, calendar, alert, hold and lock whose id
    starts with the namespace's id and a slash."""

    namespace_id: str
    allowed_hosts: tuple[str, ...]
    max_schedules: int
    schedule_count: int
    access_level: AccessLevel
    create_time: datetime
    update_time: datetime


@dataclass(frozen=True)
class TokenInfo:
    """An API token, without its secret part."""

    token_id: str
    principal: str
    create_time: datetime | None
    expire_time: datetime | None


@dataclass(frozen=True, kw_only=True)
class Selector:
    """Matches the schedules that pass every part that is set, also those that are created
    later. An empty one matches all."""

    schedule_id: str = ""
    behavior_id: str = ""
    entity_id: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    id_prefix: str = ""


@dataclass(frozen=True)
class Alert:
    """Which schedules to report, for what, and to whom."""

    alert_id: str
    selector: Selector | None
    conditions: tuple[AlertCondition, ...]
    behavior_id: str
    slow_after: timedelta | None
    stale_after: timedelta | None
    group_for: timedelta | None
    repeat_every: timedelta | None
    effective_conditions: tuple[AlertCondition, ...]
    unresolved: int
    delivery_error: str
    owner: str
    create_time: datetime
    update_time: datetime


@dataclass(frozen=True, kw_only=True)
class ExecutorTls:
    """TLS towards an executor. Its certificate is always verified."""

    ca_certificate: str = ""
    server_name: str = ""
    client_certificate: str = ""
    client_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class GrpcExecutor:
    """An executor that is called over gRPC."""

    address: str
    batch: bool = False
    tls: ExecutorTls | None = None


@dataclass(frozen=True)
class WebhookExecutor:
    """An executor that is called with an HTTP request."""

    url: str
    format: WebhookFormat | None = None
    tls: ExecutorTls | None = None
    secret_path: bool = False
    method: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    secret_header: str = ""
    detach_on_202: bool = False


@dataclass(frozen=True)
class EmailExecutor:
    """An executor that sends mail."""

    smtp_url: str
    from_address: str
    to_addresses: Sequence[str] = ()
    tls: ExecutorTls | None = None


@dataclass(frozen=True, kw_only=True)
class WorkerExecutor:
    """Workers that ask for runs with `PollAttempts`. It has no options."""


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    """How a failed scheduled attempt is retried. A policy is taken whole: the schedule's, else
    the behavior's, else three retries after 1, 8 and 64 s."""

    backoff: Backoff | None = None
    max_retries: int | None = None
    retry_delay: timedelta | None = None
    factor: float | None = None
    max_retry_delay: timedelta | None = None
    after_retries: AfterRetries | None = None


@dataclass(frozen=True)
class HoldAfterFailures:
    """When a behavior is held for its failures."""

    count: int
    within: timedelta | None = None


@dataclass(frozen=True)
class BehaviorHealth:
    """How a behavior stands. The counts cover the schedules that the caller may read."""

    reachable: bool | None
    detail: str
    schedules: int
    failing_schedules: int
    waiting_schedules: int
    running_executions: int
    last_success_time: datetime | None
    present_workers: int
    gone_workers: int


@dataclass(frozen=True)
class Behavior:
    """Something that can be run."""

    behavior_id: str
    grpc: GrpcExecutor | None
    webhook: WebhookExecutor | None
    email: EmailExecutor | None
    worker: WorkerExecutor | None
    timeout: timedelta | None
    retry_policy: RetryPolicy | None
    max_concurrency: int
    max_starts_per_second: float
    requires_entity: bool
    manual_only: bool
    has_secret: bool
    create_time: datetime
    update_time: datetime
    idempotent: bool
    hold_after_failures: HoldAfterFailures | None
    health: BehaviorHealth | None


@dataclass(frozen=True)
class Exclusion:
    """A range of dates in the schedule's zone, both ends included."""

    first_date: date
    last_date: date | None = None


@dataclass(frozen=True)
class Calendar:
    """Dates on which nothing is to run. Each schedule reads them in its own zone."""

    calendar_id: str
    dates: tuple[Exclusion, ...]
    holidays: str
    weekends: bool
    upcoming_holidays: tuple[date, ...]
    holidays_known_until: date | None
    create_time: datetime
    update_time: datetime


@dataclass(frozen=True)
class Change:
    """What a create-or-replace call did to one resource, or would do under `validate_only`. If
    it is not `created` and has no `fields`, nothing changed."""

    id: str
    created: bool
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Hold:
    """A stop on dispatch."""

    start_time: datetime
    held_by: str
    note: str
    hold_id: str
    selector: Selector | None
    end_time: datetime | None
    strict: bool
    failing: bool
    in_force: bool
    namespace_id: str


@dataclass(frozen=True)
class UnreachableExecutor:
    """An executor that a schedule's latest run could not reach, and that is not back."""

    behavior_id: str
    detail: str
    waiting_schedules: int
    failing_schedules: int


@dataclass(frozen=True)
class UndeliveredAlert:
    """An alert whose notifications do not arrive."""

    alert_id: str
    behavior_id: str
    detail: str
    waiting_notifications: int


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with a replica."""

    cause: ProblemCause
    detail: str
    stops_runs: bool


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
    ready: bool
    problems: tuple[Problem, ...]
    partial: bool
    undelivered_alerts: tuple[UndeliveredAlert, ...]
    holds: tuple[Hold, ...]
    failing_schedules: int


@dataclass(frozen=True)
class ForecastTotals:
    """How many runs a whole forecast has. A record of many due times counts as that many."""

    would_run: int
    would_skip: int
    would_wait: int
    truncated: bool


@dataclass(frozen=True)
class Attempt:
    """One call of the executor."""

    number: int
    start_time: datetime
    end_time: datetime | None
    error: str
    worker_id: str
    revision: int


@dataclass(frozen=True)
class Progress:
    """How far an attempt has come."""

    fraction: float
    message: str


@dataclass(frozen=True)
class Execution:
    """One due time of a schedule, or one manual run."""

    execution_id: str
    schedule_id: str
    behavior_id: str
    entity_id: str
    trigger: Trigger
    due_time: datetime
    next_attempt_time: datetime | None
    state: ExecutionState
    reason: Reason | None
    detail: str
    covers_until: datetime | None
    due_count: int
    attempts: tuple[Attempt, ...]
    result: dict[str, Any]
    end_time: datetime | None
    started_by: str
    wait_cause: WaitCause | None
    alert_id: str
    arguments: dict[str, Any]
    progress: Progress | None
    parent_execution_id: str


@dataclass(frozen=True)
class Forecast:
    """The reply of `ForecastDispatch`. Executions appear as they would then be, without
    attempts. One that does not exist yet has no `execution_id`."""

    time: datetime
    would_run: tuple[Execution, ...]
    would_skip: tuple[Execution, ...]
    would_wait: tuple[Execution, ...]
    totals: ForecastTotals | None


@dataclass(frozen=True)
class WorkerInfo:
    """A program that asks for runs with `PollAttempts`."""

    worker_id: str
    principal: str
    behavior_ids: tuple[str, ...]
    entity_ids: tuple[str, ...]
    last_seen_time: datetime
    gone: bool


@dataclass(frozen=True)
class After:
    """Makes a schedule the child of another. Each execution of the parent, scheduled or manual,
    makes at most one run of the child, with the parent's due time and result."""

    schedule_id: str
    outcome: AfterOutcome | None = None


@dataclass(frozen=True)
class Schedule:
    """When to run a behavior, and with what. Output-only fields are ignored in requests."""

    schedule_id: str
    display_name: str
    labels: dict[str, str]
    cron: str | None
    every: timedelta | None
    at: datetime | None
    after: After | None
    time_zone: str
    behavior_id: str
    entity_id: str
    arguments: dict[str, Any]
    retry_policy: RetryPolicy | None
    max_delay: timedelta | None
    start_within: timedelta | None
    catch_up: CatchUp | None
    overlap: Overlap | None
    start_time: datetime | None
    end_time: datetime | None
    max_runs: int
    jitter: timedelta | None
    exclusions: tuple[Exclusion, ...]
    calendars: tuple[str, ...]
    on_excluded: OnExcluded | None
    lock: str
    delete_after_finish: timedelta | None
    state: ScheduleState
    etag: str
    description: str
    effective_retry_policy: RetryPolicy
    effective_max_delay: timedelta
    retry_counter: int
    last_error: str
    failing: bool
    needs_attention: bool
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
    last_success_time: datetime | None
    revision: int


@dataclass(frozen=True)
class Resource:
    """The definition of a resource, with no secret and nothing that runs change."""

    schedule: Schedule | None
    behavior: Behavior | None
    calendar: Calendar | None
    alert: Alert | None
    hold: Hold | None
    grant: Grant | None
    token: TokenInfo | None
    namespace: Namespace | None


@dataclass(frozen=True)
class AuditRecord:
    """One change of one resource. It was committed together with the change."""

    time: datetime
    principal: str
    kind: ResourceKind
    resource_id: str
    action: AuditAction
    changed_fields: tuple[str, ...]
    before: Resource | None
    after: Resource | None
    revision: int


@dataclass(frozen=True)
class Event:
    """One change of an execution's state."""

    execution_id: str
    schedule_id: str
    behavior_id: str
    entity_id: str
    due_time: datetime
    state: ExecutionState
    attempt: int
    reason: Reason | None
    detail: str
    time: datetime
    covers_until: datetime | None
    due_count: int
    result: dict[str, Any]


@dataclass(frozen=True)
class MishapGroup:
    """The runs of one schedule, or one behavior's invocations, that ended in the same way."""

    latest: Execution
    count: int


@dataclass(frozen=True)
class Mishaps:
    """Runs that failed, or that were skipped for any reason but EXCLUDED."""

    failed: int
    skipped: int
    groups: tuple[MishapGroup, ...]
    group_count: int
    truncated: bool


@dataclass(frozen=True)
class HourSummary:
    """The final executions that were due in one hour."""

    start_time: datetime | None
    succeeded: int
    failed: int
    skipped: int
    max_lateness: timedelta | None
    truncated: bool
    truncated_states: tuple[ExecutionState, ...]


@dataclass(frozen=True)
class BulkResult:
    """What a bulk change did to one schedule, or with `validate_only` would do."""

    schedule_id: str
    changed: bool
    error: str
    error_reason: str
    execution_id: str
    etag: str


@dataclass(frozen=True)
class Preview:
    """The reply of `PreviewSchedule`."""

    description: str
    times: tuple[datetime, ...]
    attempts: tuple[int, ...]
    truncated: bool


@dataclass(frozen=True)
class Explanation:
    """The reply of `ExplainSchedule`."""

    explanation: str
    time: datetime
    execution: Execution | None
    previous: Execution | None
    revision: int


@dataclass(frozen=True)
class Revision:
    """A schedule as it was after one creation, edit, deactivation, reactivation or deletion."""

    number: int
    time: datetime
    principal: str
    changed_fields: tuple[str, ...]
    schedule: Schedule
    action: AuditAction


@dataclass(frozen=True)
class ScheduleEvent:
    """One change of a schedule's definition or `state`."""

    kind: ScheduleEventKind
    schedule: Schedule
    time: datetime


AnyExecutor = GrpcExecutor | WebhookExecutor | EmailExecutor | WorkerExecutor
