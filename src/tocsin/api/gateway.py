"""The one door to the API. Calls over gRPC, over HTTP and from the dashboard all pass here."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message

from tocsin.api import audit
from tocsin.api.admission import Admission
from tocsin.api.authentication import Authenticator, Credentials, same_token
from tocsin.api.services.access import AccessService
from tocsin.api.services.alerts import AlertService
from tocsin.api.services.behaviors import BehaviorService
from tocsin.api.services.calendars import CalendarService
from tocsin.api.services.cluster import ClusterService
from tocsin.api.services.executions import ExecutionService
from tocsin.api.services.schedules import ScheduleService
from tocsin.api.services.service import Service
from tocsin.api.time_slices import TimeSlices
from tocsin.domain import limits
from tocsin.domain.access import EXECUTOR, Audience, Caller, Permit, Rule, require_admin, rule_of
from tocsin.domain.errors import Checks, TocsinError, Unavailable
from tocsin.engine.operations.sessions import Sessions
from tocsin.engine.replica import Replica
from tocsin.sharing import Account, working_for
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
Result = TypeVar("Result")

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
    method.input_type.full_name: (method, service)
    for descriptor, service in SERVICES.items()
    for method in descriptor.methods
}
_POLLING = ("PollAttempts", "EndPolls")


@dataclass
class Incoming:
    """A request on its way in. It is read once its caller has a slot, and parsed in its turn."""

    kind: type[Message]
    read: Callable[[], Awaitable[bytes]]
    parse: Callable[[bytes], Awaitable[Message]]
    account: Account | None = None
    """Set once its caller is known, for the work of encoding the reply."""
    message: Message | None = None
    """Set once it is parsed."""


@dataclass
class _Admitted:
    method: str
    request: Message
    service: Service
    account: Account
    turn: AsyncExitStack
    """Closing it lets the account's next call begin."""


class Gateway:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._settings = replica.context.settings
        self.cluster_id = replica.context.identity.cluster_id
        self.sessions = Sessions(replica.context)
        self._authenticator = Authenticator(replica.context, self.sessions)
        self.authenticates = bool(self._settings.admin_token)
        self._admission = Admission()
        self._slices = TimeSlices()
        self.listen = self._settings.listen

    @property
    def ready(self) -> bool:
        return self._replica.serving

    async def call(
        self, request: Message | Incoming, kind: type[Response], credentials: Credentials
    ) -> Response:
        async with self._admitted(request, credentials) as call:
            permit, database = call.service.permit, self._replica.context.database
            by_attempt = permit.rule.audience is Audience.EXECUTOR
            lane = database.executors if by_attempt else database.users

            async def work() -> Any:
                try:
                    return await getattr(call.service, call.method)(call.request)
                except Unavailable:
                    # If it is run again, it is waiting for a lock, and must hold up no other.
                    await call.turn.aclose()
                    raise

            parsed = isinstance(request, Incoming)
            response: Response = await self._run(call.account, lane.serve(work), at_once=parsed)
            if isinstance(response, execution_pb2.WaitExecutionResponse):
                # The token may have been revoked during the wait.
                await self._authenticator.caller(credentials)
            if permit.rule.changes:
                audit.changed(call.method, permit.caller, call.request, response)
            return response

    async def stream(
        self, request: Message | Incoming, kind: type[Response], credentials: Credentials
    ) -> AsyncGenerator[Response, None]:
        """It ends with the first message after the caller's token was revoked."""
        async with (
            self._admitted(request, credentials) as call,
            aclosing(getattr(call.service, call.method)(call.request)) as messages,
        ):
            while True:
                try:
                    message = await self._run(call.account, anext(messages))
                except StopAsyncIteration:
                    return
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

    async def _run(
        self, account: Account, work: Awaitable[Result], *, at_once: bool = False
    ) -> Result:
        with working_for(account):
            return await self._slices.run(work, at_once=at_once)

    @asynccontextmanager
    async def _admitted(
        self, sent: Message | Incoming, credentials: Credentials
    ) -> AsyncIterator[_Admitted]:
        request, admission = (sent if isinstance(sent, Message) else None), self._admission
        kind = sent.kind if isinstance(sent, Incoming) else sent
        method, service_type = _METHODS[kind.DESCRIPTOR.full_name]
        rule = caller = None
        try:
            rule = rule_of(method.name)
            caller, account = await self._identify(method.name, rule, credentials)
            with ExitStack() as held:
                held.enter_context(admission.slot(account, method, admin=caller.admin))
                if isinstance(sent, Incoming):
                    sent.account = account
                    data = await self._run(account, sent.read(), at_once=True)
                else:
                    data = sent.SerializeToString()
                held.enter_context(admission.memory(account, len(data), admin=caller.admin))
                async with AsyncExitStack() as turn:
                    await turn.enter_async_context(admission.turn(account, method, len(data)))
                    if isinstance(sent, Incoming):
                        sent.message = await self._run(account, sent.parse(data))
                        sent = sent.message
                    request = sent
                    if rule.audience is Audience.ADMIN:
                        require_admin(caller, f"call {method.name}")
                    _check_texts(request)
                    service = self._service(service_type, Permit(caller, rule), credentials)
                    yield _Admitted(method.name, request, service, account, turn)
        except BaseException as error:
            audit.failed(method.name, rule, caller, request, error)
            raise

    async def _identify(
        self, method: str, rule: Rule, credentials: Credentials
    ) -> tuple[Caller, Account]:
        """Until a caller is known, it has the share of its address."""
        name = f"address {credentials.address}"
        if rule.audience is not Audience.EXECUTOR:
            caller = await self._authenticate(name, credentials)
            return caller, Account(caller.principal, for_attempts=method in _POLLING)
        # A report needs no bearer token. One that is valid only tells whose share it comes out of.
        with suppress(TocsinError):
            if credentials.token:
                name = (await self._authenticate(name, credentials)).principal
        return EXECUTOR, Account(name, for_attempts=True)

    async def _authenticate(self, address: str, credentials: Credentials) -> Caller:
        with self._admission.calls.holding(address), working_for(Account(address)):
            return await self._authenticator.caller(credentials)

    def _service(self, kind: type[Service], permit: Permit, credentials: Credentials) -> Service:
        replica = self._replica
        parts = replica.context, replica.feed, replica.interruptions, replica.workers
        return kind(
            *parts, replica.router, permit, partial(self._authenticator.caller, credentials)
        )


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
