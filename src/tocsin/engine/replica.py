"""One replica's loops, started together and stopped in order."""

import asyncio
from contextlib import suppress

import prometheus_client
import structlog

from tocsin.delivery.executors import Executors
from tocsin.delivery.link import LinkContext
from tocsin.domain.access import ADMIN
from tocsin.domain.errors import Unavailable
from tocsin.domain.gate import GATE_CAUSES
from tocsin.engine import telemetry
from tocsin.engine.alerting.reaction import Alerting
from tocsin.engine.chaining import Chaining
from tocsin.engine.context import Context
from tocsin.engine.dispatcher import Dispatcher
from tocsin.engine.feed import Feed
from tocsin.engine.follower import Follower
from tocsin.engine.interruptions import Interruptions
from tocsin.engine.leases import LeaseKeeper
from tocsin.engine.operations.workers import Workers
from tocsin.engine.polls import Polls
from tocsin.engine.recorder import Recorder
from tocsin.engine.retention import keep_history_short
from tocsin.engine.roster import Roster
from tocsin.engine.routes import Router
from tocsin.engine.self_deletion import delete_finished
from tocsin.engine.sender import Sender
from tocsin.engine.timekeeper import Timekeeper
from tocsin.engine.tracing import configured_tracer
from tocsin.store import alerts, cluster, holds
from tocsin.store.database import REPLY_SECONDS
from tocsin.store.health import ProblemCause
from tocsin.store.monitor import Monitor

log = structlog.get_logger()

_LAST_WRITES_SECONDS = 3


class Replica:
    def __init__(self, context: Context, monitor: Monitor, tasks: asyncio.TaskGroup) -> None:
        """Its loops and calls run in `tasks`, so one that dies takes the replica down."""
        self.context = context
        self.feed = Feed(context)
        self.interruptions = Interruptions(context.database, monitor)
        self._tasks = tasks
        self._monitor = monitor
        link_context = LinkContext(tasks, context.database.clock.now, self._look_now)
        self._executors = Executors(link_context)
        self._recorder = Recorder(context)
        self._sender = Sender(context, self._recorder, configured_tracer())
        self._polls = Polls(context.database, self._look_now)
        self._roster = Roster(context, monitor, self._polls)
        self.workers = Workers(context, self._polls, self._roster)
        self.router = Router(context, self._executors, self._polls, self._roster)
        self._dispatcher = Dispatcher(context, self.router, self._sender, self._polls)

    @property
    def serving(self) -> bool:
        return self.context.database.health.ready

    def start(self) -> None:
        for loop in (
            self._monitor.run(),
            self._dispatcher.run(),
            self._recorder.run(),
            LeaseKeeper(self.context, self._monitor, self._sender).run(),
            self.feed.run(),
            self._polls.run(),
            self._roster.run(),
            Follower(self.context, Alerting(self.context)).run(),
            Follower(self.context, Chaining()).run(),
            keep_history_short(self.context),
            delete_finished(self.context),
            Timekeeper(self.context).run(),
            self._executors.close_idle(),
        ):
            self._tasks.create_task(loop)

    async def drain(self, hurry: asyncio.Event) -> None:
        """Claims no more, lets attempts finish until the grace ends, and hands over the rest."""
        self.context.database.health.report(
            ProblemCause.REPLICA_STOPPING, "this replica is stopping"
        )
        self.feed.close()
        self.interruptions.close()
        self._polls.end_unless_ready()
        await self._dispatcher.stop()
        with suppress(Unavailable):
            async with self.context.database.transaction(for_loop=True) as transaction:
                transaction.hint.wake_by(await transaction.now())
        grace = self.context.settings.shutdown_grace.total_seconds()
        with suppress(TimeoutError):
            async with asyncio.timeout(grace):
                while (self._sender.calls or self._recorder.reports) and not hurry.is_set():
                    await asyncio.sleep(0.05)
        self._sender.hand_over()
        try:
            async with asyncio.timeout(_LAST_WRITES_SECONDS):
                await self._recorder.flushed()
        except TimeoutError:
            log.error("outcomes not written", count=len(self._recorder.reports))

    async def metrics(self) -> bytes:
        database = self.context.database
        telemetry.REACHABLE.clear()
        linked = self._executors.reachable()
        for behavior_id, reachable in linked.items():
            telemetry.REACHABLE.labels(behavior_id).set(reachable)
        # A scrape that timed out would hide the very problem that held it up.
        with suppress(Unavailable, TimeoutError):
            async with (
                asyncio.timeout(REPLY_SECONDS),
                database.transaction(read_only=True) as transaction,
            ):
                now, backlog = await transaction.now(), await cluster.backlog(transaction, None)
                in_force = [hold for hold in await holds.read(transaction) if hold.in_force(now)]
                all_held = any(hold.covers_all for hold in in_force)
                telemetry.HELD.set(all_held)
                absent = await cluster.unreached(transaction, None, now - self._roster.absence)
                telemetry.HOLDS.set(len(in_force))
                telemetry.UNDELIVERED.set(len(await alerts.undelivered(transaction, ADMIN)))
            # Or one team's pause would look, for days, like a dispatch that is behind.
            oldest = backlog.oldest_waiting_time if all_held else backlog.oldest_unheld_time
            waited = now - (oldest or now)
            telemetry.OLDEST_WAITING.set(max(0, waited.total_seconds()))
            telemetry.FAILING.set(backlog.failing)
            # No link leads to workers, so only the runs that wait tell that they are gone.
            awaited = {it.behavior_id for it in absent if it.waiting_schedules}
            for behavior_id in awaited - linked.keys():
                telemetry.REACHABLE.labels(behavior_id).set(False)
            for cause in GATE_CAUSES:
                telemetry.WAITING.labels(cause.lower()).set(backlog.waiting.get(cause, 0))
        telemetry.READY.set(database.health.ready)
        telemetry.DATABASE_UP.set(database.health.database_writable)
        for problem in ProblemCause:
            telemetry.PROBLEM.labels(problem.lower()).set(bool(database.health.find(problem)))
        return prometheus_client.generate_latest()

    def _look_now(self) -> None:
        self._dispatcher.look_now()
