"""The lead: the span before a due time in which its round is already open.

Such a round decides as of the due time and writes its rows, and then only waits to commit. It holds
a lock on all that its decisions rest on, and rolls back as soon as anyone waits for one of them.
So a change always wins, wherever it is made, and whoever makes it need know nothing of the lead.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from tocsin.delivery.link import Link
from tocsin.domain.agenda import Agenda
from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.domain.limits import FIRST_TIME, LAST_TIME
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.engine.routes import Router
from tocsin.engine.sender import CallGroup, Sender
from tocsin.engine.starter import Starter
from tocsin.store import agendas, lead
from tocsin.store.clock import steady
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

_MOST_RUNS = 20_000
# It can give way only between batches.
_BATCH = 500
_MOST_BYTES = 8 * 1024 * 1024
_LONGEST = timedelta(seconds=3)
_SHORTEST = timedelta(milliseconds=50)
_SECONDS_AT_LEAST = 0.2
_SECONDS_PER_RUN = 0.0003
_ROUND_TRIPS = 20
_TRIPS_PER_BATCH = 5
_PAUSE_SECONDS = 0.1
# Well within the time for which a call first waits for a lock.
_LOOK_SECONDS = 0.02
# Of a link's room, this much is left to runs that start during the lead.
_SPARE = 0.1


class Lead:
    def __init__(self, context: Context, router: Router, starter: Starter, sender: Sender) -> None:
        self._router = router
        self._starter = starter
        self._sender = sender
        self._database = context.database
        self._clock = context.database.clock
        self._cycle = context.settings.schedule_cycle.total_seconds()
        self._seconds_per_run = _SECONDS_PER_RUN
        """More, if the last full batch was slow."""
        self._next = FIRST_TIME
        self._hinted = asyncio.Event()
        self._database.subscribers.append(self._on_hint)

    async def next_time(self) -> datetime:
        """Returns a due time once its lead has begun. A long lead goes before shorter ones."""
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            self._hinted.clear()
            self._next = LAST_TIME
            async with self._database.transaction(
                read_only=True, for_loop=True, batch=1
            ) as transaction:
                now = self._clock.now()
                runs = await lead.upcoming(transaction, now + _SHORTEST, now + _LONGEST, _MOST_RUNS)
            leads = {time: self._start_of_lead(time, count) for time, count in runs.items()}
            self._next = time = min(leads, key=leads.__getitem__, default=LAST_TIME)
            if time > now + _LONGEST:
                await self.wait_for_news(time - _LONGEST)
            elif not await self.wait_for_news(leads[time]):
                return time

    async def wait_for_news(self, until: datetime) -> bool:
        """Returns whether more may have become due by the time at hand."""
        seconds = self._clock.seconds_until(until)
        await loops.wait(self._hinted, min(seconds, self._cycle))
        return self._clock.seconds_until(until) > _PAUSE_SECONDS

    async def claim(
        self, time: datetime, transaction: Transaction, call_groups: list[CallGroup]
    ) -> None:
        """Takes what can already be decided as of `time`, and returns when that has come."""
        used: set[Link] = set()
        while True:
            idle = await lead.idle_until(transaction, time, _MOST_RUNS, _MOST_BYTES)
            routes = await self._router.clear_routes(transaction, {id for _, id in idle})
            links = {id: route.way for id, route in routes.items() if isinstance(route.way, Link)}
            wanted = _with_room(idle, links)
            if wanted and not used:
                await lead.keep_rules_still(transaction)
            for first in range(0, len(wanted), _BATCH):
                began, prepared = steady(), len(call_groups)
                locked, _ = await agendas.lock_free(transaction, wanted[first : first + _BATCH])
                now = max(time, await self._give_way_if_wanted(transaction, time))
                locked = [it for it in locked if _is_foreseeable(it, time, links)]
                used.update(links[agenda.spec.behavior_id] for agenda in locked)
                await self._starter.decide(transaction, locked, routes, now, call_groups)
                await self._sender.encode(call_groups[prepared:])
                if len(locked) == _BATCH:
                    self._seconds_per_run = max(_SECONDS_PER_RUN, 2 * (steady() - began) / _BATCH)
                if not self._has_time_for_more(time):
                    break
            if not used or await self.wait_out(transaction, time, used):
                return

    def _has_time_for_more(self, time: datetime) -> bool:
        left = self._clock.seconds_until(time - _SHORTEST)
        return left > _TRIPS_PER_BATCH * self._clock.round_trip

    async def _give_way_if_wanted(self, transaction: Transaction, time: datetime) -> datetime:
        """Returns the database's time."""
        if problem := self._database.health.find(ProblemCause.REPLICA_STOPPING):
            raise Unavailable(problem.detail, reason=ErrorReason.STOPPING)
        now, step, in_the_way = await transaction.read_clock_and(lead.IN_THE_WAY)
        # A step back may have been recorded just before this round began.
        if step or in_the_way or time - now > _LONGEST:
            raise Unavailable("the round gave way", reason=ErrorReason.LOCKED)
        return now

    async def wait_out(
        self, transaction: Transaction, time: datetime, links: Iterable[Link]
    ) -> bool:
        """Returns False if there is first more to look for.

        The database itself must say that the time has come. That shows this round to have had its
        locks until then. So no other round can have made the same attempts with the same start
        time, by which those of a doubtful commit are taken back.
        """
        look_again = self._clock.now() + timedelta(seconds=_PAUSE_SECONDS)
        while True:
            trip = self._clock.round_trip
            # The carried time lags by half a trip, and a question takes the other half to arrive.
            # One that arrives too soon costs another trip.
            left = self._clock.seconds_until(time) - 0.75 * trip
            await asyncio.sleep(left if left < _LOOK_SECONDS + 2 * trip else _LOOK_SECONDS)
            if any(link.down for link in links):
                raise Unavailable("an executor has gone", reason=ErrorReason.LOCKED)
            if (now := await self._give_way_if_wanted(transaction, time)) >= time:
                return True
            if self._hinted.is_set() and now > look_again and self._has_time_for_more(time):
                self._hinted.clear()
                return False

    def _start_of_lead(self, time: datetime, runs: int) -> datetime:
        seconds = _SECONDS_AT_LEAST + _ROUND_TRIPS * self._clock.round_trip
        return time - timedelta(seconds=seconds + self._seconds_per_run * runs)

    def _on_hint(self, hint: Hint) -> None:
        if hint.wake_time and hint.wake_time <= self._next:
            self._hinted.set()


def _with_room(idle: Iterable[tuple[str, str]], links: Mapping[str, Link]) -> list[str]:
    """The ids of as many of these schedules as their behaviors' links can spare room for."""
    room = Counter({link: link.room - int(_SPARE * link.most_calls) for link in links.values()})
    schedule_ids = []
    for schedule_id, behavior_id in idle:
        if (link := links.get(behavior_id)) and room[link] > 0:
            room[link] -= 1
            schedule_ids.append(schedule_id)
    return schedule_ids


def _is_foreseeable(agenda: Agenda, time: datetime, links: Mapping[str, Link]) -> bool:
    """It was idle when it was found, but may have been edited before it was locked."""
    waits = agenda.open or agenda.wait_cause or agenda.spec.rules.lock
    return agenda.wake_time == time and agenda.spec.behavior_id in links and not waits
