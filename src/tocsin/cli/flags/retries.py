"""The flags of a retry policy."""

from dataclasses import asdict, dataclass
from typing import Annotated

from cyclopts import Group, Parameter

from tocsin.cli.messages import assign
from tocsin.cli.values import Count, Span, choice
from tocsin.v1.retry_pb2 import BACKOFF_FIXED, AfterRetries, Backoff, RetryPolicy


@Parameter(name="*", group=Group("Retries", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class RetryFlags:
    backoff: Annotated[int | None, choice(Backoff)] = None
    """How the delay before a retry grows. Default fixed."""

    max_retries: Count = None
    """Retries of one run. 0 means at most once. Default 3, or 50 for quadratic."""

    retry_delay: Span = None
    """Fixed: every delay (default none). Exponential: the first (default 1s)."""

    factor: float | None = None
    """Exponential: the multiplier (default 2). Quadratic: k (default 10)."""

    max_retry_delay: Span = None
    """The cap on exponential delays. Default 1h."""

    after_retries: Annotated[int | None, choice(AfterRetries)] = None
    """What follows a run that failed for good."""

    def over(self, base: RetryPolicy | None = None) -> RetryPolicy | None:
        """`base` with these flags laid over it, or None if no flag was given."""
        policy = RetryPolicy()
        policy.CopyFrom(base or RetryPolicy())
        if self.backoff not in (None, policy.backoff or BACKOFF_FIXED):
            # They mean something else under each backoff.
            policy.ClearField("retry_delay")
            policy.ClearField("factor")
        return policy if assign(policy, **asdict(self)) else None


NO_RETRY_FLAGS = RetryFlags()
