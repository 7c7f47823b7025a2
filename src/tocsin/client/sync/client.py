# Written by `make stubs`. Change client/client.py, not this file.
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
from tocsin.client.sync.connection import SyncConnection, Tls, listed, pages
from tocsin.client.sync.watch import SyncWatch
from tocsin.v1 import (
    access_pb2,
    alert_pb2,
    behavior_pb2,
    calendar_pb2,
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
        request = to_message(
            behavior_pb2.RegisterBehaviorRequest, behavior=behavior, keep_edits=keep_edits
        )
        return from_message(Behavior, (self._behaviors.RegisterBehavior(request)).behavior)

    def get_behavior(self, behavior_id: str) -> Behavior:
        request = behavior_pb2.GetBehaviorRequest(behavior_id=behavior_id)
        return from_message(Behavior, (self._behaviors.GetBehavior(request)).behavior)

    def list_behaviors(self) -> Iterator[Behavior]:
        request = behavior_pb2.ListBehaviorsRequest()
        for behavior in listed(self._behaviors.ListBehaviors, request):
            yield from_message(Behavior, behavior)

    def delete_behavior(self, behavior_id: str) -> None:
        request = behavior_pb2.DeleteBehaviorRequest(behavior_id=behavior_id)
        self._behaviors.DeleteBehavior(request)

    def create_schedule(self, schedule_id: str = "", **fields: Unpack[ScheduleFields]) -> Schedule:
        request = to_message(
            schedule_pb2.CreateScheduleRequest,
            schedule={"schedule_id": schedule_id, **fields},
            request_id=uuid4().hex,
        )
        return from_message(Schedule, (self._schedules.CreateSchedule(request)).schedule)

    def apply_schedules(
        self, schedules: Mapping[str, ScheduleFields], *, validate_only: bool = False
    ) -> list[Change]:
        """Creates or replaces up to 1,000 schedules, given by id, all or nothing."""
        request = to_message(
            schedule_pb2.ApplySchedulesRequest,
            schedules=[{**fields, "schedule_id": key} for key, fields in schedules.items()],
            validate_only=validate_only,
        )
        reply = self._schedules.ApplySchedules(request)
        return [from_message(Change, change) for change in reply.changes]

    def get_schedule(self, schedule_id: str) -> Schedule:
        request = schedule_pb2.GetScheduleRequest(schedule_id=schedule_id)
        return from_message(Schedule, (self._schedules.GetSchedule(request)).schedule)

    def list_schedules(self, **filters: Unpack[ScheduleFilter]) -> Iterator[Schedule]:
        request = to_message(schedule_pb2.ListSchedulesRequest, **filters)
        for schedule in listed(self._schedules.ListSchedules, request):
            yield from_message(Schedule, schedule)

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
        request = to_message(
            schedule_pb2.UpdateScheduleRequest,
            schedule={"schedule_id": schedule_id, "etag": etag, **changes},
            update_mask={"paths": list(changes)},
        )
        return from_message(Schedule, (self._schedules.UpdateSchedule(request)).schedule)

    def delete_schedule(self, schedule_id: str, *, etag: str = "") -> None:
        request = schedule_pb2.DeleteScheduleRequest(schedule_id=schedule_id, etag=etag)
        self._schedules.DeleteSchedule(request)

    def deactivate_schedule(self, schedule_id: str) -> Schedule:
        request = schedule_pb2.DeactivateScheduleRequest(schedule_id=schedule_id)
        return from_message(Schedule, (self._schedules.DeactivateSchedule(request)).schedule)

    def reactivate_schedule(self, schedule_id: str) -> Schedule:
        request = schedule_pb2.ReactivateScheduleRequest(schedule_id=schedule_id)
        return from_message(Schedule, (self._schedules.ReactivateSchedule(request)).schedule)

    def list_revisions(self, schedule_id: str, *, max_number: int = 0) -> Iterator[Revision]:
        """The definitions that it has had, newest first."""
        request = to_message(
            schedule_pb2.ListRevisionsRequest, schedule_id=schedule_id, max_number=max_number
        )
        for revision in listed(self._schedules.ListRevisions, request):
            yield from_message(Revision, revision)

    def rollback_schedule(self, schedule_id: str, number: int, *, etag: str = "") -> Schedule:
        """Gives it the definition of that revision. A deleted schedule comes back."""
        request = to_message(
            schedule_pb2.RollbackScheduleRequest, schedule_id=schedule_id, number=number, etag=etag
        )
        return from_message(Schedule, (self._schedules.RollbackSchedule(request)).schedule)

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
        request = to_message(
            schedule_pb2.BulkChangeSchedulesRequest,
            action=action,
            selector=selector,
            states=states,
            failing=failing,
            validate_only=validate_only,
            request_id=uuid4().hex,
        )
        results = listed(self._schedules.BulkChangeSchedules, request)
        return [from_message(BulkResult, result) for result in results]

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
        request = to_message(
            schedule_pb2.PreviewScheduleRequest,
            schedule={**fields, **timing},
            after=now,
            count=count,
            failing_attempts=failing_attempts,
        )
        return from_message(Preview, self._schedules.PreviewSchedule(request))

    def explain(self, schedule_id: str, time: datetime | None = None) -> Explanation:
        """Says what a schedule did at that time, or why it did nothing."""
        request = to_message(
            schedule_pb2.ExplainScheduleRequest, schedule_id=schedule_id, time=time
        )
        return from_message(Explanation, self._schedules.ExplainSchedule(request))

    def trigger(
        self,
        schedule_id: str,
        *,
        due_time: datetime | None = None,
        arguments: Arguments | None = None,
        request_id: str = "",
    ) -> Execution:
        """Starts a manual run of a schedule, and returns at once. `arguments` replace its own."""
        request = to_message(
            schedule_pb2.TriggerScheduleRequest,
            schedule_id=schedule_id,
            due_time=due_time,
            arguments=arguments,
            request_id=request_id or uuid4().hex,
        )
        return from_message(Execution, (self._schedules.TriggerSchedule(request)).execution)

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
        request = to_message(
            execution_pb2.InvokeBehaviorRequest,
            behavior_id=behavior_id,
            arguments=arguments,
            entity_id=entity_id,
            lock=lock,
            request_id=request_id or uuid4().hex,
        )
        return from_message(Execution, (self._executions.InvokeBehavior(request)).execution)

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
        request = execution_pb2.CancelExecutionRequest(
            execution_id=execution_id, only_if_waiting=only_if_waiting
        )
        return from_message(Execution, (self._executions.CancelExecution(request)).execution)

    def get_execution(self, execution_id: str) -> Execution:
        request = execution_pb2.GetExecutionRequest(execution_id=execution_id)
        return from_message(Execution, (self._executions.GetExecution(request)).execution)

    def list_executions(self, **filters: Unpack[ExecutionFilter]) -> Iterator[Execution]:
        """The latest comes first: by due time, unless `order` is set."""
        request = to_message(execution_pb2.ListExecutionsRequest, **filters)
        for execution in listed(self._executions.ListExecutions, request):
            yield from_message(Execution, execution)

    def watch(self, *, cursor: str = "", **filters: Unpack[EventFilter]) -> SyncWatch[Event]:
        """Every change of state from now, or from `cursor`: in order, once, across outages."""
        request = to_message(execution_pb2.WatchExecutionsRequest, cursor=cursor, **filters)
        return SyncWatch(self.connection, request, Event)

    def put_calendar(self, calendar_id: str, **options: Unpack[CalendarOptions]) -> Calendar:
        """Creates or replaces a calendar. It takes effect at once for all that name it."""
        calendar = {"calendar_id": calendar_id, **options}
        request = to_message(calendar_pb2.PutCalendarRequest, calendar=calendar)
        return from_message(Calendar, (self._calendars.PutCalendar(request)).calendar)

    def get_calendar(self, calendar_id: str) -> Calendar:
        request = calendar_pb2.GetCalendarRequest(calendar_id=calendar_id)
        return from_message(Calendar, (self._calendars.GetCalendar(request)).calendar)

    def list_calendars(self) -> Iterator[Calendar]:
        request = calendar_pb2.ListCalendarsRequest()
        for calendar in listed(self._calendars.ListCalendars, request):
            yield from_message(Calendar, calendar)

    def delete_calendar(self, calendar_id: str) -> None:
        request = calendar_pb2.DeleteCalendarRequest(calendar_id=calendar_id)
        self._calendars.DeleteCalendar(request)

    def put_namespace(self, namespace_id: str, **options: Unpack[NamespaceOptions]) -> Namespace:
        """Creates or replaces a namespace. `set_grant` gives it an owner."""
        namespace = {"namespace_id": namespace_id, **options}
        request = to_message(access_pb2.PutNamespaceRequest, namespace=namespace)
        return from_message(Namespace, (self._access.PutNamespace(request)).namespace)

    def get_namespace(self, namespace_id: str) -> Namespace:
        request = access_pb2.GetNamespaceRequest(namespace_id=namespace_id)
        return from_message(Namespace, (self._access.GetNamespace(request)).namespace)

    def list_namespaces(self) -> Iterator[Namespace]:
        request = access_pb2.ListNamespacesRequest()
        for namespace in listed(self._access.ListNamespaces, request):
            yield from_message(Namespace, namespace)

    def delete_namespace(self, namespace_id: str) -> None:
        request = access_pb2.DeleteNamespaceRequest(namespace_id=namespace_id)
        self._access.DeleteNamespace(request)

    def set_grant(
        self, principal: str, level: AccessLevel | str, **target: Unpack[GrantTarget]
    ) -> Grant:
        grant = {"principal": principal, "level": level, **target}
        request = to_message(access_pb2.SetGrantRequest, grant=grant)
        return from_message(Grant, (self._access.SetGrant(request)).grant)

    def list_grants(self, **filters: Unpack[GrantFilter]) -> Iterator[Grant]:
        request = to_message(access_pb2.ListGrantsRequest, **filters)
        for grant in listed(self._access.ListGrants, request):
            yield from_message(Grant, grant)

    def delete_grant(
        self, principal: str, level: AccessLevel | str | None = None, **target: Unpack[GrantTarget]
    ) -> None:
        """With no level, all that the principal has there."""
        grant = {"principal": principal, "level": level, **target}
        self._access.DeleteGrant(to_message(access_pb2.DeleteGrantRequest, grant=grant))

    def put_alert(self, alert_id: str, behavior_id: str, **options: Unpack[AlertOptions]) -> Alert:
        """Creates or replaces an alert, whose notifications are runs of that behavior."""
        alert = {"alert_id": alert_id, "behavior_id": behavior_id, **options}
        request = to_message(alert_pb2.PutAlertRequest, alert=alert)
        return from_message(Alert, (self._alerts.PutAlert(request)).alert)

    def get_alert(self, alert_id: str) -> Alert:
        request = alert_pb2.GetAlertRequest(alert_id=alert_id)
        return from_message(Alert, (self._alerts.GetAlert(request)).alert)

    def list_alerts(self) -> Iterator[Alert]:
        for alert in listed(self._alerts.ListAlerts, alert_pb2.ListAlertsRequest()):
            yield from_message(Alert, alert)

    def delete_alert(self, alert_id: str) -> None:
        self._alerts.DeleteAlert(alert_pb2.DeleteAlertRequest(alert_id=alert_id))

    def test_alert(self, alert_id: str) -> Execution:
        """Starts to send a sample notification, and returns at once."""
        request = alert_pb2.TestAlertRequest(alert_id=alert_id)
        return from_message(Execution, (self._alerts.TestAlert(request)).execution)

    def status(self) -> Status:
        return from_message(Status, self._cluster.GetStatus(cluster_pb2.GetStatusRequest()))

    def list_workers(self, *, behavior_id: str = "", entity_id: str = "") -> Iterator[WorkerInfo]:
        """Those that were seen in the last day."""
        request = cluster_pb2.ListWorkersRequest(behavior_id=behavior_id, entity_id=entity_id)
        for worker in listed(self._cluster.ListWorkers, request):
            yield from_message(WorkerInfo, worker)

    def list_audit_records(self, **filters: Unpack[AuditFilter]) -> Iterator[AuditRecord]:
        """The changes of every resource, newest first."""
        request = to_message(cluster_pb2.ListAuditRecordsRequest, **filters)
        for record in listed(self._cluster.ListAuditRecords, request):
            yield from_message(AuditRecord, record)

    def hold(self, note: str = "", **options: Unpack[HoldOptions]) -> Hold:
        """Stops scheduled attempts from starting, until its `end_time` or `release`."""
        request = to_message(cluster_pb2.HoldDispatchRequest, note=note, **options)
        return from_message(Hold, (self._cluster.HoldDispatch(request)).hold)

    def release(self, hold_id: str = "") -> None:
        self._cluster.ReleaseDispatch(cluster_pb2.ReleaseDispatchRequest(hold_id=hold_id))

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
