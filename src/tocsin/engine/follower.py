"""Reacts to the event log exactly once, on whichever replica gets to it.

A step is one transaction: lock the cursor, read on from it, react, and commit the cursor with
what the reaction has made. Dispatch knows nothing of it.
"""

import asyncio
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Protocol

import structlog

from tocsin.domain.errors import Unavailable
from tocsin.domain.execution import ExecutionState
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.store import events, followers
from tocsin.store.events import EventBatch
from tocsin.store.followers import FollowerCursor
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

log = structlog.get_logger()

# However many commits there are, they are read in a few steps a second.
_PAUSE_SECONDS = 0.15
# A hint comes just as attempts are being sent and answered, which is more urgent.
_AFTER_HINT_SECONDS = 0.1
# A reaction may hold each event against a thousand rules, and its transaction must not fall silent.
_STEP_BYTES = 128 * 1024
# A stored time that is further ahead than this was set before the clock stepped back.
_LONGEST_SLEEP = timedelta(minutes=1)
_STUCK_SECONDS = 2


class Reaction(Protocol):
    name: str
    """Its follower runs between `followers.start` and `followers.stop` under this name."""

    async def wanted_states(self, transaction: Transaction) -> Collection[ExecutionState]:
        """The log is passed unread up to one of these states, or a schedule's switch or hold."""

    async def react(
        self, transaction: Transaction, batches: Sequence[EventBatch], now: datetime
    ) -> None:
        """Takes the next batches, in order."""

    async def catch_up(self, transaction: Transaction, now: datetime) -> datetime | None:
        """Does what needs the whole log to have been read, and says when to be called again."""


class Follower:
    def __init__(self, context: Context, reaction: Reaction) -> None:
        self._database = context.database
        self._cycle = context.settings.schedule_cycle.total_seconds()
        self._reaction = reaction
        self._started = True
        self._hinted = asyncio.Event()
        self._database.subscribers.append(self._on_hint)

    async def run(self) -> None:
        await loops.repeat(self._reaction.name, self._follow_or_report)

    def _on_hint(self, hint: Hint) -> None:
        if hint.followers or (hint.events and self._started):
            self._hinted.set()

    async def _follow_or_report(self) -> None:
        """An error would end one replica after another, since each meets the same event next."""
        try:
            await self._follow()
        except Unavailable:
            raise
        except Exception as error:
            health, name = self._database.health, self._reaction.name
            if not health.find(ProblemCause.FOLLOWER_STUCK):
                log.exception("follower failed", follower=name)
            # The error's own words could quote a schedule that not everyone may read.
            detail = f"{name} are held up by a {type(error).__name__}: the log has the details"
            health.report(ProblemCause.FOLLOWER_STUCK, detail, seconds=5 * _STUCK_SECONDS)
            await asyncio.sleep(_STUCK_SECONDS)

    async def _follow(self) -> None:
        self._hinted.clear()
        seconds: float = 0
        async with self._database.transaction(for_loop=True) as transaction:
            self._database.refuse_while(ProblemCause.REPLICA_OUTDATED)
            name = self._reaction.name
            cursor = await followers.lock(transaction, name)
            self._started = bool(cursor) or await followers.is_started(transaction, name)
            if cursor:
                position, wake_time = await self._step(transaction, cursor)
                if position < cursor.head:
                    return
                seconds = self._database.clock.seconds_until(wake_time)
            elif not self._started:
                seconds = self._cycle
        await asyncio.sleep(_PAUSE_SECONDS)
        await loops.wait(self._hinted, min(seconds, self._cycle) - _PAUSE_SECONDS)
        if self._hinted.is_set():
            await asyncio.sleep(_AFTER_HINT_SECONDS)

    async def _step(self, transaction: Transaction, cursor: FollowerCursor) -> tuple[int, datetime]:
        reaction, (position, wake_time, head) = self._reaction, cursor
        now = await transaction.now()
        if position < head:
            states = await reaction.wanted_states(transaction)
            position = await events.quiet_until(transaction, position, head, states)
        if position < head:
            batches = await events.read_after(transaction, position, _STEP_BYTES)
            await reaction.react(transaction, batches, now)
            position, wake_time = batches[-1].place.position if batches else head, now
        if position >= head and not now < wake_time <= now + _LONGEST_SLEEP:
            latest = now + _LONGEST_SLEEP
            wake_time = min(await reaction.catch_up(transaction, now) or latest, latest)
        if (position, wake_time) != (cursor.position, cursor.wake_time):
            await followers.advance(transaction, reaction.name, position, wake_time)
        return position, wake_time
