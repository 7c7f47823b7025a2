"""An executor's program: `python -m tests.chaos.executor NAME ADDRESS LOG SERVERS`.

Each kind imports what it serves with, since a run starts these processes hundreds of times.
"""

import asyncio
import faulthandler
import json
import logging
import os
import random
import signal
import socket
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.chaos.workload import (
    BEHAVIORS,
    KITS,
    LEASES,
    PLAIN,
    PLANNED_FAILURE,
    RECEIVERS,
    SECRET,
    WEBHOOKS,
    WORKERS,
)

_GRACE_SECONDS = 1
_SLOW_START_SECONDS = 45
_SENDERS = {lease: replica for replica, lease in LEASES.items()}
_BEHAVIORS = {behavior.behavior_id: behavior for behavior in BEHAVIORS + RECEIVERS}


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
        revision=int(dict(request.arguments).get("revision", 0)),
        sender=_SENDERS[request.lease.ToTimedelta()],
    )
    permanent = random.random() < _BEHAVIORS[request.behavior_id].permanent
    return None if succeeded else {"message": PLANNED_FAILURE, "permanent": permanent}


def of_the_kit(program_class, name, log, servers, **options):
    from tocsin.client import Failure

    async def handle(run):
        if failure := await work_for_grpc(log, run.request):
            raise Failure(**failure)

    grace = timedelta(seconds=_GRACE_SECONDS)
    program = program_class(register=False, server=servers, grace=grace, **options)
    for behavior in _BEHAVIORS.values():
        if name in behavior.route.executors:
            program.behavior(behavior.behavior_id, detached=behavior.detached)(handle)
    return program


def serve_kit(name, log, address, servers):
    from tocsin.client import Executor

    logging.getLogger("tocsin.executor").setLevel(logging.ERROR)
    of_the_kit(Executor, name, log, servers, secret=SECRET).run(address)


def serve_as_worker(name, log, address, servers):
    from tocsin.client import Worker

    worker = of_the_kit(Worker, name, log, servers, worker_id=f"{name}.{os.getpid()}")

    @asynccontextmanager
    async def serving():
        """Its port is open only to show that it has started, as the others' ports do."""
        host, port = address.split(":")
        # One that is slow to start says what it waits for, and where.
        faulthandler.dump_traceback_later(_SLOW_START_SECONDS)
        async with worker.serving():
            faulthandler.cancel_dump_traceback_later()
            logging.getLogger("tocsin.executor").setLevel(logging.ERROR)
            with socket.create_server((host, int(port))):
                yield

    worker.run_until_signalled(serving())


def serve_plainly(_name, log, address, _servers):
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


def serve_webhook(_name, log, address, _servers):
    from aiohttp import web

    handlers = set()

    async def end_handlers(_):
        """aiohttp's own limit on them logs a traceback if one ends at that very moment."""
        if handlers:
            for handler in (await asyncio.wait(handlers, timeout=_GRACE_SECONDS))[1]:
                handler.cancel()

    async def handle(request):
        handlers.add(asyncio.current_task())
        asyncio.current_task().add_done_callback(handlers.discard)
        run = await request.json()
        succeeded = await work(
            log,
            run["execution_id"],
            run["attempt"],
            run["behavior_id"],
            due_time=run["due_time"],
            revision=run["arguments"].get("revision", 0),
            sender=None,
        )
        return web.Response() if succeeded else web.Response(status=500, text=PLANNED_FAILURE)

    application = web.Application()
    application.router.add_post("/", handle)
    application.on_shutdown.append(end_handlers)
    host, port = address.split(":")
    web.run_app(application, host=host, port=int(port), print=None, handler_cancellation=True)


_PROGRAMS = {
    **dict.fromkeys(KITS, serve_kit),
    **dict.fromkeys(PLAIN, serve_plainly),
    **dict.fromkeys(WEBHOOKS, serve_webhook),
    **dict.fromkeys(WORKERS, serve_as_worker),
}


def main(name, address, log_path, servers):
    # Unbuffered, so that a line is whole and outlives SIGKILL.
    with Path(log_path).open("ab", buffering=0) as log:
        _PROGRAMS[name](name, log, address, servers)


if __name__ == "__main__":
    main(*sys.argv[1:])
