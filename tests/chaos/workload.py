"""The executors, behaviors, schedules and alerts of a run."""

import random
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

SECOND = timedelta(seconds=1)
LEASE = 3 * SECOND
REPLICAS = ("replica-1", "replica-2", "replica-3")
# A gRPC call carries its lease, so a millisecond's difference tells which replica sent it.
LEASES = {name: LEASE + timedelta(milliseconds=n) for n, name in enumerate(REPLICAS)}
PLANNED_FAILURE = "failed on purpose"
SECRET = "whsec_" + "chaos+run" * 4

KITS = ("kit-1", "kit-2")
PLAIN = ("plain-1",)
WEBHOOKS = ("webhook-1", "webhook-2")
CALLED = KITS + PLAIN + WEBHOOKS
WORKERS = ("worker-1", "worker-2")
EXECUTORS = CALLED + WORKERS


class Route(Struct, frozen=True):
    """How a behavior's attempts get to its executors."""

    name: str
    protocol: str
    """`batch`, `execute`, `webhook` or `poll`."""
    executors: tuple[str, ...]
    proxied: bool = False


BATCHED, UNBATCHED, *_, PROXIED_WEBHOOK, ONE_WORKER, TWO_WORKERS = ROUTES = (
    Route("batched", "batch", KITS[:1]),
    Route("plain", "execute", PLAIN),
    Route("webhook", "webhook", WEBHOOKS[:1]),
    Route("proxied-grpc", "batch", KITS, proxied=True),
    Route("proxied-webhook", "webhook", WEBHOOKS, proxied=True),
    Route("one-worker", "poll", WORKERS[:1]),
    Route("two-workers", "poll", WORKERS),
)


class Behavior(Struct, frozen=True):
    name: str
    route: Route
    schedules: int
    longest: float
    """Its handler takes up to so many seconds."""
    failing: float = 0.05
    permanent: float = 0.1
    """The share of its failures that it calls permanent, unless it is a webhook."""
    timeout: timedelta = 10 * SECOND
    idempotent: bool = False
    max_concurrency: int = 0
    max_starts_per_second: int = 0
    detached: bool = False

    @property
    def behavior_id(self):
        return f"{self.route.name}.{self.name}"

    def message(self):
        return {
            "behavior_id": self.behavior_id,
            "timeout": self.timeout,
            "idempotent": self.idempotent,
            "max_concurrency": self.max_concurrency,
            "max_starts_per_second": self.max_starts_per_second,
        }


BEHAVIORS = [
    *(
        behavior
        for route in ROUTES
        for behavior in (
            Behavior("quick", route, 4, 0.05),
            Behavior("flaky", route, 3, 0.3, failing=0.5),
            # These are long enough to outlast a period, a lease and their timeout.
            Behavior("slow", route, 4, 5, timeout=4 * SECOND),
            Behavior("slow-idempotent", route, 3, 5, timeout=4 * SECOND, idempotent=True),
        )
    ),
    *(
        behavior
        for route in (BATCHED, UNBATCHED)
        for behavior in (
            Behavior("capped", route, 7, 1, max_concurrency=2, idempotent=True),
            Behavior("paced", route, 7, 0.05, max_starts_per_second=3),
        )
    ),
    Behavior("detached", BATCHED, 7, 5, detached=True),
]
RECEIVERS = [
    Behavior("receiver", route, 0, 0.2, permanent=0)
    for route in (BATCHED, UNBATCHED, PROXIED_WEBHOOK, TWO_WORKERS)
]


class Alert(Struct, frozen=True):
    alert_id: str
    receiver: Behavior
    group_for: timedelta

    def message(self):
        return {
            "alert_id": self.alert_id,
            "behavior_id": self.receiver.behavior_id,
            "selector": {"labels": {"alert": self.alert_id}},
            "group_for": self.group_for,
            # This is longer than any step of the clock, so nothing may be repeated.
            "repeat_every": timedelta(days=100),
        }


ALERTS = [
    Alert(f"alert-{number}", receiver, (number + 1) * SECOND / 4)
    for number, receiver in enumerate(RECEIVERS)
]
# An alert watches one schedule in so many, since a notification lists no more than 20.
_WATCHED_ONE_IN = 7
_LOCKS = 3
# For each child, the outcome that it follows, and whether its parent is the child before it.
_LINKS = (
    ("SUCCESS", False),
    ("SUCCESS", True),
    ("ANY", True),
    ("FAILURE", False),
    ("ANY", False),
    ("SUCCESS", False),
    ("SUCCESS", True),
)


class Timing(Struct, frozen=True):
    period: int
    """In seconds. It divides a minute."""
    cron_offset: int | None
    """A cron is due in each second that leaves this remainder. None stands for `every`."""

    @classmethod
    def draw(cls, chance):
        period = chance.choice([1, 2, 3, 3, 4, 5, 5])
        return cls(period, chance.choice([None, chance.randrange(period)]))

    def message(self):
        if self.cron_offset is None:
            return {"every": self.period * SECOND}
        return {"cron": f"{self.cron_offset}-59/{self.period} * * * * *"}


NO_TIMING = Timing(0, None)


class After(Struct, frozen=True):
    schedule_id: str
    outcome: str

    def message(self):
        outcome = f"AFTER_OUTCOME_{self.outcome}"
        return {"after": {"schedule_id": self.schedule_id, "outcome": outcome}}


class Schedule(Struct, frozen=True):
    schedule_id: str
    behavior: Behavior
    start_time: datetime
    timing: Timing
    jitter: timedelta = 0 * SECOND
    max_delay: timedelta = SECOND
    catch_up: str = "LATEST"
    overlap: str = "SKIP"
    max_retries: int = 0
    backoff: str = "FIXED"
    retry_delay: timedelta = SECOND
    revision: int = 0
    """Counts the edits. It is in the arguments, so an executor can log which one it was given."""
    alert_id: str = ""
    """The alert that watches it, if there is one of that name."""
    lock: str = ""
    start_within: timedelta | None = None
    after: After | None = None
    """It takes the place of `timing` and `start_time`."""

    def edited(self, timing):
        return replace(self, timing=timing, revision=self.revision + 1)

    def delay_before(self, retry):
        return self.retry_delay * (2 ** (retry - 1) if self.backoff == "EXPONENTIAL" else 1)

    def message(self):
        return (self.after or self.timing).message() | {
            "schedule_id": self.schedule_id,
            "behavior_id": self.behavior.behavior_id,
            "arguments": {"revision": self.revision},
            "labels": {"alert": self.alert_id},
            "start_time": None if self.after else self.start_time,
            "lock": self.lock,
            "start_within": self.start_within,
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
    deck = [behavior for behavior in BEHAVIORS for _ in range(behavior.schedules)]
    schedules = [_draw(chance, number, it, start_time) for number, it in enumerate(deck)]
    for number in range(1, len(deck), 6):
        schedules[number] = replace(schedules[number], start_within=chance.choice([1, 3]) * SECOND)
    for number in range(3, len(deck), 12):
        # One that gave up sooner would leave the line, and so might rightly never have a turn.
        lock = f"lock-{number // 12 % _LOCKS}"
        schedules[number] = replace(schedules[number], lock=lock, max_delay=15 * SECOND)
    roots = [schedule for schedule in schedules if schedule.behavior.name == "flaky"]
    for route, (outcome, extends) in zip(ROUTES, _LINKS, strict=True):
        behavior = next(b for b in BEHAVIORS if (b.route, b.name) == (route, "quick"))
        parent = schedules[-1] if extends else chance.choice(roots)
        child = _draw(chance, len(schedules), behavior, start_time)
        after = After(parent.schedule_id, outcome)
        schedules.append(replace(child, timing=NO_TIMING, jitter=0 * SECOND, after=after))
    schedules[-1] = replace(schedules[-1], start_within=3 * SECOND)
    return schedules


def _draw(chance, number, behavior, start_time):
    catch_up = chance.choice(["LATEST", "LATEST", "ALL"])
    overlaps = ["QUEUE", "REPLACE", "ALLOW"] + ["SKIP", "SKIP"] * (catch_up == "LATEST")
    return Schedule(
        schedule_id=f"{number:03}-{behavior.behavior_id}",
        behavior=behavior,
        start_time=start_time + chance.randrange(4) * SECOND / 4,
        timing=Timing.draw(chance),
        jitter=chance.choice([0, 0, 0, 0, 0.8]) * SECOND,
        max_delay=chance.choice([0.5, 1, 2, 4, 15]) * SECOND,
        catch_up=catch_up,
        overlap=chance.choice(overlaps),
        max_retries=chance.choice([0, 1, 3]),
        backoff=chance.choice(["FIXED", "EXPONENTIAL"]),
        retry_delay=chance.choice([0.05, 0.4]) * SECOND,
        alert_id=f"alert-{number % _WATCHED_ONE_IN}",
    )
