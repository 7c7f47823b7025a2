"""Where the database's clock has not simply run on, and what that means for stored times."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.execution import Execution

SMALLEST_STEP = timedelta(milliseconds=500)
SMALLEST_OUTAGE = timedelta(seconds=15)
_LARGE_STEP = timedelta(minutes=1)
_DOUBT = timedelta(hours=1)


class Jump(Struct, frozen=True):
    time: datetime
    """What the clock read just after it."""
    size: timedelta
    observed: bool
    """True for a step. Otherwise no replica was there, and it may as well have been an outage."""


def cutoff(jumps: Sequence[Jump], now: datetime, age: timedelta) -> datetime:
    """What was stamped before this is at least so old. `jumps` are the latest first.

    A jump ages nothing, so a clock that is wrong cannot make history expire.
    """
    earliest = time = now - age
    for jump in jumps:
        if time >= jump.time:
            break
        time -= jump.size
        earliest = min(earliest, time)
    return earliest


def undone(jumps: Sequence[Jump], now: datetime) -> list[Jump]:
    """The jumps forward that the clock has since gone back on, the earliest first.

    A clock that is corrected returns to the span that it leapt, or a little before it.
    """
    leaps, leapt_now = [], False
    for jump in reversed(jumps):
        # A jump that follows on from such a one has been undone with it.
        leapt_now = (
            jump.size > timedelta(0)
            and jump.time > now
            and (leapt_now or jump.time - now <= jump.size * 1.1)
        )
        if leapt_now:
            leaps.append(jump)
    return leaps


def doubtful(jumps: Sequence[Jump], now: datetime) -> bool:
    """Whether the clock has lately stepped far forward, which may yet be corrected."""
    return any(
        jump.observed and jump.size > _LARGE_STEP and now - _DOUBT < jump.time <= now
        for jump in jumps
    )


def moved(execution: Execution, step: timedelta) -> Execution:
    """An open execution after a step: it has as long to wait, or to run, as it had before."""
    attempts = execution.attempts
    if execution.running:
        *earlier, last = attempts
        planned_time, start_time = last.planned_time + step, last.start_time + step
        attempts = (*earlier, replace(last, planned_time=planned_time, start_time=start_time))
    return replace(
        execution,
        attempts=attempts,
        planned_time=execution.planned_time + step,
        lease_end=execution.lease_end and execution.lease_end + step,
        deadline=execution.deadline and execution.deadline + step,
        alive_time=execution.alive_time and execution.alive_time + step,
    )
