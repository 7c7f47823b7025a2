"""Tocsin's executor: the Python kit, as a user would run it."""

import asyncio
import logging
import sys
import time
from contextlib import AsyncExitStack

import uvloop

from bench.workers.recorder import in_loop, record, serve
from tocsin.client import Executor, Failure, Run

# Otherwise the kit warns of each failure that is meant.
logging.basicConfig(level=logging.ERROR)
executor = Executor(register=False, server=sys.argv[1])


@executor.behavior("succeed")
async def succeed(run: Run) -> None:
    now = time.time()
    if schedule_id := run.schedule_id:
        record((schedule_id, run.due_time.timestamp(), now))


@executor.behavior("fail")
async def fail(run: Run) -> None:
    raise Failure("as the benchmark wants")


def serve_too(behavior_ids: list[str]) -> None:
    for behavior_id in behavior_ids:
        executor.behavior(behavior_id)(succeed)


async def main() -> None:
    async def listen(port: int, behavior_id: str) -> None:
        other = Executor(register=False, server=sys.argv[1])
        other.behavior(behavior_id)(succeed)
        await others.enter_async_context(other.serving(f"127.0.0.1:{port}"))

    async with executor.serving("127.0.0.1:0") as address, AsyncExitStack() as others:
        await asyncio.to_thread(
            serve, address=lambda: address, listen=in_loop(listen), serve_too=serve_too
        )


uvloop.run(main())
