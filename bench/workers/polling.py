"""Tocsin's worker: the Python kit, with room for a whole burst."""

import asyncio
import logging
import sys
import time

import uvloop

from bench.workers.recorder import record, serve
from tocsin.client import Run, Worker

# Otherwise the kit warns that the server, which starts after it, is not there yet.
logging.basicConfig(level=logging.ERROR)
worker = Worker(server=sys.argv[1], register=False, concurrency=10_000)


@worker.behavior("succeed")
async def succeed(run: Run) -> None:
    now = time.time()
    if schedule_id := run.schedule_id:
        record((schedule_id, run.due_time.timestamp(), now))


async def main() -> None:
    answering = asyncio.create_task(asyncio.to_thread(serve))
    async with worker.serving():
        await answering


uvloop.run(main())
