"""Behaviors, for people."""

from tocsin.v1.behavior_pb2 import Behavior, WebhookFormat
from tocsin.v1.options_pb2 import SECTION_RETRIES
from tocsin.wording.enums import word
from tocsin.wording.inputs import inputs_of, other_facts
from tocsin.wording.values import format_duration

_WORDED = (
    *("grpc.address", "grpc.batch", "grpc.tls", "webhook.url", "webhook.format", "webhook.tls"),
    *("timeout", "retry_policy", "max_concurrency", "max_starts_per_second"),
    *("email.smtp_url", "worker", "requires_entity", "manual_only"),
)
"""The fields that have words of their own here. Any other is shown by its label."""


def behavior_facts(behavior: Behavior) -> list[tuple[str, str]]:
    """Its definition. A fact that does not apply has no text."""
    return [
        ("Executor", executor_of(behavior)),
        ("Secret", "stored" if behavior.has_secret else "none"),
        ("Timeout", format_duration(behavior.timeout) if behavior.HasField("timeout") else ""),
        ("Retries", _retry_flags(behavior)),
        ("Limits", limits_of(behavior)),
        *other_facts(behavior, _WORDED),
    ]


def executor_of(behavior: Behavior) -> str:
    if behavior.HasField("webhook"):
        signature = word(WebhookFormat, behavior.webhook.format) or "standard"
        return f"{behavior.webhook.url} ({signature} webhook)"
    if behavior.HasField("email"):
        return f"{behavior.email.smtp_url} (mail)"
    if behavior.HasField("worker"):
        return "workers"
    tls = " over TLS" if behavior.grpc.HasField("tls") else ""
    return f"{behavior.grpc.address} (gRPC{tls}{', in batches' if behavior.grpc.batch else ''})"


def _retry_flags(behavior: Behavior) -> str:
    """Only what was set: the server fills in a policy's defaults for each schedule."""
    fields = (field for field in inputs_of(Behavior.DESCRIPTOR) if field.section == SECTION_RETRIES)
    return ", ".join(f"{field.flag} {text}" for field in fields for text in field.texts(behavior))


def limits_of(behavior: Behavior) -> str:
    limits = {
        f"{behavior.max_concurrency} at once": behavior.max_concurrency,
        f"{behavior.max_starts_per_second:g} starts a second": behavior.max_starts_per_second,
        "needs an entity": behavior.requires_entity,
        "manual only": behavior.manual_only,
    }
    return ", ".join(text for text, applies in limits.items() if applies)
