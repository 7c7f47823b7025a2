"""Starts runs on time. Every replica does this; row locks keep them from doing the same work.

A round is one transaction: lock what is due, see which executors are ready, decide, commit. Only
then are the attempts sent. A round may begin before its time, and wait to commit: see `lead`.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from tocsin.delivery.link import Link
from tocsin.domain.agenda import Agenda, Decision, Start
from tocsin.domain.deciding import decide
from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.domain.gate import UNLIMITED, WaitCause
from tocsin.domain.holds import Hold, HoldsInForce
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.locks import Locks, place_of
from tocsin.engine import committing, lead, loops
from tocsin.engine.context import Context
from tocsin.engine.polls import Poll, Polls
from tocsin.engine.queues import WHILE_WAITING, Queue, Queues
from tocsin.engine.routes import Route, Router
from tocsin.engine.sender import CallGroup, Carrier, Sender
from tocsin.engine.watchdog import Watchdog
from tocsin.store import agendas, behaviors, holds, locks
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.lead import idle_until, keep_rules_still
from tocsin.store.transaction import Transaction

_BATCH = 500
_LOOPS = 3
# Something is overdue, but another transaction has it locked and might yet roll back.
_CONTENDED = timedelta(milliseconds=25)
# By then it is no other replica's round, but users who keep taking the lock in turns.
_CROWDED_OUT = timedelta(milliseconds=50)

_NEED_ROOM = (WaitCause.LIMIT, WaitCause.MEMORY, WaitCause.LOCK)


class Dispatcher:
    def __init__(self, context: Context, router: Router, sender: Sender, polls: Polls) -> None:
        self._context = context
        self._router = router
        self._sender = sender
        self._waiting = Queues(sender, polls)
        self._lead = lead.Lead(context)
        self._wake_time = FIRST_TIME
        self._rearm = asyncio.Event()
        self._backlog = asyncio.Event()
        self._crowded_out: list[str] = []
        self._queues: list[Queue] = []
        self._capped: set[str] = set()
        """Polled behaviors with a `max_concurrency`, which can hold up any of their queues."""
        self._turns = asyncio.Semaphore(_LOOPS)
        self._watchdog = Watchdog(context.database.health)
        context.database.subscribers.append(self._on_hint)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(loops.repeat("dispatch", self._on_time))
            tasks.create_task(loops.repeat("backlog", self._from_the_other_end))
            tasks.create_task(loops.repeat("lead", self._ahead_of_time))

    async def stop(self) -> None:
        """Lets the rounds under way send what they claim, and allows no more."""
        for _ in range(_LOOPS):
            await self._turns.acquire()

    def look_now(self) -> None:
        self._wake_by(FIRST_TIME)

    def _on_hint(self, hint: Hint) -> None:
        if hint.events and any(
            cause in _NEED_ROOM or id in self._capped for id, cause in self._queues
        ):
            self.look_now()
        elif hint.wake_time:
            self._wake_by(hint.wake_time)

    def _wake_by(self, time: datetime) -> None:
        if time < self._wake_time:
            self._wake_time = time
            self._rearm.set()

    async def _on_time(self) -> None:
        clock = self._context.database.clock
        while (seconds := clock.seconds_until(self._wake_time)) > 0:
            self._rearm.clear()
            await loops.wait(self._rearm, max(seconds, 0.001))
        self._wake_time = clock.now() + self._context.settings.schedule_cycle
        await self._watched_round(newest_first=False)

    async def _from_the_other_end(self) -> None:
        """Takes what the first loop has not got to, and may wait for a lock to get it.

        It goes newest first, so that a fresh run never waits behind a backlog of stale ones.
        """
        await self._backlog.wait()
        self._backlog.clear()
        await self._watched_round(newest_first=True)

    async def _ahead_of_time(self) -> None:
        time = await self._lead.next_time()
        try:
            await self._round(partial(self._claim_ahead, time))
            await self._lead.wait_for_news(time)
        except Unavailable as error:
            if error.reason not in (ErrorReason.LOCKED, ErrorReason.STOPPING):
                raise

    async def _round(
        self, claim: Callable[[Transaction, list[CallGroup]], Awaitable[None]]
    ) -> None:
        call_groups: list[CallGroup] = []
        database, in_doubt = self._context.database, False
        async with self._turns:
            try:
                async with database.transaction(for_loop=True) as transaction:
                    database.refuse_while(ProblemCause.REPLICA_OUTDATED)
                    await claim(transaction, call_groups)
                    in_doubt = True
            except BaseException:
                self.look_now()
                self._sender.call_off(call_groups, in_doubt=in_doubt)
                raise
            self._sender.send(call_groups)

    async def _watched_round(self, *, newest_first: bool) -> None:
        with self._watchdog.round() as watched:

            async def claim(transaction: Transaction, call_groups: list[CallGroup]) -> None:
                watched.locked_out = await self._claim(
                    transaction, call_groups, newest_first=newest_first
                )

            await self._round(claim)

    async def _claim_ahead(
        self, time: datetime, transaction: Transaction, call_groups: list[CallGroup]
    ) -> None:
        """Takes what can already be decided as of `time`, and returns when that has come."""
        used: set[Link] = set()
        while True:
            idle = await idle_until(transaction, time, lead.MOST_RUNS, lead.MOST_BYTES)
            routes = await self._router.clear_routes(transaction, {id for _, id in idle})
            links = {id: route.way for id, route in routes.items() if isinstance(route.way, Link)}
            wanted = lead.with_room(idle, links)
            if wanted and not used:
                await keep_rules_still(transaction)
            for first in range(0, len(wanted), _BATCH):
                locked, _ = await agendas.lock_free(transaction, wanted[first : first + _BATCH])
                now = max(time, await self._lead.give_way_if_wanted(transaction))
                locked = [agenda for agenda in locked if lead.is_foreseeable(agenda, time)]
                used.update(filter(None, (links.get(agenda.job.behavior_id) for agenda in locked)))
                prepared = len(call_groups)
                await self._decide(transaction, locked, routes, now, call_groups)
                await self._sender.encode(call_groups[prepared:])
                if not self._lead.has_time_for_more(time):
                    break
            if not used or await self._lead.wait_out(transaction, time, used):
                return

    async def _claim(
        self, transaction: Transaction, call_groups: list[CallGroup], *, newest_first: bool
    ) -> bool:
        """Returns whether all that is overdue was locked by others."""
        clock = self._context.database.clock
        if newest_first:
            crowded_out, self._crowded_out = self._crowded_out, []
            await agendas.queue_for_one(transaction, crowded_out)
        claim_time = clock.now()
        due = await agendas.lock_due(transaction, claim_time, _BATCH, newest_first=newest_first)
        if len(due) == _BATCH:
            self._backlog.set()
            self._sender.note_backlog()
        queues, released = await self._look_at_queues(transaction, claim_time)
        behavior_ids = {a.job.behavior_id for a in (*released, *due)} | {id for id, _ in queues}
        if not queues:
            self._waiting.clear()
        if behavior_ids:
            routes, now = await self._router.routes(transaction, behavior_ids)
            self._capped = {
                id for id, it in routes.items() if it.polled and it.concurrency_room < UNLIMITED
            }
            waiting = await self._waiting.lock_turns(transaction, queues, routes, _BATCH)
            waiting = sorted([*waiting, *released], key=place_of)
            locked = [*waiting, *due]
            await self._router.find_unserved(transaction, routes, locked, now)
            decisions = await self._decide(transaction, locked, routes, now, call_groups)
            for behavior_id, cause in queues:
                route = routes[behavior_id]
                reopens = route.reopens(now) if cause is WaitCause.LIMIT or route.polled else None
                self._wake_by(reopens or now + WHILE_WAITING)
            if waiting and any(decision.after != decision.before for decision in decisions):
                self.look_now()
        now, wake_time = clock.now(), await agendas.next_wake_time(transaction)
        if wake_time is None:
            return False
        locked_out = not due and wake_time <= claim_time
        self._wake_by(now + _CONTENDED if locked_out else wake_time)
        if locked_out and wake_time < now - _CROWDED_OUT:
            self._crowded_out = await agendas.overdue(transaction, now - _CROWDED_OUT)
            self._backlog.set()
        return locked_out

    async def _look_at_queues(
        self, transaction: Transaction, now: datetime
    ) -> tuple[list[Queue], list[Agenda]]:
        """Returns the behaviors' queues, and locks some of the agendas whose hold is over."""
        every = await agendas.waiting_queues(transaction)
        queues = self._queues = [queue for queue in every if queue[1] is not WaitCause.HOLD]
        released: list[Agenda] = []
        if held := {name for name, cause in every if cause is WaitCause.HOLD}:
            released, next_look = await self._waiting.lock_released(transaction, held, now, _BATCH)
            self._wake_by(next_look)
        return queues, released

    async def _decide(
        self,
        transaction: Transaction,
        locked: list[Agenda],
        routes: dict[str, Route],
        now: datetime,
        call_groups: list[CallGroup],
    ) -> list[Decision]:
        by_behavior: dict[str, dict[str, Agenda]] = defaultdict(dict)
        for agenda in locked:
            by_behavior[agenda.job.behavior_id][agenda.schedule_id] = agenda
        named = {lock for agenda in locked if (lock := agenda.job.rules.lock_id)}
        lock_states = Locks()
        if named:
            lock_states = await locks.reserve(transaction, named)
            # A holder may have ended since the time was read, and nothing starts before that.
            now = await transaction.now()
        # Read under the behaviors' locks, which a failure that sets a hold also takes.
        in_force = HoldsInForce(await holds.read(transaction), now)
        held = await holds.covering(transaction, in_force, locked)
        self._waiting.note_held(agenda for agenda in locked if agenda.schedule_id in held)
        decisions: list[Decision] = []
        faults: dict[str, Exception] = {}
        recent_starts = {}
        # One poll may serve several behaviors, so the one with the oldest run goes first.
        for behavior_id in filter(routes.__contains__, by_behavior):
            route = routes[behavior_id]
            decided, carried = self._decide_route(
                by_behavior[behavior_id].values(), route, held, lock_states, now, faults
            )
            decisions += decided
            if carried and route.target:
                call_groups += [self._sender.prepare(route.target, *it) for it in carried.items()]
                if route.rate:
                    route.note_starts(now, sum(map(len, carried.values())))
                    recent_starts[behavior_id] = route.recent_starts
        self._waiting.note_lines(decisions if named else ())
        await agendas.set_aside(transaction, faults)
        await behaviors.put_recent_starts(transaction, recent_starts)
        await committing.save(transaction, decisions, now)
        return decisions

    def _decide_route(
        self,
        locked: Iterable[Agenda],
        route: Route,
        held: Mapping[str, Hold],
        lock_states: Locks,
        now: datetime,
        faults: dict[str, Exception],
    ) -> tuple[list[Decision], dict[Carrier, list[Start]]]:
        gate = route.gate(self._sender.room, self._sender.byte_room(route.target))
        carried: dict[Carrier, list[Start]] = defaultdict(list)

        def rule(agenda: Agenda) -> Decision:
            nonlocal gate
            carrier, gate = route.carrier_for(agenda, gate)
            if held:
                gate = replace(gate, hold=held.get(agenda.schedule_id))
            decision, gate = decide(
                agenda, lock_states.gate_for(agenda, gate), route.settings, now, self._sender.calls
            )
            lock_states.note(decision)
            if carrier and decision.starts:
                carried[carrier] += decision.starts
                if isinstance(carrier, Poll):
                    carrier.reserve(agenda, len(decision.starts))
            return decision

        return committing.judge_each(locked, rule, faults), carried
