# Written by `make stubs`. Change client/client.py, not this file.
# ruff: noqa: C416
"""The whole scheduler in plain Python values."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import Self, Unpack, get_args
from uuid import uuid4

from tocsin.client.arguments import Arguments
from tocsin.client.conversion import from_message, to_message
from tocsin.client.enums import AccessLevel, BulkAction, ScheduleState
from tocsin.client.keywords import (
    AlertOptions,
    AuditFilter,
    BehaviorOptions,
    CalendarOptions,
    EventFilter,
    ExecutionFilter,
    ForecastOptions,
    GrantFilter,
    GrantTarget,
    HoldOptions,
    NamespaceOptions,
    PreviewFields,
    ScheduleFields,
    ScheduleFilter,
)
from tocsin.client.records import (
    After,
    Alert,
    AnyExecutor,
    AuditRecord,
    Behavior,
    BulkResult,
    Calendar,
    Change,
    Event,
    Execution,
    Explanation,
    Forecast,
    Grant,
    Hold,
    Namespace,
    Preview,
    Revision,
    Schedule,
    ScheduleEvent,
    Selector,
    Status,
    WorkerInfo,
)
from tocsin.client.sync.calls import fetch, fetch_all, send
from tocsin.client.sync.connection import SyncConnection, Tls, pages
from tocsin.client.sync.watch import SyncWatch
from tocsin.v1 import (
    behavior_pb2,
    cluster_pb2,
    execution_pb2,
    schedule_pb2,
)


class SyncClient:
    """Takes what `SyncConnection` takes. Use it under `with`, or call `close`.

    A value that cannot be sent is a `ValueError`, and a failed call a `CallError`.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        timeout: float = 30,
    ) -> None:
        self.connection = SyncConnection(server, token=token, tls=tls, timeout=timeout)
        self._behaviors = self.connection.behaviors
        self._schedules = self.connection.schedules
        self._executions = self.connection.executions
        self._calendars = self.connection.calendars
        self._alerts = self.connection.alerts
        self._access = self.connection.access
        self._cluster = self.connection.cluster

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def register_behavior(
        self,
        behavior_id: str,
        executor: AnyExecutor,
        *,
        secret: str | None = None,
        keep_edits: bool = False,
        **options: Unpack[BehaviorOptions],
    ) -> Behavior:
        """Creates or replaces a behavior. Without `secret`, the stored one is kept."""
        kind = _executor_field(executor)
        behavior = {"behavior_id": behavior_id, kind: executor, "secret": secret, **options}
        return fetch(
            Behavior, self._behaviors.RegisterBehavior, behavior=behavior, keep_edits=keep_edits
        )

    def get_behavior(self, behavior_id: str, *, include_health: bool = False) -> Behavior:
        get = self._behaviors.GetBehavior
        return fetch(Behavior, get, behavior_id=behavior_id, include_health=include_health)

    def list_behaviors(self) -> Iterator[Behavior]:
        return fetch_all(Behavior, self._behaviors.ListBehaviors)

    def delete_behavior(self, behavior_id: str) -> None:
        send(self._behaviors.DeleteBehavior, behavior_id=behavior_id)

    def create_schedule(self, schedule_id: str = "", **fields: Unpack[ScheduleFields]) -> Schedule:
        return fetch(
            Schedule,
            self._schedules.CreateSchedule,
            schedule={"schedule_id": schedule_id, **fields},
            request_id=uuid4().hex,
        )

    def apply_schedules(
        self, schedules: Mapping[str, ScheduleFields], *, validate_only: bool = False
    ) -> list[Change]:
        """Creates or replaces up to 1,000 schedules, given by id, all or nothing."""
        reply = send(
            self._schedules.ApplySchedules,
            schedules=[{**fields, "schedule_id": key} for key, fields in schedules.items()],
            validate_only=validate_only,
        )
        return [from_message(Change, change) for change in reply.changes]

    def get_schedule(self, schedule_id: str) -> Schedule:
        return fetch(Schedule, self._schedules.GetSchedule, schedule_id=schedule_id)

    def list_schedules(self, **filters: Unpack[ScheduleFilter]) -> Iterator[Schedule]:
        return fetch_all(Schedule, self._schedules.ListSchedules, **filters)

    def snapshot_schedules(self, **filters: Unpack[ScheduleFilter]) -> tuple[list[Schedule], str]:
        """The whole list, and the cursor from which `watch_schedules` keeps it true."""
        request = to_message(schedule_pb2.ListSchedulesRequest, page_size=1000, **filters)
        schedules: list[Schedule] = []
        for page in pages(self._schedules.ListSchedules, request):
            schedules += (from_message(Schedule, schedule) for schedule in page.schedules)
        return schedules, page.cursor

    def watch_schedules(
        self, selector: Selector | None = None, *, cursor: str = ""
    ) -> SyncWatch[ScheduleEvent]:
        """Every change of a definition or of `state`: in order, once, across outages."""
        request = to_message(schedule_pb2.WatchSchedulesRequest, selector=selector, cursor=cursor)
        return SyncWatch(self.connection, request, ScheduleEvent)

    def update_schedule(
        self, schedule_id: str, *, etag: str = "", **changes: Unpack[ScheduleFields]
    ) -> Schedule:
        """Changes the named fields, and no others."""
        return fetch(
            Schedule,
            self._schedules.UpdateSchedule,
            schedule={"schedule_id": schedule_id, "etag": etag, **changes},
            update_mask={"paths": list(changes)},
        )

    def delete_schedule(self, schedule_id: str, *, etag: str = "") -> None:
        send(self._schedules.DeleteSchedule, schedule_id=schedule_id, etag=etag)

    def deactivate_schedule(self, schedule_id: str) -> Schedule:
        return fetch(Schedule, self._schedules.DeactivateSchedule, schedule_id=schedule_id)

    def reactivate_schedule(self, schedule_id: str) -> Schedule:
        return fetch(Schedule, self._schedules.ReactivateSchedule, schedule_id=schedule_id)

    def list_revisions(self, schedule_id: str, *, max_number: int = 0) -> Iterator[Revision]:
        """The definitions that it has had, newest first."""
        return fetch_all(
            Revision, self._schedules.ListRevisions, schedule_id=schedule_id, max_number=max_number
        )

    def rollback_schedule(self, schedule_id: str, number: int, *, etag: str = "") -> Schedule:
        """Gives it the definition of that revision. A deleted schedule comes back."""
        return fetch(
            Schedule,
            self._schedules.RollbackSchedule,
            schedule_id=schedule_id,
            number=number,
            etag=etag,
        )

    def bulk_change(
        self,
        action: BulkAction,
        selector: Selector | None = None,
        *,
        states: Sequence[ScheduleState] = (),
        failing: bool = False,
        validate_only: bool = False,
    ) -> list[BulkResult]:
        """Does the action to every selected schedule. A refusal is in that schedule's result."""
        results = fetch_all(
            BulkResult,
            self._schedules.BulkChangeSchedules,
            action=action,
            selector=selector,
            states=states,
            failing=failing,
            validate_only=validate_only,
            request_id=uuid4().hex,
        )
        return [result for result in results]

    def preview(
        self,
        *,
        after: datetime | After | None = None,
        count: int = 0,
        failing_attempts: int = 0,
        **fields: Unpack[PreviewFields],
    ) -> Preview:
        """Says when such a schedule would run. Nothing is stored.

        As a time, `after` stands for now. As an `After` it is the schedule's timing.
        """
        now, timing = (None, {"after": after}) if isinstance(after, After) else (after, {})
        reply = send(
            self._schedules.PreviewSchedule,
            schedule={**fields, **timing},
            after=now,
            count=count,
            failing_attempts=failing_attempts,
        )
        return from_message(Preview, reply)

    def explain(self, schedule_id: str, time: datetime | None = None) -> Explanation:
        """Says what a schedule did at that time, or why it did nothing."""
        reply = send(self._schedules.ExplainSchedule, schedule_id=schedule_id, time=time)
        return from_message(Explanation, reply)

    def trigger(
        self,
        schedule_id: str,
        *,
        due_time: datetime | None = None,
        arguments: Arguments | None = None,
        request_id: str = "",
    ) -> Execution:
        """Starts a manual run of a schedule, and returns at once. `arguments` replace its own."""
        return fetch(
            Execution,
            self._schedules.TriggerSchedule,
            schedule_id=schedule_id,
            due_time=due_time,
            arguments=arguments,
            request_id=request_id or uuid4().hex,
        )

    def invoke(
        self,
        behavior_id: str,
        arguments: Arguments | None = None,
        *,
        entity_id: str = "",
        lock: str = "",
        request_id: str = "",
    ) -> Execution:
        """Starts one run of a behavior, and returns at once."""
        return fetch(
            Execution,
            self._executions.InvokeBehavior,
            behavior_id=behavior_id,
            arguments=arguments,
            entity_id=entity_id,
            lock=lock,
            request_id=request_id or uuid4().hex,
        )

    def wait(self, execution_id: str) -> Execution:
        """Returns the execution once it is final, however long that takes and across restarts."""
        return from_message(Execution, self.connection.wait(execution_id))

    def log(self, execution_id: str, *, attempt: int = 0, follow: bool = False) -> Iterator[str]:
        """The pieces of an attempt's log. Default: the latest attempt.

        With `follow` it goes on, across outages, until that attempt has ended. If no attempt was
        named, it goes on through the retries until the execution is final.
        """
        request = execution_pb2.StreamLogRequest(
            execution_id=execution_id, attempt=attempt, follow=follow, later_attempts=not attempt
        )
        with closing(self.connection.log(request)) as messages:
            for message in messages:
                if message.text:
                    yield message.text

    def cancel(self, execution_id: str, *, only_if_waiting: bool = False) -> Execution:
        return fetch(
            Execution,
            self._executions.CancelExecution,
            execution_id=execution_id,
            only_if_waiting=only_if_waiting,
        )

    def get_execution(self, execution_id: str) -> Execution:
        return fetch(Execution, self._executions.GetExecution, execution_id=execution_id)

    def list_executions(self, **filters: Unpack[ExecutionFilter]) -> Iterator[Execution]:
        """The latest comes first: by due time, unless `order` is set."""
        return fetch_all(Execution, self._executions.ListExecutions, **filters)

    def watch(self, *, cursor: str = "", **filters: Unpack[EventFilter]) -> SyncWatch[Event]:
        """Every change of state from now, or from `cursor`: in order, once, across outages."""
        request = to_message(execution_pb2.WatchExecutionsRequest, cursor=cursor, **filters)
        return SyncWatch(self.connection, request, Event)

    def put_calendar(self, calendar_id: str, **options: Unpack[CalendarOptions]) -> Calendar:
        """Creates or replaces a calendar. It takes effect at once for all that name it."""
        calendar = {"calendar_id": calendar_id, **options}
        return fetch(Calendar, self._calendars.PutCalendar, calendar=calendar)

    def get_calendar(self, calendar_id: str) -> Calendar:
        return fetch(Calendar, self._calendars.GetCalendar, calendar_id=calendar_id)

    def list_calendars(self) -> Iterator[Calendar]:
        return fetch_all(Calendar, self._calendars.ListCalendars)

    def delete_calendar(self, calendar_id: str) -> None:
        send(self._calendars.DeleteCalendar, calendar_id=calendar_id)

    def put_namespace(self, namespace_id: str, **options: Unpack[NamespaceOptions]) -> Namespace:
        """Creates or replaces a namespace. `set_grant` gives it an owner."""
        namespace = {"namespace_id": namespace_id, **options}
        return fetch(Namespace, self._access.PutNamespace, namespace=namespace)

    def get_namespace(self, namespace_id: str) -> Namespace:
        return fetch(Namespace, self._access.GetNamespace, namespace_id=namespace_id)

    def list_namespaces(self) -> Iterator[Namespace]:
        return fetch_all(Namespace, self._access.ListNamespaces)

    def delete_namespace(self, namespace_id: str) -> None:
        send(self._access.DeleteNamespace, namespace_id=namespace_id)

    def set_grant(
        self, principal: str, level: AccessLevel | str, **target: Unpack[GrantTarget]
    ) -> Grant:
        grant = {"principal": principal, "level": level, **target}
        return fetch(Grant, self._access.SetGrant, grant=grant)

    def list_grants(self, **filters: Unpack[GrantFilter]) -> Iterator[Grant]:
        return fetch_all(Grant, self._access.ListGrants, **filters)

    def delete_grant(
        self, principal: str, level: AccessLevel | str | None = None, **target: Unpack[GrantTarget]
    ) -> None:
        """With no level, all that the principal has there."""
        grant = {"principal": principal, "level": level, **target}
        send(self._access.DeleteGrant, grant=grant)

    def put_alert(self, alert_id: str, behavior_id: str, **options: Unpack[AlertOptions]) -> Alert:
        """Creates or replaces an alert, whose notifications are runs of that behavior."""
        alert = {"alert_id": alert_id, "behavior_id": behavior_id, **options}
        return fetch(Alert, self._alerts.PutAlert, alert=alert)

    def get_alert(self, alert_id: str) -> Alert:
        return fetch(Alert, self._alerts.GetAlert, alert_id=alert_id)

    def list_alerts(self) -> Iterator[Alert]:
        return fetch_all(Alert, self._alerts.ListAlerts)

    def delete_alert(self, alert_id: str) -> None:
        send(self._alerts.DeleteAlert, alert_id=alert_id)

    def test_alert(self, alert_id: str) -> Execution:
        """Starts to send a sample notification, and returns at once."""
        return fetch(Execution, self._alerts.TestAlert, alert_id=alert_id)

    def status(self) -> Status:
        return from_message(Status, send(self._cluster.GetStatus))

    def list_workers(
        self, *, behavior_id: str = "", entity_id: str = "", only_gone: bool = False
    ) -> Iterator[WorkerInfo]:
        """Those that were seen in the last day."""
        return fetch_all(
            WorkerInfo,
            self._cluster.ListWorkers,
            behavior_id=behavior_id,
            entity_id=entity_id,
            only_gone=only_gone,
        )

    def list_audit_records(self, **filters: Unpack[AuditFilter]) -> Iterator[AuditRecord]:
        """The changes of every resource, newest first."""
        return fetch_all(AuditRecord, self._cluster.ListAuditRecords, **filters)

    def hold(self, note: str = "", **options: Unpack[HoldOptions]) -> Hold:
        """Stops scheduled attempts from starting, until its `end_time` or `release`."""
        return fetch(Hold, self._cluster.HoldDispatch, note=note, **options)

    def release(self, hold_id: str = "") -> None:
        send(self._cluster.ReleaseDispatch, hold_id=hold_id)

    def forecast(
        self, time: datetime | None = None, **options: Unpack[ForecastOptions]
    ) -> Forecast:
        """Says what would run and what would be skipped if dispatch went on now, or at `time`."""
        request = to_message(cluster_pb2.ForecastDispatchRequest, time=time, **options)
        return from_message(Forecast, self.connection.forecast(request))


def _executor_field(executor: AnyExecutor) -> str:
    fields = behavior_pb2.Behavior.DESCRIPTOR.oneofs_by_name["executor"].fields
    # The generated union has its members in the order of the oneof.
    for field, kind in zip(fields, get_args(AnyExecutor), strict=True):
        if isinstance(executor, kind):
            return str(field.name)
    raise ValueError(
        f"executor must be a record such as GrpcExecutor, not {type(executor).__name__}"
    )
