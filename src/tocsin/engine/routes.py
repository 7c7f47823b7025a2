"""Gathers what decides whether a behavior may start attempts: hold, executor and limits."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from tocsin.delivery.call import Target
from tocsin.delivery.executors import Executors, first_tries
from tocsin.delivery.link import Link
from tocsin.domain.agenda import RunSettings
from tocsin.domain.errors import TocsinError, WrongState
from tocsin.domain.gate import (
    UNLIMITED,
    Gate,
    Obstacle,
    RecentStarts,
    WaitCause,
    rate_room,
    with_starts,
)
from tocsin.engine.context import Context
from tocsin.store import behaviors, cluster
from tocsin.store.transaction import Transaction


@dataclass
class Route:
    """The way to one behavior's executor, for the length of one transaction."""

    settings: RunSettings
    held: bool
    way: tuple[Target, Link] | Obstacle
    concurrency_room: int = UNLIMITED
    rate_room: int = UNLIMITED
    rate: float = 0
    recent_starts: RecentStarts = ()

    def gate(self, replica_room: int, byte_room: int) -> Gate:
        if isinstance(self.way, Obstacle):
            return Gate(self.held, self.way)
        link = self.way[1]
        call_room = min(replica_room, link.room)
        return Gate(
            self.held, link.obstacle(), self.concurrency_room, self.rate_room, call_room, byte_room
        )

    def note_starts(self, now: datetime, starts: int) -> None:
        self.recent_starts = with_starts(self.rate, self.recent_starts, now, starts)

    def reopens(self, now: datetime) -> datetime | None:
        """When its rate limit lets attempts through again, if it does not now."""
        room, time = rate_room(self.rate, self.recent_starts, now) if self.rate else (1, now)
        return time if room <= 0 else None


class Router:
    def __init__(self, context: Context, executors: Executors) -> None:
        self._context = context
        self._executors = executors
        self._open_secrets = lru_cache(maxsize=behaviors.MOST_CACHED)(context.vault.open)

    async def routes(
        self, transaction: Transaction, behavior_ids: Collection[str]
    ) -> tuple[dict[str, Route], datetime]:
        """Locks the behaviors that have limits. Also returns the time, as of holding the locks."""
        context = self._context
        held = await cluster.hold(transaction) is not None
        stored = await behaviors.read(transaction, behavior_ids)
        routes = {}
        for behavior_id in behavior_ids:
            way: tuple[Target, Link] | Obstacle
            try:
                if behavior_id not in stored:
                    raise WrongState(f"behavior {behavior_id!r} cannot be read: register it again")
                secrets = self._open_secrets(behavior_id, stored[behavior_id].sealed_secrets)
                target = Target(stored[behavior_id].behavior, secrets, context.settings.lease)
                way = target, self._executors.link(target)
            except (TocsinError, ValueError, OSError) as error:
                way = Obstacle(WaitCause.UNREACHABLE, str(error))
            routes[behavior_id] = Route(context.run_settings(stored.get(behavior_id)), held, way)
        await first_tries(r.way[1] for r in routes.values() if not isinstance(r.way, Obstacle))

        limited = [behavior_id for behavior_id, found in stored.items() if found.behavior.limited]
        usage = await behaviors.lock_usage(transaction, limited) if limited else {}
        now = await transaction.now()
        for behavior_id, (running, recent) in usage.items():
            behavior, route = stored[behavior_id].behavior, routes[behavior_id]
            if behavior.max_concurrency:
                route.concurrency_room = behavior.max_concurrency - running
            if behavior.max_starts_per_second:
                route.rate, route.recent_starts = behavior.max_starts_per_second, recent
                route.rate_room = rate_room(route.rate, recent, now)[0]
        return routes, now
