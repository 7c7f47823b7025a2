"""Retry policies."""

from tocsin.api.convert.scalars import Enumeration, duration, read_span
from tocsin.domain.retry import AfterRetries, Backoff, EffectivePolicy, RetryPolicy
from tocsin.v1 import behavior_pb2, retry_pb2, schedule_pb2

_BACKOFF = Enumeration(Backoff, retry_pb2.Backoff)
_AFTER_RETRIES = Enumeration(AfterRetries, retry_pb2.AfterRetries)


def read_policy(owner: behavior_pb2.Behavior | schedule_pb2.Schedule) -> RetryPolicy | None:
    if not owner.HasField("retry_policy"):
        return None
    message = owner.retry_policy
    return RetryPolicy(
        _BACKOFF.read(message.backoff, "retry_policy.backoff"),
        message.max_retries if message.HasField("max_retries") else None,
        read_span(message, "retry_delay", "retry_policy."),
        message.factor if message.HasField("factor") else None,
        read_span(message, "max_retry_delay", "retry_policy."),
        _AFTER_RETRIES.read(message.after_retries, "retry_policy.after_retries"),
    )


def policy_message(policy: RetryPolicy | EffectivePolicy | None) -> retry_pb2.RetryPolicy | None:
    if policy is None:
        return None
    return retry_pb2.RetryPolicy(
        backoff=_BACKOFF.number(policy.backoff),
        max_retries=policy.max_retries,
        retry_delay=duration(policy.retry_delay),
        factor=policy.factor,
        max_retry_delay=duration(policy.max_retry_delay),
        after_retries=_AFTER_RETRIES.number(policy.after_retries),
    )
