# Written by `make stubs`. Change the protos, not this file.
"""The keyword arguments that the client takes: the API's fields, under the API's names."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import TypedDict

from tocsin.client.arguments import Arguments
from tocsin.client.enums import (
    AlertCondition,
    CatchUp,
    ExecutionOrder,
    ExecutionState,
    OnExcluded,
    Overlap,
    Reason,
    ResourceKind,
    ScheduleState,
)
from tocsin.client.records import (
    After,
    Exclusion,
    HoldAfterFailures,
    RetryPolicy,
    Selector,
)

__all__ = [
    "AlertOptions",
    "AuditFilter",
    "BehaviorOptions",
    "CalendarOptions",
    "EventFilter",
    "ExecutionFilter",
    "ForecastOptions",
    "GrantFilter",
    "GrantTarget",
    "HoldOptions",
    "NamespaceOptions",
    "PreviewFields",
    "ScheduleFields",
    "ScheduleFilter",
]


class BehaviorOptions(TypedDict, total=False):
    """Fields of `Behavior`."""

    timeout: timedelta | None
    retry_policy: RetryPolicy | None
    max_concurrency: int
    max_starts_per_second: float
    requires_entity: bool
    manual_only: bool
    idempotent: bool
    hold_after_failures: HoldAfterFailures | None


class ScheduleFields(TypedDict, total=False):
    """Fields of `Schedule`."""

    display_name: str
    labels: Mapping[str, str]
    cron: str
    every: timedelta
    at: datetime
    after: After
    time_zone: str
    behavior_id: str
    entity_id: str
    arguments: Arguments
    retry_policy: RetryPolicy | None
    max_delay: timedelta | None
    start_within: timedelta | None
    catch_up: CatchUp | None
    overlap: Overlap | None
    start_time: datetime | None
    end_time: datetime | None
    max_runs: int
    jitter: timedelta | None
    exclusions: Sequence[Exclusion]
    calendars: Sequence[str]
    on_excluded: OnExcluded | None
    lock: str
    delete_after_finish: timedelta | None
    state: ScheduleState


class NamespaceOptions(TypedDict, total=False):
    """Fields of `Namespace`."""

    allowed_hosts: Sequence[str]
    max_schedules: int


class GrantTarget(TypedDict, total=False):
    """Fields of `Grant`."""

    schedule_id: str
    behavior_id: str
    namespace_id: str
    entity_id: str


class GrantFilter(TypedDict, total=False):
    """Fields of `ListGrantsRequest`."""

    principal: str
    schedule_id: str
    behavior_id: str
    namespace_id: str


class CalendarOptions(TypedDict, total=False):
    """Fields of `Calendar`."""

    dates: Sequence[Exclusion]
    holidays: str
    weekends: bool


class PreviewFields(TypedDict, total=False):
    """Fields of `Schedule`."""

    display_name: str
    labels: Mapping[str, str]
    cron: str
    every: timedelta
    at: datetime
    time_zone: str
    behavior_id: str
    entity_id: str
    arguments: Arguments
    retry_policy: RetryPolicy | None
    max_delay: timedelta | None
    start_within: timedelta | None
    catch_up: CatchUp | None
    overlap: Overlap | None
    start_time: datetime | None
    end_time: datetime | None
    max_runs: int
    jitter: timedelta | None
    exclusions: Sequence[Exclusion]
    calendars: Sequence[str]
    on_excluded: OnExcluded | None
    lock: str
    delete_after_finish: timedelta | None
    state: ScheduleState


class AlertOptions(TypedDict, total=False):
    """Fields of `Alert`."""

    selector: Selector | None
    conditions: Sequence[AlertCondition]
    slow_after: timedelta | None
    stale_after: timedelta | None
    group_for: timedelta | None
    repeat_every: timedelta | None


class HoldOptions(TypedDict, total=False):
    """Fields of `HoldDispatchRequest`."""

    hold_id: str
    selector: Selector | None
    start_time: datetime | None
    end_time: datetime | None
    strict: bool
    failing: bool


class ForecastOptions(TypedDict, total=False):
    """Fields of `ForecastDispatchRequest`."""

    selector: Selector | None
    failing: bool
    without_hold_id: str
    include_totals: bool


class ScheduleFilter(TypedDict, total=False):
    """Fields of `ListSchedulesRequest`."""

    states: Sequence[ScheduleState]
    behavior_id: str
    entity_id: str
    labels: Mapping[str, str]
    search: str
    failing: bool
    soonest_first: bool
    recent_executions: int
    no_success_since: datetime | None
    needs_attention: bool
    chain_of: str
    skip: int
    id_prefix: str


class ExecutionFilter(TypedDict, total=False):
    """Fields of `ListExecutionsRequest`."""

    schedule_id: str
    behavior_id: str
    entity_id: str
    states: Sequence[ExecutionState]
    start_time: datetime | None
    end_time: datetime | None
    reasons: Sequence[Reason]
    alert_id: str
    search: str
    order: ExecutionOrder | None


class AuditFilter(TypedDict, total=False):
    """Fields of `ListAuditRecordsRequest`."""

    kinds: Sequence[ResourceKind]
    resource_id: str
    id_prefix: str
    principal: str
    start_time: datetime | None
    end_time: datetime | None


class EventFilter(TypedDict, total=False):
    """Fields of `WatchExecutionsRequest`."""

    schedule_id: str
    behavior_id: str
    entity_id: str
    states: Sequence[ExecutionState]
    labels: Mapping[str, str]
    include_result: bool
