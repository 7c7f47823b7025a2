"""Relates the database's clock, which the run steps, to the machine's."""

from tests.chaos.plan import Kind
from tests.chaos.workload import LEASE


class Clock:
    def __init__(self, windows):
        self.steps = [window for window in windows if window.kind is Kind.STEP_CLOCK]

    def machine_time(self, reading, near):
        """When the database's clock read so. If it did twice, the time nearer to `near`."""
        # A replica carries its last reading forward, and so may date things by a step that is over.
        while_wrong = (
            reading - step.offset
            for step in self.steps
            if step.start_time <= reading - step.offset <= step.end_time + 2 * LEASE
        )
        return min((reading, *while_wrong), key=lambda time: abs(time - near))
