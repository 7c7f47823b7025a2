"""An executor's program: `python -m tests.chaos.executor NAME ADDRESS LOG SERVERS`."""

import asyncio
import json
import logging
import random
import signal
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import grpc

from tests.chaos.workload import BATCHED, BEHAVIORS, LEASES, PLANNED_FAILURE
from tocsin.client import Executor, Failure, Run
from tocsin.v1 import executor_pb2, executor_pb2_grpc

_GRACE_SECONDS = 1
_SENDERS = {lease: replica for replica, lease in LEASES.items()}
_BEHAVIORS = {behavior.behavior_id: behavior for behavior in BEHAVIORS}


async def work(log, run):
    def note(**fields):
        line = {"execution_id": run.execution_id, "attempt": run.attempt, "time": datetime.now(UTC)}
        log.write(json.dumps(line | fields, default=datetime.isoformat).encode() + b"\n")

    sender = _SENDERS[run._request.lease.ToTimedelta()]
    note(schedule_id=run.schedule_id, sender=sender, due_time=run.due_time)
    behavior = _BEHAVIORS[run.behavior_id]
    try:
        await asyncio.sleep(random.uniform(0, behavior.longest))
    except asyncio.CancelledError:
        note(outcome="cancelled")
        raise
    if random.random() < behavior.failing:
        note(outcome="failed")
        raise Failure(PLANNED_FAILURE, permanent=random.random() < 0.1)
    note(outcome="succeeded")


def serve_batches(handler, address, servers):
    logging.getLogger("tocsin.executor").setLevel(logging.ERROR)
    executor = Executor(register=False, server=servers, grace=timedelta(seconds=_GRACE_SECONDS))
    for behavior in BEHAVIORS:
        executor.behavior(behavior.behavior_id, detached=behavior.detached)(handler)
    executor.run(address)


class PlainService(executor_pb2_grpc.ExecutorServiceServicer):
    def __init__(self, handler):
        self._handler = handler

    async def Execute(self, request, context):
        try:
            await self._handler(Run(request))
        except Failure as failure:
            return executor_pb2.ExecuteResponse(
                failure={"message": failure.message, "permanent": failure.permanent}
            )
        return executor_pb2.ExecuteResponse()


async def serve_plainly(handler, address):
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    server = grpc.aio.server()
    executor_pb2_grpc.add_ExecutorServiceServicer_to_server(PlainService(handler), server)
    server.add_insecure_port(address)
    await server.start()
    await stop.wait()
    await server.stop(_GRACE_SECONDS)
    # The handlers that this cancels get to end before the loop does.
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)


def main(name, address, log_path, servers):
    # Unbuffered, so that a line is whole and outlives SIGKILL.
    with Path(log_path).open("ab", buffering=0) as log:
        if name == BATCHED:
            serve_batches(partial(work, log), address, servers)
        else:
            asyncio.run(serve_plainly(partial(work, log), address))


if __name__ == "__main__":
    main(*sys.argv[1:])
