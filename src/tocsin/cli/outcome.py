"""Waits for a run, shows how it went, and turns that into an exit code."""

from contextlib import ExitStack

from tocsin.cli.exits import Exit
from tocsin.cli.json_output import print_json
from tocsin.cli.log_output import print_log
from tocsin.cli.progress import progress
from tocsin.cli.terminal import hint, say
from tocsin.cli.views.executions import owner, show_execution
from tocsin.client.connection import Connection
from tocsin.v1.execution_pb2 import EXECUTION_STATE_SUCCEEDED, Execution, StreamLogRequest
from tocsin.wording.times import Zone, dated


async def report_start(
    connection: Connection, execution: Execution, zone: Zone, *, wait: bool, json: bool
) -> Exit:
    if wait:
        return await report_outcome(connection, execution, zone, json=json)
    if json:
        print_json(execution)
    else:
        say("Started ", (owner(execution), "bold"), f" for {dated(execution.due_time, zone)}.")
        hint("For the outcome", "execution", "wait", execution.execution_id)
    return Exit.OK


async def report_outcome(
    connection: Connection, execution: Execution, zone: Zone, *, json: bool
) -> Exit:
    request = StreamLogRequest(
        execution_id=execution.execution_id, attempt=1, follow=True, later_attempts=True
    )
    with ExitStack() as waiting:
        waiting.enter_context(progress(f"Waiting for {owner(execution)}"))
        if not json:
            await print_log(connection, request, before_first=waiting.close)
        execution = await connection.wait(execution.execution_id)
    print_json(execution) if json else show_execution(execution, zone)
    return Exit.OK if execution.state == EXECUTION_STATE_SUCCEEDED else Exit.FAILED
