"""A retry policy in words."""

from tocsin.v1 import retry_pb2
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.wording.values import format_duration

_AFTERWARDS = {
    retry_pb2.AFTER_RETRIES_FOLLOW_SCHEDULE: "; then one attempt a due time until one succeeds",
    retry_pb2.AFTER_RETRIES_DEACTIVATE: "; then it is deactivated",
}


def describe_retries(policy: RetryPolicy) -> str:
    """`policy` has its defaults filled in, as `effective_retry_policy` does."""
    if not policy.max_retries:
        return "none"
    delay = format_duration(policy.retry_delay)
    match policy.backoff:
        case retry_pb2.BACKOFF_EXPONENTIAL:
            longest = format_duration(policy.max_retry_delay)
            pace = f"{delay} apart, growing ×{policy.factor:g} to at most {longest}"
        case retry_pb2.BACKOFF_QUADRATIC:
            pace = f"with quadratic backoff (factor {policy.factor:g})"
        case _:
            pace = f"{delay} apart" if policy.retry_delay.ToTimedelta() else "at once"
    return f"up to {policy.max_retries:,}, {pace}"


def describe_afterwards(policy: RetryPolicy) -> str:
    """The end of that sentence. Empty if the next due time is simply retried in its turn."""
    return _AFTERWARDS.get(policy.after_retries, "")
