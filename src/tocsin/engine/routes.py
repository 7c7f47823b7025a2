"""Gathers what decides whether a behavior may start attempts: its executor and its limits."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from msgspec.structs import replace

from tocsin.delivery.call import Target
from tocsin.delivery.executors import Executors, first_tries
from tocsin.delivery.link import Link
from tocsin.domain.agenda import Agenda, RunSettings
from tocsin.domain.behavior import StoredBehavior, WorkerExecutor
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
from tocsin.domain.workers import ANY_ENTITY, no_worker
from tocsin.engine.context import Context
from tocsin.engine.polls import Poll, Polls
from tocsin.engine.roster import Roster
from tocsin.store import behaviors
from tocsin.store.transaction import Transaction

# A round under a limit makes 12 or 13. What a slow round leaves of a second's starts is lost for
# good, so there must be time to spare.
_TRIPS_PER_ROUND = 20
_PROBE_SECONDS = 1.0


@dataclass
class Route:
    """The way to one behavior's executor, for the length of one transaction."""

    settings: RunSettings
    way: Link | Polls | Obstacle
    target: Target | None = None
    concurrency_room: int = UNLIMITED
    rate_room: int = UNLIMITED
    rate: float = 0
    round_seconds: float = 0
    recent_starts: RecentStarts = ()
    update_time: datetime | None = None
    unserved: set[str] = field(default_factory=set)
    """The entities at hand whose workers are gone."""

    @property
    def polled(self) -> bool:
        return isinstance(self.way, Polls)

    @property
    def connected(self) -> bool:
        return isinstance(self.way, Link) and self.way.obstacle() is None

    def gate(self, replica_room: int, byte_room: int) -> Gate:
        """As it is for all of the behavior's runs. `carrier_for` adds what differs by entity."""
        if isinstance(self.way, Obstacle):
            return Gate(executor=self.way)
        obstacle, call_room = None, replica_room
        if isinstance(self.way, Link):
            obstacle, call_room = self.way.obstacle(), min(replica_room, self.way.room)
        return Gate(None, obstacle, self.concurrency_room, self.rate_room, call_room, byte_room)

    def carrier_for(self, agenda: Agenda, gate: Gate) -> tuple[Link | Poll | None, Gate]:
        """What would carry the agenda's attempts, and the gate as it is for that agenda."""
        if not isinstance(self.way, Polls):
            return None if isinstance(self.way, Obstacle) else self.way, gate
        spec = agenda.spec
        if poll := self.way.next_for(spec):
            room, worker_id = poll.room_for(agenda), poll.name.worker_id
            return poll, replace(gate, executor=None, worker_room=room, worker_id=worker_id)
        gone = no_worker(spec.entity_id) if spec.entity_id in self.unserved else None
        return None, replace(gate, executor=gone, worker_room=0)

    def note_starts(self, now: datetime, starts: int) -> None:
        self.recent_starts = with_starts(self.rate, self.recent_starts, now, starts)

    def wants_room(self, cause: WaitCause, now: datetime) -> bool:
        """Whether the end of an attempt could help a run that waits for this cause."""
        if cause is WaitCause.LIMIT:
            return self.reopens(now) is None
        capped = self.polled and self.concurrency_room < UNLIMITED
        return capped or cause in (WaitCause.MEMORY, WaitCause.LOCK)

    def reopens(self, now: datetime) -> datetime | None:
        """When its rate limit lets attempts through again, if it does not now."""
        if not self.rate:
            return None
        room, time = rate_room(self.rate, self.recent_starts, now, self.round_seconds)
        return time if room <= 0 else None


class Router:
    def __init__(
        self, context: Context, executors: Executors, polls: Polls, roster: Roster
    ) -> None:
        self._context = context
        self._polls = polls
        self._roster = roster
        self._executors = executors
        self._open_secrets = lru_cache(maxsize=behaviors.MOST_CACHED)(context.vault.open)

    async def routes(
        self, transaction: Transaction, behavior_ids: Collection[str]
    ) -> tuple[dict[str, Route], datetime]:
        """Locks the behaviors that have limits. Also returns the time, as of holding the locks."""
        stored = await behaviors.read(transaction, behavior_ids)
        routes = await self._connected({id: stored.get(id) for id in behavior_ids})
        limited = [behavior_id for behavior_id, found in stored.items() if found.behavior.limited]
        starts = await behaviors.lock_recent_starts(transaction, limited) if limited else {}
        capped = [id for id in limited if stored[id].behavior.max_concurrency]
        running = await behaviors.count_running(transaction, capped) if capped else {}
        now = await transaction.now()
        for behavior_id, recent in starts.items():
            behavior, route = stored[behavior_id].behavior, routes[behavior_id]
            if behavior.max_concurrency:
                route.concurrency_room = behavior.max_concurrency - running.get(behavior_id, 0)
            if behavior.max_starts_per_second:
                route.rate, route.recent_starts = behavior.max_starts_per_second, recent
                route.round_seconds = _TRIPS_PER_ROUND * self._context.database.clock.round_trip
                route.rate_room = rate_room(route.rate, recent, now, route.round_seconds)[0]
        return routes, now

    async def clear_routes(
        self, transaction: Transaction, behavior_ids: Collection[str]
    ) -> dict[str, Route]:
        """Those with no limit and a link that is up. Keeps the behaviors from being replaced."""
        stored = await behaviors.read(transaction, behavior_ids, "FOR KEY SHARE")
        unlimited = {id: it for id, it in stored.items() if not it.behavior.limited}
        return {id: it for id, it in (await self._connected(unlimited)).items() if it.connected}

    async def find_unserved(
        self,
        transaction: Transaction,
        routes: dict[str, Route],
        locked: Iterable[Agenda],
        now: datetime,
    ) -> None:
        """Tells the routes which of these agendas have no worker. Workers of a new behavior may
        still be starting, so theirs all count as served."""
        asked = {
            behavior_id: self._polls.entities(behavior_id)
            for behavior_id, route in routes.items()
            if route.polled and abs(now - (route.update_time or now)) > self._roster.absence
        }
        pairs = {
            (spec.behavior_id, spec.entity_id)
            for spec in (agenda.spec for agenda in (locked if asked else ()))
            if spec.behavior_id in asked
            and asked[spec.behavior_id].isdisjoint((spec.entity_id, ANY_ENTITY))
        }
        for behavior_id, entity_id in await self._roster.unserved(transaction, pairs, now):
            routes[behavior_id].unserved.add(entity_id)

    async def probe(self, stored: Mapping[str, StoredBehavior]) -> dict[str, Obstacle | None]:
        """What is in the way to each executor that is called. It waits for a try to connect."""
        ways = {name: self._route(name, behavior).way for name, behavior in stored.items()}
        links = {name: way for name, way in ways.items() if isinstance(way, Link)}
        await first_tries(links.values(), _PROBE_SECONDS)
        found = {
            name: it.down if it.tried.is_set() else it.obstacle() for name, it in links.items()
        }
        return found | {name: way for name, way in ways.items() if isinstance(way, Obstacle)}

    async def _connected(self, stored: Mapping[str, StoredBehavior | None]) -> dict[str, Route]:
        routes = {id: self._route(id, it) for id, it in stored.items()}
        await first_tries({route.way for route in routes.values() if isinstance(route.way, Link)})
        return routes

    def _route(self, behavior_id: str, stored: StoredBehavior | None) -> Route:
        settings = self._context.run_settings(stored)
        try:
            if stored is None:
                raise WrongState(f"behavior {behavior_id!r} cannot be read: register it again")
            secrets = self._open_secrets(behavior_id, stored.sealed_secrets)
            target = Target(stored.behavior, secrets, settings.lease, stored.allowed_hosts)
            if isinstance(stored.behavior.executor, WorkerExecutor):
                return Route(settings, self._polls, target, update_time=stored.update_time)
            return Route(settings, self._executors.link(target), target)
        except (TocsinError, ValueError, OSError) as error:
            return Route(settings, Obstacle(WaitCause.UNREACHABLE, str(error)))
