"""What the workloads of one run share, and how they set a system up just before its due time."""

import math
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from bench.databases import Databases
from bench.plan import Plan
from bench.seeding import seed_idle
from bench.sizes import Sizes
from bench.systems import GRAPHILE, TOCSIN, Peer, Tocsin, start_peer, start_tocsin

System = Peer | Tocsin
Load = Callable[[System, Plan], Awaitable[None]]
Preparation = Callable[["Stage", str], Awaitable[None]]

_FIRST_GUESS = {
    TOCSIN: (0.2, 0.0004),
    GRAPHILE: (0.5, 0.0001),
    "APScheduler": (0.2, 0.0007),
    "PgQueuer": (0.2, 0.0003),
    "DBOS": (2.0, 0.002),
}
"""Seconds that loading takes: a fixed part, and a part for each schedule."""

_QUIET_SECONDS = 1
_WARM_UP_TICKS = 2
_TRIES = 5


@dataclass
class Stage:
    sizes: Sizes
    rounds: int
    systems: Sequence[str]
    databases: Databases
    until_the_end: AsyncExitStack
    _seeded: dict[tuple[int, Preparation | None], str] = field(default_factory=dict)
    _load_seconds: dict[tuple[str, int, Load | None], float] = field(default_factory=dict)

    async def seeded(self, schedules: int, then: Preparation | None = None) -> str:
        """The URL of a database with that many idle schedules and what `then` adds, made once."""
        if (schedules, then) not in self._seeded:
            url = await self.until_the_end.enter_async_context(self.databases.fresh())
            print(f"  seeding {schedules:,} schedules", file=sys.stderr)
            await seed_idle(url, schedules)
            if then:
                await then(self, url)
            self._seeded[schedules, then] = url
        return self._seeded[schedules, then]

    @asynccontextmanager
    async def loaded(
        self,
        name: str,
        count: int,
        ticks: int = 1,
        *,
        load: Load | None = None,
        extra_seconds: float = 0,
        url: str | None = None,
        **tocsin_options: object,
    ) -> AsyncIterator[tuple[System, Plan]]:
        """A new process with a plan that is about to be due, on a fresh database unless given one.

        `load` replaces the system's own, and is expected to take `extra_seconds` longer. If loading
        runs too close to the due time, it starts over with a later one.
        """
        fixed, each = _FIRST_GUESS[name]
        key = (name, count, load)
        self._load_seconds.setdefault(key, fixed + each * count + extra_seconds)
        margin = _QUIET_SECONDS if ticks == 1 else _WARM_UP_TICKS
        for _ in range(_TRIES):
            async with self._started(name, url, tocsin_options) as system:
                began = time.time()
                allowed = 1.3 * self._load_seconds[key]
                plan = Plan(count, math.ceil(began + allowed + margin), ticks)
                await (load(system, plan) if load else system.load(plan))
                self._load_seconds[key] = time.time() - began
                if time.time() + margin <= plan.first:
                    yield system, plan
                    return
                print("  loading took longer than expected: starting over", file=sys.stderr)
        raise TimeoutError(f"{name} did not load {count:,} schedules before they were due")

    @asynccontextmanager
    async def _started(self, name: str, url: str | None, options: dict) -> AsyncIterator[System]:
        async with AsyncExitStack() as stack:
            url = url or await stack.enter_async_context(self.databases.fresh())
            starting = start_tocsin(url, **options) if name == TOCSIN else start_peer(name, url)
            yield await stack.enter_async_context(starting)
