"""Has an executor or a worker of the kit run the file's commands, as the file changes."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from tocsin.client.connection import CallError
from tocsin.client.kit.outcomes import Failure, log
from tocsin.client.kit.program import Program
from tocsin.client.kit.run import Run
from tocsin.client.kit.worker import Worker
from tocsin.command_executor.attempts import run_command
from tocsin.command_executor.reloading import CommandsFile
from tocsin.command_executor.spool import Spool
from tocsin.command_executor.takeover import take_over


@dataclass
class CommandExecutor:
    program: Program
    file: CommandsFile
    spool: Spool
    server: str | None
    detached: bool
    _served: list[str] = field(default_factory=list)

    def run(self, serving: AbstractAsyncContextManager[object]) -> None:
        """Is the main function. `serving` is the program's block of that name."""
        self._set_handlers()
        self.program.run_until_signalled(self._around(serving))

    @asynccontextmanager
    async def _around(self, serving: AbstractAsyncContextManager[object]) -> AsyncIterator[None]:
        # The first two must not wait for the server, as an agent's `serving` does.
        async with (
            _meanwhile(take_over(self.spool, self.server)),
            _meanwhile(self.file.watch()),
            serving,
            _meanwhile(self._follow_edits()),
        ):
            yield

    def _set_handlers(self) -> None:
        for behavior_id in self._served:
            self.program.remove(behavior_id)
        self._served = list(self.file.commands)
        for behavior_id in self._served:
            self.program.behavior(behavior_id, detached=self.detached)(self._handle)

    def _handle(self, run: Run) -> dict[str, Any]:
        if command := self.file.commands.get(run.behavior_id):
            return run_command(self.spool, command, run)
        raise Failure(f"this executor no longer has the behavior {run.behavior_id!r}")

    async def _follow_edits(self) -> None:
        while True:
            await self.file.edited.wait()
            self.file.edited.clear()
            self._set_handlers()
            if isinstance(self.program, Worker):
                try:
                    await self.program.refresh()
                except CallError as error:
                    log.error("cannot ask for the runs of the new commands yet: %s", error)


@asynccontextmanager
async def _meanwhile(work: Coroutine[None, None, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
