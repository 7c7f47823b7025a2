"""Starts one of the programs in `bench.workers`, and collects its starts."""

import asyncio
import json
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bench import node
from bench.plan import Plan, Start
from tests.support import clean_environment

ROOT = Path(__file__).parent.parent
_LONGEST_REPLY = 2**30
_REPLY_SECONDS = 300
_POLL_SECONDS = 0.5


class Worker:
    def __init__(self, name: str, process: Process) -> None:
        self._name = name
        self._process = process
        self.pid = process.pid

    async def ask(self, command: str, *arguments: object) -> Any:
        self._process.stdin.write(json.dumps([command, arguments]).encode() + b"\n")
        async with asyncio.timeout(_REPLY_SECONDS):
            reply = await self._process.stdout.readline()
        if not reply:
            raise RuntimeError(f"the {self._name} worker ended; its error is above")
        return json.loads(reply)

    async def finish(self, plan: Plan, patience: float) -> None:
        """Returns when the plan's starts are all there, or `patience` after its last due time."""
        await sleep_until(plan.last)
        while time.time() < plan.last + patience:
            await asyncio.sleep(_POLL_SECONDS)
            if await self.ask("count", plan.first, plan.last) >= plan.count * plan.ticks:
                return

    async def starts(self) -> list[Start]:
        return [Start(*fields) for fields in await self.ask("starts")]


@asynccontextmanager
async def start_worker(name: str, *arguments: str) -> AsyncIterator[Worker]:
    command = (sys.executable, "-m", f"bench.workers.{name}", *arguments)
    if (script := node.FOLDER / f"{name}.js").exists():
        command = (node.install_node(), script, *arguments)
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, cwd=ROOT, env=clean_environment(), limit=_LONGEST_REPLY
    )
    try:
        worker = Worker(name, process)
        await worker.ask("ping")
        yield worker
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def sleep_until(moment: float) -> None:
    await asyncio.sleep(moment - time.time())
