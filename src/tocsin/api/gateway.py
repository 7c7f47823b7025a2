"""The one door to the API. Calls over gRPC and from the dashboard all pass through here."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message

from tocsin.api import audit
from tocsin.api.authentication import Authenticator, Credentials, same_token
from tocsin.api.services.access import AccessService
from tocsin.api.services.alerts import AlertService
from tocsin.api.services.behaviors import BehaviorService
from tocsin.api.services.calendars import CalendarService
from tocsin.api.services.cluster import ClusterService
from tocsin.api.services.executions import ExecutionService
from tocsin.api.services.schedules import ScheduleService
from tocsin.api.services.service import Service
from tocsin.domain import limits
from tocsin.domain.access import EXECUTOR, Audience, Permit, require_admin, rule_of
from tocsin.domain.errors import Checks, TocsinError
from tocsin.engine.operations.sessions import Sessions
from tocsin.engine.replica import Replica
from tocsin.v1 import (
    access_pb2,
    alert_pb2,
    behavior_pb2,
    calendar_pb2,
    cluster_pb2,
    execution_pb2,
    schedule_pb2,
)

Response = TypeVar("Response", bound=Message)

SERVICES: dict[ServiceDescriptor, type[Service]] = {
    module.DESCRIPTOR.services_by_name[service.__name__]: service
    for module, service in (
        (access_pb2, AccessService),
        (alert_pb2, AlertService),
        (behavior_pb2, BehaviorService),
        (calendar_pb2, CalendarService),
        (cluster_pb2, ClusterService),
        (execution_pb2, ExecutionService),
        (schedule_pb2, ScheduleService),
    )
}
_METHODS = {
    method.input_type.full_name: (method.name, service)
    for descriptor, service in SERVICES.items()
    for method in descriptor.methods
}


class Gateway:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._settings = replica.context.settings
        self.cluster_id = replica.context.identity.cluster_id
        self.sessions = Sessions(replica.context)
        self._authenticator = Authenticator(replica.context, self.sessions)
        self.authenticates = bool(self._settings.admin_token)

    @property
    def open_polls(self) -> int:
        return self._replica.workers.open_polls

    async def call(
        self, request: Message, kind: type[Response], credentials: Credentials
    ) -> Response:
        async with self._admitted(request, credentials) as (method, service):
            database = self._replica.context.database
            by_attempt = service.permit.rule.audience is Audience.EXECUTOR
            lane = database.executors if by_attempt else database.users
            response: Response = await lane.serve(lambda: getattr(service, method)(request))
            if isinstance(response, execution_pb2.WaitExecutionResponse):
                # The token may have been revoked during the wait.
                await self._authenticator.caller(credentials)
            if service.permit.rule.changes:
                audit.changed(method, service.permit.caller, request, response)
            return response

    async def stream(
        self, request: Message, kind: type[Response], credentials: Credentials
    ) -> AsyncGenerator[Response, None]:
        """It ends with the first message after the caller's token was revoked."""
        async with (
            self._admitted(request, credentials) as (method, service),
            aclosing(getattr(service, method)(request)) as messages,
        ):
            async for message in messages:
                await self._authenticator.caller(credentials)
                yield message

    async def metrics(self, credentials: Credentials) -> bytes:
        if not same_token(credentials.token, self._settings.metrics_token):
            caller = None
            try:
                caller = await self._authenticator.caller(credentials)
                require_admin(caller, "read the metrics")
            except TocsinError as error:
                audit.failed("metrics", None, caller, None, error)
                raise
        return await self._replica.metrics()

    @asynccontextmanager
    async def _admitted(
        self, request: Message, credentials: Credentials
    ) -> AsyncIterator[tuple[str, Service]]:
        method, service = _METHODS[request.DESCRIPTOR.full_name]
        rule = caller = None
        try:
            rule = rule_of(method)
            by_attempt = rule.audience is Audience.EXECUTOR
            caller = EXECUTOR if by_attempt else await self._authenticator.caller(credentials)
            if rule.audience is Audience.ADMIN:
                require_admin(caller, f"call {method}")
            _check_texts(request)
            replica, permit = self._replica, Permit(caller, rule)
            parts = replica.context, replica.feed, replica.interruptions, replica.workers
            reauthenticate = partial(self._authenticator.caller, credentials)
            yield method, service(*parts, replica.router, permit, reauthenticate)
        except BaseException as error:
            audit.failed(method, rule, caller, request, error)
            raise


def _check_texts(request: Message) -> None:
    """The ids, filters and notes that a request holds directly all have the same bounds."""
    value: Any
    with Checks() as check:
        for field, value in request.ListFields():
            if isinstance(value, str) and field.name not in ("page_token", "log"):
                check(limits.check_text, field.name, value)
            elif field.name == "schedule":
                check(limits.check_text, "schedule_id", value.schedule_id)
                check(limits.check_text, "behavior_id", value.behavior_id)
