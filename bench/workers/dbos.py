"""DBOS's scheduled workflows, on a queue that it polls every 10 ms instead of every second."""

import sys
import threading
import time
from datetime import datetime

from dbos import DBOS, _scheduler

from bench.plan import Plan
from bench.workers.recorder import record, serve

QUEUE = "jobs"
AN_HOUR = 3600
armed = threading.Event()


@DBOS.workflow()
def job(due: datetime, schedule_id: str) -> None:
    now = time.time()
    record((schedule_id, due.timestamp(), now))


@DBOS.workflow()
def probe(due: datetime, context: None) -> None:
    """Is stored in one transaction with the jobs, so it runs only once they are all armed."""
    armed.set()


def load(count: int, first: int, ticks: int) -> None:
    plan = Plan(count, first, ticks)
    jobs = [
        {"schedule_name": name, "workflow_fn": job, "schedule": plan.cron, "context": name}
        for name in plan.schedule_ids
    ]
    jobs.append({"schedule_name": "probe", "workflow_fn": probe, "schedule": "* * * * * *"})
    DBOS.apply_schedules([{**entry, "queue_name": QUEUE} for entry in jobs])
    armed.wait()
    DBOS.delete_schedule("probe")
    # For its first minute DBOS rereads every schedule each second, which would slow it here.
    # This ends that phase early.
    _scheduler._STARTUP_FAST_POLL_INTERVAL_SEC = AN_HOUR


DBOS(
    config={
        "name": "bench",
        "system_database_url": sys.argv[1],
        "log_level": "ERROR",
        "enable_otlp": False,
        "scheduler_polling_interval_sec": AN_HOUR,
    }
)
DBOS.launch()
DBOS.register_queue(QUEUE, polling_interval_sec=0.01)
serve(load=load)
