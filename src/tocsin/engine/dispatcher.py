"""Starts runs on time. Every replica does this; row locks keep them from doing the same work.

A round is one transaction: lock what is due, see which executors are ready, decide, commit. Only
then are the attempts sent. A round may begin before its time, and wait to commit: see `lead`.
"""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.domain.gate import WaitCause
from tocsin.domain.limits import FIRST_TIME, LAST_TIME
from tocsin.domain.locks import place_of
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.engine.lead import Lead
from tocsin.engine.polls import Polls
from tocsin.engine.queues import WHILE_WAITING, Queue, Queues
from tocsin.engine.routes import Route, Router
from tocsin.engine.sender import CallGroup, Sender
from tocsin.engine.starter import Starter
from tocsin.engine.wake_search import WakeSearch
from tocsin.engine.watchdog import Watchdog
from tocsin.store import agendas
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

_LOOPS = 3
_BATCH = 1000
# Something is overdue, but another transaction has it locked and might yet roll back.
_CONTENDED = timedelta(milliseconds=25)
# By then it is no other replica's round, but users who keep taking the lock in turns.
_CROWDED_OUT = timedelta(milliseconds=50)
# A round makes at least so many before it reads the time by which it judges a limit.
_TRIPS_TO_GATE = 4


class Dispatcher:
    def __init__(self, context: Context, router: Router, sender: Sender, polls: Polls) -> None:
        self._context = context
        self._router = router
        self._sender = sender
        self._waiting = Queues(sender, polls)
        self._starter = Starter(sender, self._waiting)
        self._lead = Lead(context, router, self._starter, sender)
        self._search = WakeSearch(context)
        self._wake_time = FIRST_TIME
        self._rearm = asyncio.Event()
        self._backlog = asyncio.Event()
        self._crowded_out: list[str] = []
        self._wanting_room = False
        """Some runs wait for what the end of an attempt may free."""
        self._turns = asyncio.Semaphore(_LOOPS)
        self._watchdog = Watchdog(context.database.health)
        context.database.subscribers.append(self._on_hint)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(loops.repeat("dispatch", self._on_time))
            tasks.create_task(loops.repeat("backlog", self._from_the_other_end))
            tasks.create_task(loops.repeat("lead", self._ahead_of_time))
            tasks.create_task(loops.repeat("search", self._search.search_everything))

    async def stop(self) -> None:
        """Lets the rounds under way send what they claim, and allows no more."""
        for _ in range(_LOOPS):
            await self._turns.acquire()

    def look_now(self) -> None:
        self._wake_by(FIRST_TIME)

    def _on_hint(self, hint: Hint) -> None:
        if hint.events and self._wanting_room:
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
            await self._round(partial(self._lead.claim, time))
            await self._lead.wait_for_news(time)
        except Unavailable as error:
            # It has given way.
            if error.reason not in (ErrorReason.LOCKED, ErrorReason.STOPPING):
                raise

    async def _round(
        self, claim: Callable[[Transaction, list[CallGroup]], Awaitable[None]]
    ) -> None:
        call_groups: list[CallGroup] = []
        database, in_doubt = self._context.database, False
        async with self._turns:
            try:
                async with database.transaction(
                    for_loop=True, batch=self._starter.last_batch
                ) as transaction:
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

    async def _claim(
        self, transaction: Transaction, call_groups: list[CallGroup], *, newest_first: bool
    ) -> bool:
        """Returns whether all that is overdue was locked by others."""
        clock = self._context.database.clock
        if newest_first:
            crowded_out, self._crowded_out = self._crowded_out, []
            await agendas.queue_for_one(transaction, crowded_out)
        claim_time = clock.now()
        survey = await self._search.survey(transaction, claim_time, _BATCH + 1)
        due: list[Agenda] = []
        if survey.overdue:
            due = await agendas.lock_due(
                transaction, survey.earliest, claim_time, _BATCH, newest_first=newest_first
            )
        queues, released = await self._look_at_queues(transaction, survey.queues, claim_time)
        self._note_backlog(due, released)
        behavior_ids = {a.spec.behavior_id for a in (*released, *due)} | {id for id, _ in queues}
        if not queues:
            self._waiting.clear()
            self._wanting_room = False
        if behavior_ids:
            routes, now = await self._router.routes(transaction, behavior_ids)
            waiting = await self._waiting.lock_turns(transaction, queues, routes, _BATCH)
            self._note_backlog(waiting)
            locked = [*sorted([*waiting, *released], key=place_of), *due]
            await self._router.find_unserved(transaction, routes, locked, now)
            decisions = await self._starter.decide(transaction, locked, routes, now, call_groups)
            self._wake_after(decisions, queues, routes, now)
        self._wake_by(survey.next_wake_time)
        if survey.overdue <= len(due):
            return False
        now = clock.now()
        self._wake_by(now if due else now + _CONTENDED)
        if not due and survey.earliest < now - _CROWDED_OUT:
            self._crowded_out = await agendas.overdue(
                transaction, survey.earliest, now - _CROWDED_OUT
            )
            self._backlog.set()
        return not due

    def _wake_after(
        self,
        decisions: list[Decision],
        queues: list[Queue],
        routes: dict[str, Route],
        now: datetime,
    ) -> None:
        spent = {id: time for id, route in routes.items() if (time := route.reopens(now))}
        head_start = timedelta(seconds=_TRIPS_TO_GATE * self._context.database.clock.round_trip)
        for behavior_id, cause in queues:
            if behavior_id in spent and (cause is WaitCause.LIMIT or routes[behavior_id].polled):
                self._wake_by(spent[behavior_id] - head_start)
            else:
                self._wake_by(now + WHILE_WAITING)
        wanting_room = any(routes[id].wants_room(cause, now) for id, cause in queues)
        if wanting_room and not self._wanting_room:
            # An attempt may have ended unheeded during this round.
            self.look_now()
        self._wanting_room = wanting_room
        for decision in decisions:
            before, after = decision.before, decision.after
            must_wait = before.wait_cause is WaitCause.LIMIT and before.spec.behavior_id in spent
            if before.wait_cause and not must_wait and after != before:
                # Its queue has moved, and may move on.
                self.look_now()
            self._wake_by(after.wake_time or LAST_TIME)

    def _note_backlog(self, *batches: list[Agenda]) -> None:
        if any(len(batch) >= _BATCH for batch in batches):
            self._backlog.set()
            self._sender.note_backlog()

    async def _look_at_queues(
        self, transaction: Transaction, every: list[Queue], now: datetime
    ) -> tuple[list[Queue], list[Agenda]]:
        """Returns the behaviors' queues, and locks some of the agendas whose hold is over."""
        queues = [queue for queue in every if queue[1] is not WaitCause.HOLD]
        released: list[Agenda] = []
        if held := {name for name, cause in every if cause is WaitCause.HOLD}:
            released, next_look = await self._waiting.lock_released(transaction, held, now, _BATCH)
            self._wake_by(next_look)
        return queues, released
