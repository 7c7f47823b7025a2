"""Retry policies: their defaults, their delays, and when to give up."""

import math
from datetime import timedelta
from enum import StrEnum

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.execution import Reason
from tocsin.domain.outcome import Failed

_LARGEST_FACTOR = 1000


class Backoff(StrEnum):
    FIXED = "FIXED"
    EXPONENTIAL = "EXPONENTIAL"
    QUADRATIC = "QUADRATIC"


class AfterRetries(StrEnum):
    RETRY_AGAIN = "RETRY_AGAIN"
    FOLLOW_SCHEDULE = "FOLLOW_SCHEDULE"
    DEACTIVATE = "DEACTIVATE"


class RetryPolicy(Struct, frozen=True, omit_defaults=True):
    """A policy as its user wrote it."""

    backoff: Backoff | None = None
    max_retries: int | None = None
    retry_delay: timedelta | None = None
    factor: float | None = None
    max_retry_delay: timedelta | None = None
    after_retries: AfterRetries | None = None


class EffectivePolicy(Struct, frozen=True):
    """A policy with every default filled in."""

    backoff: Backoff
    max_retries: int = 3
    retry_delay: timedelta = timedelta(0)
    factor: float = 1
    max_retry_delay: timedelta = timedelta(hours=1)
    after_retries: AfterRetries = AfterRetries.RETRY_AGAIN

    def delay(self, retry: int) -> timedelta:
        """The wait before the given retry, which counts from 1."""
        match self.backoff:
            case Backoff.FIXED:
                return self.retry_delay
            case Backoff.EXPONENTIAL:
                # Growth beyond e^100 is past any cap, and would soon overflow a float.
                overflows = (retry - 1) * math.log(self.factor) > 100
                growth = math.exp(100) if overflows else self.factor ** (retry - 1)
                seconds = self.retry_delay.total_seconds() * growth
                return timedelta(seconds=min(seconds, self.max_retry_delay.total_seconds()))
            case Backoff.QUADRATIC:
                seconds = (2 * retry - 1) * self.factor**2
                return timedelta(seconds=seconds if seconds < 60 else seconds // 60 * 60)

    def deactivates(self, retry_counter: int) -> bool:
        return self.after_retries is AfterRetries.DEACTIVATE and retry_counter > self.max_retries


_DEFAULTS = {
    Backoff.FIXED: EffectivePolicy(Backoff.FIXED),
    Backoff.EXPONENTIAL: EffectivePolicy(
        Backoff.EXPONENTIAL, retry_delay=timedelta(seconds=1), factor=2
    ),
    Backoff.QUADRATIC: EffectivePolicy(
        Backoff.QUADRATIC, max_retries=50, factor=10, after_retries=AfterRetries.FOLLOW_SCHEDULE
    ),
}
# 1, 8 and 64 s, which outlasts a deploy or a proxy's blip.
_UNNAMED = EffectivePolicy(Backoff.EXPONENTIAL, retry_delay=timedelta(seconds=1), factor=8)


def effective_policy(*choices: RetryPolicy | None) -> EffectivePolicy:
    """The first policy that was given, taken whole."""
    given = next((policy for policy in choices if policy is not None), RetryPolicy())
    named = given.backoff or given.retry_delay is not None
    default = _DEFAULTS[given.backoff or Backoff.FIXED] if named else _UNNAMED
    return EffectivePolicy(
        default.backoff,
        default.max_retries if given.max_retries is None else given.max_retries,
        default.retry_delay if given.retry_delay is None else given.retry_delay,
        given.factor or default.factor,
        default.max_retry_delay if given.max_retry_delay is None else given.max_retry_delay,
        given.after_retries or default.after_retries,
    )


def check_policy(policy: RetryPolicy | None) -> None:
    if policy is None:
        return
    with Checks() as check:
        retries = policy.max_retries or 0
        check(limits.check_count, "retry_policy.max_retries", retries, limits.RETRIES)
        check(limits.check_span, "retry_policy.retry_delay", policy.retry_delay)
        check(limits.check_span, "retry_policy.max_retry_delay", policy.max_retry_delay)
        check(_check_factor, policy)


def _check_factor(policy: RetryPolicy) -> None:
    field = "retry_policy.factor"
    if policy.factor is None:
        return
    if policy.backoff is None and policy.retry_delay is not None:
        message = f"{field} needs a backoff: set EXPONENTIAL or QUADRATIC"
        raise Invalid(message, field=(field, "retry_policy.backoff"))
    least = 1 if policy.backoff in (None, Backoff.EXPONENTIAL) else 0.01
    if not least <= policy.factor <= _LARGEST_FACTOR:
        raise Invalid(f"{field} must be from {least} to {_LARGEST_FACTOR:,}", field=field)


class Streak(Struct, frozen=True):
    """A schedule's failures since its last success."""

    retry_counter: int
    retries_spent: bool
    """One of its executions has already failed for good."""


def after_failure(
    policy: EffectivePolicy,
    failure: Failed,
    attempt: int,
    streak: Streak,
    period: timedelta | None,
) -> timedelta | Reason:
    """The wait before the next attempt, or why there is none.

    `streak` includes this failure. `period` is None if no later due time may take over.
    """
    if failure.permanent:
        return Reason.PERMANENT_FAILURE
    following = streak.retries_spent and policy.after_retries is AfterRetries.FOLLOW_SCHEDULE
    if attempt > policy.max_retries or following or policy.deactivates(streak.retry_counter):
        return Reason.RETRIES_EXHAUSTED
    delay = policy.delay(attempt)
    if period is not None and delay > period:
        return Reason.GAVE_WAY
    return max(delay, min(failure.retry_after or timedelta(0), policy.max_retry_delay))
