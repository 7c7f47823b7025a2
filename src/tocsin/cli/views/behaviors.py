"""Behaviors, for people."""

from tocsin.cli.table import Row
from tocsin.cli.terminal import facts, say
from tocsin.v1.behavior_pb2 import Behavior, WebhookFormat
from tocsin.v1.options_pb2 import SECTION_RETRIES
from tocsin.wording.enums import word
from tocsin.wording.inputs import inputs_of, other_facts
from tocsin.wording.times import stamp
from tocsin.wording.values import format_duration

HEADINGS = ("behavior", "executor")

_WORDED = (
    *("grpc.address", "grpc.batch", "grpc.tls", "webhook.url", "webhook.format", "webhook.tls"),
    *("timeout", "retry_policy", "max_concurrency", "max_starts_per_second"),
    *("email.smtp_url", "worker", "requires_entity", "manual_only"),
)
"""The fields that have words of their own here. Any other is shown by its label."""


def behavior_row(behavior: Behavior) -> Row:
    executor = behavior.grpc.address or behavior.webhook.url or _executor(behavior)
    return Row([behavior.behavior_id, executor], _limits(behavior))


def show_behavior(behavior: Behavior, headline: str = "") -> None:
    say(headline, (behavior.behavior_id, "bold"))
    changed = behavior.HasField("update_time") and not headline
    facts(
        [
            ("Executor", _executor(behavior)),
            ("Secret", "stored" if behavior.has_secret else "none"),
            ("Timeout", format_duration(behavior.timeout) if behavior.HasField("timeout") else ""),
            ("Retries", _retry_flags(behavior)),
            ("Limits", _limits(behavior)),
            *other_facts(behavior, _WORDED),
            ("Changed", stamp(behavior.update_time) if changed else ""),
        ]
    )


def _executor(behavior: Behavior) -> str:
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


def _limits(behavior: Behavior) -> str:
    limits = {
        f"{behavior.max_concurrency} at once": behavior.max_concurrency,
        f"{behavior.max_starts_per_second:g} starts a second": behavior.max_starts_per_second,
        "needs an entity": behavior.requires_entity,
        "manual only": behavior.manual_only,
    }
    return ", ".join(text for text, applies in limits.items() if applies)
