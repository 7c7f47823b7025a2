"""Which faults strike what, and when. A seed fixes the plan, but not how the processes race."""

import random
from datetime import timedelta
from enum import StrEnum
from itertools import islice

from msgspec import Struct

from tests.chaos.workload import CALLED, EXECUTORS, KITS, REPLICAS, ROUTES, WEBHOOKS, WORKERS
from tests.faults.steps import Step

POSTGRES, CLOCK = "postgres", "clock"
PROXIES = tuple(route.name for route in ROUTES if route.proxied)
FLEETS = {"replicas": REPLICAS, "kits": KITS, "webhooks": WEBHOOKS, "workers": WORKERS}
"""What a deploy restarts, one after the other."""

# What a target is left for starting again and getting some work.
_REST_SECONDS = 2


class Kind(StrEnum):
    KILL_REPLICA = "replica killed"
    FREEZE_REPLICA = "replica frozen"
    STOP_REPLICA = "replica stopped"
    DEPLOY_REPLICAS = "replicas deployed"
    KILL_EXECUTOR = "executor killed"
    KILL_WORKER = "worker killed"
    FREEZE_EXECUTOR = "executor frozen"
    STOP_EXECUTOR = "executor stopped"
    DEPLOY_EXECUTORS = "executors deployed"
    RELOAD_NGINX = "nginx reloaded"
    CRASH = "PostgreSQL crashed"
    FAILOVER = "PostgreSQL failed over"
    STEP_CLOCK = "clock stepped"
    CUT = "connections cut"
    BLACK_HOLE = "connections black-holed"


DATABASE_LOSSES = {Kind.CRASH, Kind.FAILOVER}

# Its weight, its targets and the most seconds that it lasts.
_KINDS = {
    Kind.KILL_REPLICA: (5, REPLICAS, 1),
    Kind.FREEZE_REPLICA: (5, REPLICAS, 6),
    Kind.STOP_REPLICA: (1, REPLICAS, 0.5),
    Kind.DEPLOY_REPLICAS: (1, ("replicas",), 0.3),
    Kind.KILL_EXECUTOR: (4, CALLED, 2),
    # After 10 s a worker counts as gone, and its runs wait for another cause.
    Kind.KILL_WORKER: (2, WORKERS, 13),
    Kind.FREEZE_EXECUTOR: (5, EXECUTORS, 5),
    Kind.STOP_EXECUTOR: (2, EXECUTORS, 1),
    Kind.DEPLOY_EXECUTORS: (2, ("kits", "webhooks", "workers"), 0.3),
    Kind.RELOAD_NGINX: (3, PROXIES, 0),
    Kind.CRASH: (1, (POSTGRES,), 3),
    Kind.FAILOVER: (1, (POSTGRES,), 1),
    Kind.STEP_CLOCK: (2, (CLOCK,), 4),
    Kind.CUT: (8, REPLICAS, 0),
    Kind.BLACK_HOLE: (3, REPLICAS, 5),
}
_OFFSETS = (timedelta(minutes=1), timedelta(days=60), timedelta(hours=-1))
_AIMS = (Step.PREPARED, Step.CLAIMED, Step.COMMITTED, Step.COMMITTED, Step.ANSWERED, Step.RECORDED)


class Fault(Struct, frozen=True):
    kind: Kind
    target: str
    after: float
    """Seconds from the start. It comes later if its target is not yet back from the one before."""
    seconds: float
    aim: Step | None
    offset: timedelta
    """How wrong the clock is, if it is a step of the clock."""


def draw_faults(seed, count, mean_gap=0.8):
    chance = random.Random(f"faults {seed}")
    faults, free_after, after = [], {}, 0
    for kind in islice(_deal(chance), count):
        _, targets, longest = _KINDS[kind]
        after += chance.uniform(0, 2 * mean_gap)
        free = [target for target in targets if free_after.get(target, 0) <= after]
        target = chance.choice(free or [min(targets, key=free_after.get)])
        seconds = chance.uniform(longest / 10, longest)
        aim = chance.choice(_AIMS) if target in REPLICAS and chance.random() < 2 / 3 else None
        faults.append(Fault(kind, target, after, seconds, aim, chance.choice(_OFFSETS)))
        free_after[target] = max(after, free_after.get(target, 0)) + seconds + _REST_SECONDS
    return faults


def _deal(chance):
    """Each kind once, so that a short run has them all, and then by weight."""
    deck = list(Kind)
    while True:
        chance.shuffle(deck)
        yield from deck
        deck = [kind for kind, (weight, _, _) in _KINDS.items() for _ in range(weight)]
