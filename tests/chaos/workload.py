"""The behaviors and schedules of a run."""

import random
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

SECOND = timedelta(seconds=1)
LEASE = 3 * SECOND
SCHEDULES = 200
REPLICAS = ("replica-1", "replica-2", "replica-3")
# A call carries its lease, so a millisecond's difference tells an executor which replica sent it.
LEASES = {name: LEASE + timedelta(milliseconds=n) for n, name in enumerate(REPLICAS)}
BATCHED, PLAIN = EXECUTORS = ("batched-executor", "plain-executor")
PLANNED_FAILURE = "failed on purpose"


class Behavior(Struct, frozen=True):
    name: str
    executor: str
    share: int
    """Its weight among the schedules."""
    longest: float
    """Its handler takes up to so many seconds."""
    failing: float = 0.05
    timeout: timedelta = 10 * SECOND
    max_concurrency: int = 0
    max_starts_per_second: int = 0
    detached: bool = False

    @property
    def behavior_id(self):
        return f"{self.executor}.{self.name}"


BEHAVIORS = [
    behavior
    for executor in EXECUTORS
    for behavior in (
        Behavior("quick", executor, 7, 0.05),
        Behavior("flaky", executor, 3, 0.3, failing=0.5),
        # Long enough to outlast a period, a lease and its timeout.
        Behavior("slow", executor, 4, 5, timeout=4 * SECOND),
        Behavior("capped", executor, 2, 1, max_concurrency=2),
        Behavior("paced", executor, 2, 0.05, max_starts_per_second=3),
    )
] + [Behavior("detached", BATCHED, 3, 5, detached=True)]


class Schedule(Struct, frozen=True):
    schedule_id: str
    behavior: Behavior
    start_time: datetime
    period: int
    """In seconds. It divides a minute."""
    cron_offset: int | None
    """A cron is due in each second that leaves this remainder. None stands for `every`."""
    jitter: timedelta
    max_delay: timedelta
    catch_up: str
    overlap: str
    max_retries: int
    backoff: str
    retry_delay: timedelta

    def due_times(self, until):
        """By counting, so that a fault in Tocsin's timetable cannot hide itself."""
        due = self.start_time
        if self.cron_offset is not None:
            due = due.replace(microsecond=0)
            while due < self.start_time or due.second % self.period != self.cron_offset:
                due += SECOND
        while due <= until:
            yield due
            due += self.period * SECOND

    def created_at(self, moment):
        """The same schedule, without the due times that had passed by then."""
        passed = sum(1 for due in self.due_times(moment))
        return replace(self, start_time=self.start_time + passed * self.period * SECOND)

    def delay_before(self, retry):
        return self.retry_delay * (2 ** (retry - 1) if self.backoff == "EXPONENTIAL" else 1)

    def message(self):
        timing = {"every": self.period * SECOND}
        if self.cron_offset is not None:
            timing = {"cron": f"{self.cron_offset}-59/{self.period} * * * * *"}
        return timing | {
            "schedule_id": self.schedule_id,
            "behavior_id": self.behavior.behavior_id,
            "start_time": self.start_time,
            "jitter": self.jitter or None,
            "max_delay": self.max_delay,
            "catch_up": f"CATCH_UP_{self.catch_up}",
            "overlap": f"OVERLAP_{self.overlap}",
            "retry_policy": {
                "backoff": f"BACKOFF_{self.backoff}",
                "max_retries": self.max_retries,
                "retry_delay": self.retry_delay,
            },
        }


def draw_schedules(seed, start_time):
    chance = random.Random(f"schedules {seed}")
    deck = [behavior for behavior in BEHAVIORS for _ in range(behavior.share)]
    schedules = []
    for number in range(SCHEDULES):
        behavior = deck[number % len(deck)]
        period = chance.choice([1, 2, 3, 3, 4, 5, 5])
        catch_up = chance.choice(["LATEST", "LATEST", "ALL"])
        overlaps = ["QUEUE", "REPLACE", "ALLOW"] + ["SKIP", "SKIP"] * (catch_up == "LATEST")
        schedules.append(
            Schedule(
                schedule_id=f"{number:03}-{behavior.name}",
                behavior=behavior,
                start_time=start_time + chance.randrange(4) * SECOND / 4,
                period=period,
                cron_offset=chance.choice([None, chance.randrange(period)]),
                jitter=chance.choice([0, 0, 0, 0, 0.8]) * SECOND,
                max_delay=chance.choice([0.5, 1, 2, 4, 15]) * SECOND,
                catch_up=catch_up,
                overlap=chance.choice(overlaps),
                max_retries=chance.choice([0, 1, 3]),
                backoff=chance.choice(["FIXED", "EXPONENTIAL"]),
                retry_delay=chance.choice([0.05, 0.4]) * SECOND,
            )
        )
    return schedules
