"""Starts runs on time. Every replica does this; row locks keep them from doing the same work.

A round is one transaction: lock what is due, see which executors are ready, decide, commit. Only
then are the attempts sent.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision, Start
from tocsin.domain.deciding import decide
from tocsin.domain.gate import UNLIMITED, WaitCause
from tocsin.domain.holds import Hold, HoldsInForce
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.locks import Locks, place_of
from tocsin.engine import committing, loops
from tocsin.engine.context import Context
from tocsin.engine.polls import Poll, Polls
from tocsin.engine.queues import WHILE_WAITING, Queue, Queues
from tocsin.engine.routes import Route, Router
from tocsin.engine.sender import CallGroup, Carrier, Sender
from tocsin.engine.watchdog import Watchdog
from tocsin.store import agendas, behaviors, holds, locks
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

_BATCH = 500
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
        self._wake_time = FIRST_TIME
        self._rearm = asyncio.Event()
        self._backlog = asyncio.Event()
        self._crowded_out: list[str] = []
        self._queues: list[Queue] = []
        self._capped: set[str] = set()
        """Polled behaviors with a `max_concurrency`, which can hold up any of their queues."""
        self._turns = asyncio.Semaphore(2)
        self._watchdog = Watchdog(context.database.health)
        context.database.subscribers.append(self._on_hint)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(loops.repeat("dispatch", self._on_time))
            tasks.create_task(loops.repeat("backlog", self._from_the_other_end))

    async def stop(self) -> None:
        """Lets the rounds under way send what they claim, and allows no more."""
        for _ in range(2):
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
        await self._round(newest_first=False)

    async def _from_the_other_end(self) -> None:
        """Takes what the first loop has not got to, and may wait for a lock to get it.

        It goes newest first, so that a fresh run never waits behind a backlog of stale ones.
        """
        await self._backlog.wait()
        self._backlog.clear()
        await self._round(newest_first=True)

    async def _round(self, *, newest_first: bool) -> None:
        call_groups: list[CallGroup] = []
        database = self._context.database
        async with self._turns:
            try:
                with self._watchdog.round() as watched:
                    async with database.transaction(for_loop=True) as transaction:
                        database.refuse_while(ProblemCause.REPLICA_OUTDATED)
                        watched.locked_out = await self._claim(
                            transaction, call_groups, newest_first=newest_first
                        )
            except BaseException:
                self.look_now()
                self._sender.call_off(call_groups)
                raise
            self._sender.send(call_groups)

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
        named = {lock for agenda in locked if (lock := agenda.job.rules.lock)}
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
