"""The brake: a behavior whose runs keep failing is held."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.access import SYSTEM
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.execution import Execution, ExecutionState, Reason
from tocsin.domain.holds import Hold, hold_id_of
from tocsin.domain.selector import Selector
from tocsin.domain.spans import format_span

_MOST_FAILURES = 1000


class HoldAfterFailures(Struct, frozen=True):
    count: int
    within: timedelta = timedelta(hours=1)


class CountedFailure(Struct, frozen=True):
    execution_id: str
    schedule_id: str
    time: datetime


def check_brake(behavior_id: str, brake: HoldAfterFailures | None) -> None:
    if brake is None:
        return
    with Checks() as check:
        # A hold whose id is too long for a request could never be released.
        called = "the id of its hold, failures:<behavior_id>,"
        check(limits.check_text, "hold_after_failures", hold_id_of(behavior_id), called)
        least = timedelta(seconds=1)
        check(limits.check_span, "hold_after_failures.within", brake.within, least=least)
        if not 1 <= brake.count <= _MOST_FAILURES:
            field = "hold_after_failures.count"
            raise Invalid(f"{field} must be from 1 to {_MOST_FAILURES:,}", field=field)


def changes_count(settled: Execution) -> bool:
    """Whether the outcome that it has just had is a failure, or makes up for one."""
    if not (settled.policy.failure_counts and settled.attempts):
        return False
    if settled.state is ExecutionState.SUCCEEDED:
        return len(settled.attempts) > 1
    never_sent = settled.planned_time > settled.attempts[-1].start_time
    too_late = settled.reason in (Reason.OUTDATED, Reason.WINDOW_CLOSED)
    taken_back = settled.wait_cause or (too_late and never_sent)
    return settled.state in (ExecutionState.RETRYING, ExecutionState.FAILED) and not taken_back


def recount(
    brake: HoldAfterFailures,
    counted: Iterable[CountedFailure],
    settled: Iterable[Execution],
    now: datetime,
) -> list[CountedFailure]:
    """A run counts once, from its first failed attempt until a retry succeeds.

    Were it to count only when its retries are spent, a bad change would by then have been tried
    everywhere.
    """
    failures = {f.execution_id: f for f in counted if now - f.time < brake.within}
    for run in settled:
        if run.state is ExecutionState.SUCCEEDED:
            failures.pop(run.execution_id, None)
        else:
            failures[run.execution_id] = CountedFailure(run.execution_id, run.schedule_id, now)
    return list(failures.values())


def hold_for(behavior_id: str, brake: HoldAfterFailures, failures: int, now: datetime) -> Hold:
    runs = "1 run" if failures == 1 else f"{failures:,} runs"
    return Hold(
        hold_id_of(behavior_id),
        Selector(behavior_id=behavior_id),
        note=f"{runs} failed within {format_span(brake.within)}",
        held_by=SYSTEM,
        create_time=now,
    )
