"""A retry policy in words."""

from tocsin.domain.spans import format_span
from tocsin.v1 import retry_pb2
from tocsin.v1.retry_pb2 import RetryPolicy

_AFTERWARDS = {
    retry_pb2.AFTER_RETRIES_FOLLOW_SCHEDULE: "; then one attempt a due time until one succeeds",
    retry_pb2.AFTER_RETRIES_DEACTIVATE: "; then it is deactivated",
}


def describe_retries(policy: RetryPolicy) -> str:
    """`policy` has its defaults filled in, as `effective_retry_policy` does."""
    delay = policy.retry_delay.ToTimedelta()
    match policy.backoff:
        case retry_pb2.BACKOFF_EXPONENTIAL:
            longest = format_span(policy.max_retry_delay.ToTimedelta())
            pace = f"{format_span(delay)} apart, growing ×{policy.factor:g} to at most {longest}"
        case retry_pb2.BACKOFF_QUADRATIC:
            pace = f"with quadratic backoff (factor {policy.factor:g})"
        case _:
            pace = f"{format_span(delay)} apart" if delay else "at once"
    retries = f"up to {policy.max_retries:,}, {pace}"
    return (retries if policy.max_retries else "none") + _AFTERWARDS.get(policy.after_retries, "")
