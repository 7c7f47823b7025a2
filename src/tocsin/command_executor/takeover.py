"""Takes over the commands that another executor started and left."""

import asyncio
from functools import partial

from tocsin.client.connection import Connection
from tocsin.client.kit.detached import Detached
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.run import ExternalWork
from tocsin.client.kit.runner import Implementation, Runner
from tocsin.command_executor.attempts import follow_command
from tocsin.command_executor.spool import AttemptFolder, Spool
from tocsin.v1.executor_pb2 import ExecuteRequest

_SECONDS_BETWEEN_LOOKS = 0.5


async def take_over(spool: Spool, server: str | None) -> None:
    """Goes on until it is cancelled, since the executor before may still be stopping."""
    # An attempt's own token is all that its reports need.
    async with Connection(server, token="") as connection:
        runner, detached = Runner(connection), Detached(connection)
        try:
            while True:
                try:
                    for folder, request in spool.claim_abandoned():
                        _resume(runner, detached, folder, request)
                except OSError as error:
                    log.error("cannot read the spool: %s", error)
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            runner.close()
            await detached.close()


def _resume(
    runner: Runner, detached: Detached, folder: AttemptFolder, request: ExecuteRequest
) -> None:
    request.ClearField("timeout")  # Only its supervisor knows how much is left.
    work = ExternalWork(on_reported=folder.remove)
    handler = partial(follow_command, folder, work)
    implementation = Implementation(handler, is_async=False, detached=True)
    call = runner.start(implementation, request, lambda *_: None)
    call.run.external = work
    detached.keep(call, runner.loop.time())
    log.info("taking over %r", call.run)
