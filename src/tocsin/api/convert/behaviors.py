"""Behaviors. Their write-only values come in, and never go out."""

from msgspec.structs import asdict

from tocsin.api.convert.retries import policy_message, read_policy
from tocsin.api.convert.scalars import Enumeration, duration, read_span, timestamp
from tocsin.delivery.endpoints import split_password
from tocsin.domain.behavior import (
    DEFAULT_TIMEOUT,
    Behavior,
    Executor,
    GrpcExecutor,
    Secrets,
    StoredBehavior,
    Tls,
    WebhookExecutor,
    WebhookFormat,
)
from tocsin.domain.errors import Invalid
from tocsin.engine.operations.views import Change
from tocsin.v1 import behavior_pb2 as pb
from tocsin.v1 import change_pb2

_FORMAT = Enumeration(WebhookFormat, pb.WebhookFormat)


def read_behavior(message: pb.Behavior) -> tuple[Behavior, Secrets]:
    executor: Executor
    if message.HasField("grpc"):
        executor = GrpcExecutor(message.grpc.address, message.grpc.batch, _read_tls(message.grpc))
        secrets = Secrets(message.secret, client_key=message.grpc.tls.client_key)
    elif message.HasField("webhook"):
        url, password = split_password(message.webhook.url)
        form = _FORMAT.read(message.webhook.format, "webhook.format") or WebhookFormat.STANDARD
        executor = WebhookExecutor(url, form, _read_tls(message.webhook))
        secrets = Secrets(message.secret, password, message.webhook.tls.client_key)
    else:
        raise Invalid("grpc.address or webhook.url is required: say where its executor is")
    timeout = read_span(message, "timeout")
    behavior = Behavior(
        message.behavior_id,
        executor,
        DEFAULT_TIMEOUT if timeout is None else timeout,
        read_policy(message),
        message.max_concurrency,
        message.max_starts_per_second,
        message.requires_entity,
        message.manual_only,
        message.idempotent,
    )
    return behavior, secrets


def behavior_message(stored: StoredBehavior) -> pb.Behavior:
    behavior, executor = stored.behavior, stored.behavior.executor
    tls = pb.Tls(**asdict(executor.tls)) if executor.tls else None
    grpc = webhook = None
    if isinstance(executor, GrpcExecutor):
        grpc = pb.GrpcExecutor(address=executor.address, batch=executor.batch, tls=tls)
    else:
        form = _FORMAT.number(executor.format)
        webhook = pb.WebhookExecutor(url=executor.url, format=form, tls=tls)
    return pb.Behavior(
        behavior_id=behavior.behavior_id,
        grpc=grpc,
        webhook=webhook,
        timeout=duration(behavior.timeout),
        retry_policy=policy_message(behavior.retry_policy),
        max_concurrency=behavior.max_concurrency,
        max_starts_per_second=behavior.max_starts_per_second,
        requires_entity=behavior.requires_entity,
        manual_only=behavior.manual_only,
        idempotent=behavior.idempotent,
        has_secret=behavior.has_secret,
        create_time=timestamp(stored.create_time),
        update_time=timestamp(stored.update_time),
    )


def change_message(change: Change) -> change_pb2.Change:
    return change_pb2.Change(id=change.resource_id, created=change.created, fields=change.fields)


def _read_tls(executor: pb.GrpcExecutor | pb.WebhookExecutor) -> Tls | None:
    if not executor.HasField("tls"):
        return None
    tls = executor.tls
    return Tls(tls.ca_certificate, tls.server_name, tls.client_certificate)
