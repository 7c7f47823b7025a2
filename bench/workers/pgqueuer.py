"""PgQueuer's cron scheduler on uvloop, with a pool of asyncpg connections."""

import asyncio
import sys
import threading
import time

import asyncpg
import uvloop
from pgqueuer import AsyncpgPoolDriver, Queries, SchedulerManager
from pgqueuer.models import Schedule

from bench.plan import Plan
from bench.workers.recorder import record, serve

# A job is told only its next due time, which is the due time of the start after it.
next_due: dict[str, float] = {}
fetched = asyncio.Event()


class ObservedQueries(Queries):
    """Tells when the scheduler has stored its schedules and entered its loop."""

    async def fetch_schedule(self, entrypoints):
        schedules = await super().fetch_schedule(entrypoints)
        fetched.set()
        return schedules


async def job(schedule: Schedule) -> None:
    now = time.time()
    record((schedule.entrypoint, next_due[schedule.entrypoint], now))
    next_due[schedule.entrypoint] = schedule.next_run.timestamp()


async def main() -> None:
    queries = ObservedQueries(AsyncpgPoolDriver(await asyncpg.create_pool(sys.argv[1])))
    await queries.install()
    scheduler = SchedulerManager(queries)

    async def load(plan: Plan) -> None:
        second, minute, hour = plan.clock_fields
        for schedule_id in plan.schedule_ids:
            next_due[schedule_id] = plan.first if plan.is_burst else int(time.time())
            scheduler.schedule(schedule_id, f"{minute} {hour} * * * {second}")(job)
        registered.set()
        await fetched.wait()

    def load_from_thread(*fields: int) -> None:
        asyncio.run_coroutine_threadsafe(load(Plan(*fields)), loop).result()

    loop, registered = asyncio.get_running_loop(), asyncio.Event()
    threading.Thread(target=serve, kwargs={"load": load_from_thread}, daemon=True).start()
    await registered.wait()
    await scheduler.run()


uvloop.run(main())
