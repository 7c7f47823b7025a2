"""Relates the database's clock, which the run steps, to the machine's."""

from datetime import timedelta
from itertools import pairwise

from tests.chaos.plan import Kind


class Clock:
    def __init__(self, windows):
        self.windows = [window for window in windows if window.kind is Kind.STEP_CLOCK]
        self.offsets = {timedelta(0), *(window.offset for window in self.windows)}

    def machine_time(self, reading, near):
        """When the database's clock read so. The offsets are far apart, so `near` may be rough."""
        return min((reading - offset for offset in self.offsets), key=lambda t: abs(t - near))

    def window_at(self, time):
        """The step that had begun by then, and whose correction Tocsin had not yet followed."""
        return next((w for w in self.windows if w.start_time <= time <= w.end_time), None)


def lag(index, time):
    """How far the time that Tocsin went by may have been behind, at this time of the machine's.

    A replica that starts in the middle of a step goes on from the last time on record. The size
    of the step that it then records shows what it had lost.
    """
    clock, lags = index.clock, [timedelta(0)]
    if window := clock.window_at(time):
        for jump in index.evidence.jumps:
            after = clock.machine_time(jump.time, time)
            if jump.observed and clock.window_at(after) is window:
                lags.append(after - clock.machine_time(jump.time - jump.size, time))
    return max(lags)


def jumps(index):
    """No busy or frozen replica may take a late reply for a step."""
    for jump in index.evidence.jumps:
        during = (index.clock.window_at(jump.time - offset) for offset in index.clock.offsets)
        if jump.observed and not any(during):
            yield f"a step of {jump.size} to {jump.time:%F %T.%f} is on record, but there was none"


def overtaken(index, schedule_id, due):
    """Whether a step left this due time open, and the timetable changed before it was decided.

    It is open if the clock was wrong when it should have come, or if its skip was withdrawn.
    """
    withdrawn = any(e.event.due_time <= due <= e.time for e in index.withdrawn[schedule_id])
    window = index.clock.window_at(due)
    if not window and not withdrawn:
        return False
    since = window.start_time if window else due
    until = (index.clock.windows[-1] if withdrawn else window).end_time
    return any(
        since <= index.began(later) <= until
        and (earlier.active, earlier.schedule.timing) != (later.active, later.schedule.timing)
        for earlier, later in pairwise(index.versions[schedule_id])
    )
