"""Behaviors. Their write-only values come in, and never go out."""

from typing import get_args

from msgspec.structs import replace

from tocsin.api.convert.reading import from_message, naming_every_wrong_field
from tocsin.api.convert.writing import to_message
from tocsin.delivery.endpoints import check_executor, check_url
from tocsin.domain.behavior import (
    Behavior,
    Executor,
    Secrets,
    StoredBehavior,
    WebhookExecutor,
    check_behavior,
    usual_format,
)
from tocsin.domain.errors import Invalid
from tocsin.domain.secret_keeping import shown, with_webhook_sealed
from tocsin.v1 import behavior_pb2 as pb

_EXECUTORS = {kind.__struct_config__.tag: kind for kind in get_args(Executor)}
"""Each kind is tagged with the name of its field in the oneof."""


def read_behavior(message: pb.Behavior) -> tuple[Behavior, Secrets]:
    with naming_every_wrong_field(
        message,
        lambda rest: check_behavior(from_message(Behavior, rest, executor=None)),
        lambda rest: check_executor(_read_executor(rest)[0]),
    ):
        executor, secrets = _read_executor(message)
        return from_message(Behavior, message, executor=executor), secrets


def _read_executor(message: pb.Behavior) -> tuple[Executor, Secrets]:
    if not (name := message.WhichOneof("executor")):
        raise Invalid(
            "grpc.address, webhook.url, email.smtp_url or worker is required: say who runs it",
            field=("grpc.address", "webhook.url"),
        )
    executor = from_message(_EXECUTORS[name], getattr(message, name), f"{name}.")
    if isinstance(executor, WebhookExecutor):
        check_url(executor.url)
        if not message.webhook.format:
            executor = replace(executor, format=usual_format(executor.url))
    client_key = getattr(message, name).tls.client_key if executor.tls else ""
    return with_webhook_sealed(executor, Secrets(message.secret, client_key=client_key))


def behavior_message(stored: StoredBehavior) -> pb.Behavior:
    return definition_message(stored.behavior, stored)


def definition_message(behavior: Behavior, *more: object) -> pb.Behavior:
    executor = shown(behavior.executor)
    chosen = {str(executor.__struct_config__.tag): executor}
    return to_message(pb.Behavior, behavior, *more, **chosen)
