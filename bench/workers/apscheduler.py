"""APScheduler on PostgreSQL: autocommit, threads, no misfire limit or coalescing."""

import sys
import time
from datetime import UTC, datetime

from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger
from sqlalchemy import make_url

from bench.plan import Plan
from bench.workers.recorder import record, serve

# A job is not told its due time. None is dropped or merged, so it is the one after its last.
next_due: dict[str, float] = {}


def job(schedule_id: str, period: int) -> None:
    now = time.time()
    due = next_due[schedule_id]
    next_due[schedule_id] = due + period
    record((schedule_id, due, now))


def load(count: int, first: int, ticks: int) -> None:
    plan = Plan(count, first, ticks)
    second, minute, hour = plan.clock_fields
    trigger = CronTrigger(second=second, minute=minute, hour=hour, timezone=UTC)
    period = 0 if plan.is_burst else 1
    due = trigger.get_next_fire_time(None, datetime.now(UTC))
    for schedule_id in plan.schedule_ids:
        next_due[schedule_id] = due.timestamp()
        scheduler.add_job(job, trigger, (schedule_id, period), id=schedule_id, next_run_time=due)
    scheduler.resume()


store = SQLAlchemyJobStore(
    make_url(sys.argv[1]).set(drivername="postgresql+psycopg"),
    engine_options={"isolation_level": "AUTOCOMMIT"},
)
scheduler = BackgroundScheduler(
    jobstores={"default": store},
    job_defaults={"misfire_grace_time": None, "coalesce": False, "max_instances": 1000},
    timezone=UTC,
)
scheduler.start(paused=True)
serve(load=load)
