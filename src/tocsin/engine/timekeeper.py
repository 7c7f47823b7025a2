"""Puts steps of the database's clock on record, and plans schedules again after them."""

import asyncio
from datetime import timedelta
from functools import partial

import structlog

from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.clock_jumps import SMALLEST_OUTAGE, Jump, undone
from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.domain.replanning import Replan, replan
from tocsin.domain.spans import roughly
from tocsin.engine import committing, loops, telemetry
from tocsin.engine.context import Context
from tocsin.store import agendas, clock_jumps, hints, replans, retention
from tocsin.store.database import Database
from tocsin.store.health import ProblemCause
from tocsin.store.transaction import Transaction

log = structlog.get_logger()

_TICK_SECONDS = SMALLEST_OUTAGE.total_seconds() / 3
# A running replica reads the clock every second.
_NOTICE_SECONDS = 2
_BETWEEN_PASSES_SECONDS = 0.2
_SHOWN_FOR = timedelta(hours=1)
_BATCH = 100


async def record_downtime(context: Context) -> None:
    """Accounts for the time since a replica last ran, before anything is decided by the clock."""
    async with context.database.transaction(for_loop=True) as transaction:
        now, step = await transaction.read_clock()
        latest_time = await clock_jumps.latest_time(transaction)
    may_have_peers = context.settings.database_url is not None
    if may_have_peers and (step or now - latest_time > SMALLEST_OUTAGE):
        # Only a replica that was running can tell a step from an outage, so it goes first.
        await asyncio.sleep(_NOTICE_SECONDS)
    await _record_time(context.database)


async def _record_time(database: Database) -> None:
    async with database.transaction(for_loop=True) as transaction:
        if not await clock_jumps.take_turn(transaction):
            raise Unavailable("another replica is recording the time", reason=ErrorReason.LOCKED)
        await _record_jumps(transaction)


async def _record_jumps(transaction: Transaction) -> None:
    now, step = await transaction.read_clock()
    unseen = now - await clock_jumps.latest_time(transaction)
    if unseen > SMALLEST_OUTAGE:
        await clock_jumps.add(transaction, Jump(now, unseen, observed=False))
    await clock_jumps.note_time(transaction, now)
    if step:
        await clock_jumps.exclude_writers(transaction)
        now, step = await transaction.read_clock()
    if step:
        size = now + step - await clock_jumps.latest_written(transaction, now)
        await clock_jumps.add_step(transaction, Jump(now + step, size, observed=True))


class Timekeeper:
    def __init__(self, context: Context) -> None:
        self._database = context.database
        self._settings = context.run_settings(None)
        self._last_reported: int | None = None
        self._replans_left = asyncio.Event()
        self._database.clock.subscribers.append(self._on_step)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(loops.repeat("clock", self._tick))
            tasks.create_task(loops.repeat("replan", self._replan))

    def _on_step(self, _: timedelta) -> None:
        self._database.publish(hints.look_everywhere())

    async def _tick(self) -> None:
        async with self._database.transaction(for_loop=True) as transaction:
            now = await transaction.now()
            steps = await clock_jumps.steps_after(transaction, self._last_reported or 0)
            if await replans.any_left(transaction):
                self._replans_left.set()
        for step in steps.values():
            age = now - step.time if self._last_reported is None else timedelta(0)
            if timedelta(0) <= age < _SHOWN_FOR:
                self._report(step, _SHOWN_FOR - age)
        self._last_reported = max(steps, default=self._last_reported or 0)

        noticed = self._database.clock.noticed_step
        await loops.wait(noticed, _TICK_SECONDS)
        noticed.clear()
        await loops.until_unlocked("record the time", partial(_record_time, self._database))

    def _report(self, step: Jump, shown_for: timedelta) -> None:
        direction = "forward" if step.size > timedelta(0) else "back"
        log.warning("the database's clock stepped", seconds=step.size.total_seconds(), to=step.time)
        telemetry.CLOCK_STEPS.labels(direction).inc()
        self._database.health.report(
            ProblemCause.CLOCK_STEPPED,
            f"the database's clock stepped {direction} by {roughly(abs(step.size))}, "
            f"to {step.time:%Y-%m-%d %H:%M:%S} UTC. Schedules follow it, so check that it is right",
            seconds=shown_for.total_seconds(),
        )

    async def _replan(self) -> None:
        await self._replans_left.wait()
        after: str | None = ""
        while after is not None:
            after = await self._replan_batch(after)
        async with self._database.transaction(for_loop=True) as transaction:
            self._replans_left.clear()
            now = await transaction.now()
            if await replans.any_left(transaction):
                self._replans_left.set()
            elif undone(await clock_jumps.latest_first(transaction), now):
                await retention.start_over(transaction, now)
        await asyncio.sleep(_BETWEEN_PASSES_SECONDS)

    async def _replan_batch(self, after: str) -> str | None:
        """Returns the last id that it looked at. A schedule that is locked is left for later."""
        async with self._database.transaction(for_loop=True) as transaction:
            wanted = await replans.lock_some(transaction, after, _BATCH)
            if not wanted:
                return None
            locked, unreadable = await agendas.lock_free(transaction, wanted)
            now = await transaction.now()
            histories = await replans.histories(transaction, wanted, now)
            leaps = undone(await clock_jumps.latest_first(transaction), now)
            done: list[Replan] = []

            def rule(agenda: Agenda) -> Decision:
                max_delay = self._settings.max_delay(agenda.spec.rules)
                done.append(replan(agenda, histories[agenda.schedule_id], leaps, max_delay, now))
                return done[-1].decision

            faults: dict[str, Exception] = {}
            decisions = committing.judge_each(locked, rule, faults)
            await agendas.set_aside(transaction, faults)
            await committing.save(transaction, decisions, now)
            busy = await agendas.existing(transaction, wanted)
            busy -= {agenda.schedule_id for agenda in locked} | unreadable
            await replans.finish(transaction, [name for name in wanted if name not in busy], done)
        return wanted[-1]
