"""An executor's program: `python -m tests.chaos.executor NAME ADDRESS LOG SERVERS`.

Each kind imports what it serves with, since a run starts these processes hundreds of times.
"""

import asyncio
import json
import logging
import random
import signal
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.chaos.workload import BEHAVIORS, KITS, LEASES, PLAIN, PLANNED_FAILURE, SECRET, WEBHOOKS

_GRACE_SECONDS = 1
_SENDERS = {lease: replica for replica, lease in LEASES.items()}
_BEHAVIORS = {behavior.behavior_id: behavior for behavior in BEHAVIORS}


async def work(log, execution_id, attempt, behavior_id, **given):
    """Logs its start and its end, and returns whether it succeeded."""

    def note(**fields):
        line = {"execution_id": execution_id, "attempt": attempt, "time": datetime.now(UTC)}
        log.write(json.dumps(line | fields, default=datetime.isoformat).encode() + b"\n")

    note(behavior_id=behavior_id, **given)
    behavior = _BEHAVIORS[behavior_id]
    try:
        await asyncio.sleep(random.uniform(0, behavior.longest))
    except asyncio.CancelledError:
        note(outcome="cancelled")
        raise
    succeeded = random.random() >= behavior.failing
    note(outcome="succeeded" if succeeded else "failed")
    return succeeded


async def work_for_grpc(log, request):
    """Returns the fields of its `Failure`, if it failed."""
    succeeded = await work(
        log,
        request.execution_id,
        request.attempt,
        request.behavior_id,
        due_time=request.due_time.ToDatetime(UTC),
        revision=int(request.arguments["revision"]),
        sender=_SENDERS[request.lease.ToTimedelta()],
    )
    return None if succeeded else {"message": PLANNED_FAILURE, "permanent": random.random() < 0.1}


def serve_kit(log, address, servers):
    from tocsin.client import Executor, Failure

    async def handle(run):
        if failure := await work_for_grpc(log, run._request):
            raise Failure(**failure)

    logging.getLogger("tocsin.executor").setLevel(logging.ERROR)
    grace = timedelta(seconds=_GRACE_SECONDS)
    executor = Executor(secret=SECRET, register=False, server=servers, grace=grace)
    for behavior in BEHAVIORS:
        executor.behavior(behavior.behavior_id, detached=behavior.detached)(handle)
    executor.run(address)


def serve_plainly(log, address, _):
    import grpc

    from tocsin.v1 import executor_pb2, executor_pb2_grpc

    class Service(executor_pb2_grpc.ExecutorServiceServicer):
        async def Execute(self, request, context):
            return executor_pb2.ExecuteResponse(failure=await work_for_grpc(log, request))

    async def serve():
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        server = grpc.aio.server()
        executor_pb2_grpc.add_ExecutorServiceServicer_to_server(Service(), server)
        server.add_insecure_port(address)
        await server.start()
        await stop.wait()
        await server.stop(_GRACE_SECONDS)
        # The handlers that this cancels get to end before the loop does.
        others = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*others, return_exceptions=True)

    asyncio.run(serve())


def serve_webhook(log, address, _):
    from aiohttp import web

    async def handle(request):
        run = await request.json()
        succeeded = await work(
            log,
            run["execution_id"],
            run["attempt"],
            run["behavior_id"],
            due_time=run["due_time"],
            revision=run["arguments"]["revision"],
            sender=None,
        )
        return web.Response() if succeeded else web.Response(status=500, text=PLANNED_FAILURE)

    application = web.Application()
    application.router.add_post("/", handle)
    host, port = address.split(":")
    web.run_app(
        application,
        host=host,
        port=int(port),
        print=None,
        handler_cancellation=True,
        # aiohttp waits this long twice before it cancels a handler.
        shutdown_timeout=_GRACE_SECONDS / 2,
    )


_PROGRAMS = {
    **dict.fromkeys(KITS, serve_kit),
    **dict.fromkeys(PLAIN, serve_plainly),
    **dict.fromkeys(WEBHOOKS, serve_webhook),
}


def main(name, address, log_path, servers):
    # Unbuffered, so that a line is whole and outlives SIGKILL.
    with Path(log_path).open("ab", buffering=0) as log:
        _PROGRAMS[name](log, address, servers)


if __name__ == "__main__":
    main(*sys.argv[1:])
