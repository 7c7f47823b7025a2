"""Which faults strike what, and when. A seed fixes the plan, but not how the processes race."""

import random
from enum import StrEnum
from itertools import islice

from msgspec import Struct

from tests.chaos.workload import EXECUTORS, REPLICAS

POSTGRES = "postgres"
# What a target is left for starting again and getting some work.
_REST_SECONDS = 2


class Kind(StrEnum):
    KILL_REPLICA = "replica killed"
    FREEZE_REPLICA = "replica frozen"
    STOP_REPLICA = "replica stopped"
    KILL_EXECUTOR = "executor killed"
    FREEZE_EXECUTOR = "executor frozen"
    STOP_EXECUTOR = "executor stopped"
    CRASH = "PostgreSQL crashed"
    CUT = "connections cut"
    BLACK_HOLE = "connections black-holed"


# Its weight, its targets and the most seconds that it lasts.
_KINDS = {
    Kind.KILL_REPLICA: (3, REPLICAS, 1),
    Kind.FREEZE_REPLICA: (4, REPLICAS, 6),
    Kind.STOP_REPLICA: (2, REPLICAS, 0.5),
    Kind.KILL_EXECUTOR: (2, EXECUTORS, 2),
    Kind.FREEZE_EXECUTOR: (2, EXECUTORS, 5),
    Kind.STOP_EXECUTOR: (1, EXECUTORS, 1),
    Kind.CRASH: (1, (POSTGRES,), 4),
    Kind.CUT: (4, REPLICAS, 0),
    Kind.BLACK_HOLE: (2, REPLICAS, 5),
}


class Fault(Struct, frozen=True):
    kind: Kind
    target: str
    after: float
    """Seconds from the start. It comes later if its target is not yet back from the one before."""
    seconds: float
    at_commit: bool


def draw_faults(seed, count, mean_gap=1.45):
    chance = random.Random(f"faults {seed}")
    faults, free_after, after = [], {}, 0
    for kind in islice(_deal(chance), count):
        _, targets, longest = _KINDS[kind]
        after += chance.uniform(0, 2 * mean_gap)
        free = [target for target in targets if free_after.get(target, 0) <= after]
        target = chance.choice(free or [min(targets, key=free_after.get)])
        seconds = chance.uniform(longest / 10, longest)
        at_commit = target in REPLICAS and chance.random() < 0.5
        faults.append(Fault(kind, target, after, seconds, at_commit))
        free_after[target] = max(after, free_after.get(target, 0)) + seconds + _REST_SECONDS
    return faults


def _deal(chance):
    """Each kind once, so that a short run has them all, and then by weight."""
    deck = list(Kind)
    while True:
        chance.shuffle(deck)
        yield from deck
        deck = [kind for kind, (weight, _, _) in _KINDS.items() for _ in range(weight)]
