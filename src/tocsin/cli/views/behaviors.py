"""Behaviors, for people."""

from tocsin.cli.table import Row
from tocsin.cli.terminal import facts, say
from tocsin.domain.spans import format_span
from tocsin.v1.behavior_pb2 import Behavior, WebhookFormat
from tocsin.v1.retry_pb2 import AfterRetries, Backoff, RetryPolicy
from tocsin.wording.enums import word
from tocsin.wording.times import stamp

HEADINGS = ("behavior", "executor")


def behavior_row(behavior: Behavior) -> Row:
    executor = behavior.grpc.address or behavior.webhook.url
    return Row([behavior.behavior_id, executor], _limits(behavior))


def show_behavior(behavior: Behavior, headline: str = "") -> None:
    say(headline, (behavior.behavior_id, "bold"))
    timeout = behavior.timeout.ToTimedelta()
    changed = behavior.HasField("update_time") and not headline
    facts(
        [
            ("Executor", _executor(behavior)),
            ("Secret", "stored" if behavior.has_secret else "none"),
            ("Timeout", format_span(timeout) if timeout else ""),
            ("Retries", _retry_flags(behavior.retry_policy)),
            ("Limits", _limits(behavior)),
            ("Changed", stamp(behavior.update_time) if changed else ""),
        ]
    )


def _executor(behavior: Behavior) -> str:
    if behavior.HasField("webhook"):
        signature = word(WebhookFormat, behavior.webhook.format) or "standard"
        return f"{behavior.webhook.url} ({signature} webhook)"
    tls = " over TLS" if behavior.grpc.HasField("tls") else ""
    return f"{behavior.grpc.address} (gRPC{tls}{', in batches' if behavior.grpc.batch else ''})"


def _retry_flags(policy: RetryPolicy) -> str:
    """Only what was set: the server fills in a policy's defaults for each schedule."""
    spans = {"retry_delay": policy.retry_delay, "max_retry_delay": policy.max_retry_delay}
    values = {
        "backoff": word(Backoff, policy.backoff),
        "max_retries": str(policy.max_retries),
        "factor": f"{policy.factor:g}",
        "after_retries": word(AfterRetries, policy.after_retries),
        **{name: format_span(span.ToTimedelta()) for name, span in spans.items()},
    }
    names = [field.name for field, _ in policy.ListFields()]
    return ", ".join(f"{name.replace('_', '-')} {values[name]}" for name in names)


def _limits(behavior: Behavior) -> str:
    limits = {
        f"{behavior.max_concurrency} at once": behavior.max_concurrency,
        f"{behavior.max_starts_per_second:g} starts a second": behavior.max_starts_per_second,
        "needs an entity": behavior.requires_entity,
        "manual only": behavior.manual_only,
    }
    return ", ".join(text for text, applies in limits.items() if applies)
