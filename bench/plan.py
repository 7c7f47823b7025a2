"""What should start and when, and how the starts that happened compare with that."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple


class Start(NamedTuple):
    """The moment at which a job's function began. Times are seconds since the epoch."""

    schedule_id: str
    due: float
    time: float


class Faults(NamedTuple):
    lost: int
    repeated: int
    early: int


@dataclass(frozen=True)
class Plan:
    """`count` schedules, each due at `first` and then every second, `ticks` times in all.

    A plan of one tick is a burst. Its schedules are daily, so each start plans a next run.
    """

    count: int
    first: int
    ticks: int = 1

    @property
    def last(self) -> int:
        return self.first + self.ticks - 1

    @property
    def is_burst(self) -> bool:
        return self.ticks == 1

    @property
    def schedule_ids(self) -> list[str]:
        return [f"job-{number:06}" for number in range(self.count)]

    @property
    def clock_fields(self) -> tuple[str, str, str]:
        """Cron's second, minute and hour, in UTC."""
        if not self.is_burst:
            return "*", "*", "*"
        due = datetime.fromtimestamp(self.first, UTC)
        return str(due.second), str(due.minute), str(due.hour)

    @property
    def cron(self) -> str:
        return " ".join(self.clock_fields) + " * * *"

    def measured(self, starts: Iterable[Start]) -> list[Start]:
        """Leaves out the ticks that a schedule has before and after the plan."""
        return [start for start in starts if self.first <= start.due <= self.last]

    def faults(self, starts: Sequence[Start]) -> Faults:
        seen = {(start.schedule_id, start.due) for start in starts}
        ticks = range(self.first, self.last + 1)
        return Faults(
            lost=sum((name, due) not in seen for name in self.schedule_ids for due in ticks),
            repeated=len(starts) - len(seen),
            early=sum(start.time < start.due for start in starts),
        )


def rate(starts: Sequence[Start]) -> float:
    """Starts a second, over the time from the due second to the last start."""
    return len(starts) / max(start.time - start.due for start in starts)


def lateness_ms(starts: Sequence[Start], percentile: int) -> float:
    """By nearest rank, so that it is the lateness of a start that happened."""
    ordered = sorted(start.time - start.due for start in starts)
    return 1000 * ordered[math.ceil(len(ordered) * percentile / 100) - 1]
