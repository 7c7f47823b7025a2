"""Users edit a schedule while the clock goes wrong and right, and dispatch falls behind."""

import random
from datetime import timedelta

import pytest

from tests.domain.clock_world import DAY, HOUR, MINUTE, World
from tocsin.domain import editing
from tocsin.domain.agenda import ScheduleState

FALSE_TIMES = {"back": -60 * HOUR, "ahead": HOUR, "far ahead": 60 * DAY}
MOVES = [
    *["run", "wait", "reactivate", "retime"] * 2,
    *["correct"] * 3,
    *["deactivate", "skip", *FALSE_TIMES],
]


class Story(World):
    """It also knows the true time, and by that which due times have come."""

    def __init__(self):
        self.period = 3
        self.came, self.edits, self.false_spans = [], [], []
        self.ended_under = {}
        """For each execution, the period and the true time at its end."""
        super().__init__(cron="*/3 * * * *")
        self.now += MINUTE / 2
        self.run(4)

    @property
    def true_time(self):
        return self.now - self.offset

    @property
    def active(self):
        return self.agenda.state is not ScheduleState.DEACTIVATED

    def take(self, decision):
        super().take(decision)
        self.ended_under |= {
            e.execution_id: (self.period, self.true_time) for e in decision.changes
        }

    def make(self, move):
        self.now += timedelta(milliseconds=1)
        match move:
            case "run" | "wait":
                self.pass_a_minute(dispatching=move == "run")
                self.pass_a_minute(dispatching=move == "run")
            case "deactivate":
                self.edits.append(self.true_time)
                self.take(editing.deactivate(self.agenda, "ann", self.now))
            case "reactivate" if not self.active:
                self.edits.append(self.true_time)
                self.take(editing.reactivate(self.agenda, self.now))
                self.timed_since = max(self.timed_since, self.now)
            case "retime":
                self.edits.append(self.true_time)
                self.retime(cron=f"*/{5 - self.period} * * * *")
                self.period, self.timed_since = 5 - self.period, self.now
            case "skip" if self.agenda.future:
                self.take(editing.cancel(self.agenda, self.agenda.future, "ann", self.now))
            case "correct" if self.offset:
                self.set_clock(timedelta(0))
                self.false_spans.append((self.wrong_since, self.now))
            case _ if move in FALSE_TIMES and not self.offset:
                self.wrong_since = self.now
                self.set_clock(FALSE_TIMES[move])

    def pass_a_minute(self, *, dispatching):
        minute = (self.true_time + MINUTE).replace(second=0, microsecond=0)
        if self.active and minute.minute % self.period == 0:
            self.came.append(minute)
        if dispatching:
            self.run(1)
        else:
            self.now += MINUTE

    def names(self, record, due):
        """Whether it is a due time of the record's own timing, and not only in its span."""
        return due.minute % self.ended_under[record.execution_id][0] == 0

    def cancelled_after_it_came(self, due):
        return any(
            e.due_time <= due <= min(e.covers_until or e.due_time, true_end) and self.names(e, due)
            for e in self.ended
            if e.end_time < e.due_time
            for _, true_end in [self.ended_under[e.execution_id]]
        )

    def left_to_a_later_timing(self, due):
        """As the first promise allows, for a time that a false clock passed or skipped."""
        skipped = any(
            record.first <= due <= self.ended_under[record.execution_id][1]
            for record in self.withdrawn
        )
        spans = [(due, self.now)] if skipped else self.false_spans
        return any(a <= due <= b and a <= edit <= b for a, b in spans for edit in self.edits)


@pytest.mark.parametrize("seed", range(4))
def test_each_due_time_that_came_has_one_record(seed):
    draw = random.Random(seed)
    for _ in range(500):
        story, moves = Story(), [*draw.choices(MOVES, k=26), "correct"]
        for move in moves:
            story.make(move)
        story.run(20)
        assert len(story.started) == len(set(story.started)), moves
        for due in story.came:
            records = [it for it in story.records_of(due) if story.names(it, due)]
            assert len(records) <= 1, moves
            excused = story.cancelled_after_it_came(due) or story.left_to_a_later_timing(due)
            assert records or excused, moves
