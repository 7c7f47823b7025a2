"""Workers: what they ask for, who may ask for it, and when one counts as gone."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.gate import Obstacle, WaitCause

ANY_ENTITY = ""
MOST_PAIRS = 1000
DEFAULT_WAIT = timedelta(seconds=20)
# Proxies commonly give up on a call after a minute.
LONGEST_WAIT = timedelta(seconds=55)
REMEMBERED_FOR = timedelta(days=1)

_SHORTEST_ABSENCE = timedelta(seconds=10)


class Work(Struct, frozen=True, cache_hash=True):
    """The runs that a worker asks for."""

    behavior_ids: tuple[str, ...]
    entity_ids: tuple[str, ...]

    def pairs(self) -> Iterator[tuple[str, str]]:
        return product(set(self.behavior_ids), set(self.entity_ids or [ANY_ENTITY]))

    @property
    def size(self) -> int:
        return len(self.behavior_ids) * (len(self.entity_ids) or 1)


class WorkerName(Struct, frozen=True, array_like=True, cache_hash=True):
    """Workers choose their own ids, so an id is unique only with its principal."""

    worker_id: str
    principal: str


class WorkerInfo(Struct, frozen=True):
    worker_id: str
    principal: str
    behavior_ids: list[str]
    entity_ids: list[str]
    last_seen_time: datetime
    gone: bool


def absence(lease: timedelta) -> timedelta:
    """A worker that is silent for this long is gone. A busy one sends heartbeats more often."""
    return max(lease, _SHORTEST_ABSENCE)


def no_worker(entity_id: str) -> Obstacle:
    whose = f" for entity {entity_id!r}" if entity_id else ""
    return Obstacle(WaitCause.UNREACHABLE, f"no worker{whose} has lately asked for its runs")


def check_poll(name: WorkerName, work: Work, max_attempts: int, wait: timedelta) -> None:
    with Checks() as check:
        check(limits.check_name, "worker_id", name.worker_id)
        check(limits.check_count, "max_attempts", max_attempts, limits.REPORTED_ATTEMPTS)
        if wait > LONGEST_WAIT:
            check.add(Invalid(f"wait must be at most {LONGEST_WAIT.seconds}s", field="wait"))
        if not work.behavior_ids:
            raise Invalid("behavior_ids is required: say what it can run", field="behavior_ids")
        if work.size > MOST_PAIRS:
            raise Invalid(
                f"behavior_ids and entity_ids make {work.size:,} pairs; "
                f"the limit is {MOST_PAIRS:,}",
                field=("behavior_ids", "entity_ids"),
            )
        for behavior_id in work.behavior_ids:
            check(limits.check_name, "behavior_ids", behavior_id, "an id in behavior_ids")
        for entity_id in work.entity_ids:
            check(limits.check_name, "entity_ids", entity_id, "an id in entity_ids")
