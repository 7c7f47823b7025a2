"""The steady load, with and without a command that prints as fast as it can."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.figures import ALONE, EXECUTOR_MEMORY, MEMORY, SUPERVISED, Figures, Rows
from bench.stage import Stage
from bench.systems import PATIENCE, TOCSIN, Tocsin
from bench.usage import peak_mib
from bench.worker import sleep_until
from bench.workloads.steady import lateness
from tests.support import clean_environment
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.execution_pb2 import InvokeBehaviorRequest, WaitExecutionRequest

QUIET, FLOODED = "a command that prints nothing", "a command that prints it all"


async def flood(stage: Stage) -> Rows:
    for _ in range(stage.rounds):
        yield QUIET, await _measure(stage, 0)
        yield FLOODED, await _measure(stage, stage.sizes.flood_mib)


async def _measure(stage: Stage, mib: int) -> Figures:
    command = f"yes 'a line of output' | head -c {mib}M"
    began = time.monotonic()
    subprocess.run(f"{command} | cat > /dev/null", shell=True, check=True)
    figures = {ALONE: time.monotonic() - began}
    schedules, ticks = stage.sizes.steady_schedules, stage.sizes.steady_seconds
    async with stage.loaded(TOCSIN, schedules, ticks, extra_seconds=2) as (tocsin, plan):
        with _agent(tocsin, {"ready": "true", "flood": command}) as agent:
            await asyncio.to_thread(_run, tocsin, "ready")
            await sleep_until(plan.first)
            figures[SUPERVISED] = await asyncio.to_thread(_run, tocsin, "flood")
            starts = await tocsin.finish(plan)
            figures |= {MEMORY: peak_mib(tocsin.pid), EXECUTOR_MEMORY: peak_mib(agent)}
    return lateness(plan.measured(starts)) | figures


@contextmanager
def _agent(tocsin: Tocsin, commands: dict[str, str]) -> Iterator[int]:
    for name in commands:
        request = RegisterBehaviorRequest(behavior={"behavior_id": name, "worker": {}})
        tocsin.server.api.behaviors.RegisterBehavior(request, timeout=PATIENCE)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "commands.json")
        file.touch(0o600)
        file.write_text(json.dumps({"commands": {k: {"run": v} for k, v in commands.items()}}))
        flags = ["--commands", str(file), "--spool", f"{folder}/spool", "--entity", "bench"]
        with subprocess.Popen(
            [sys.executable, "-m", "tocsin", "executor", *flags],
            env=clean_environment(TOCSIN_SERVER=tocsin.server.address),
            stderr=subprocess.DEVNULL,
        ) as agent:
            try:
                yield agent.pid
            finally:
                agent.terminate()


def _run(tocsin: Tocsin, name: str) -> float:
    """How long its attempt took."""
    executions = tocsin.server.api.executions
    invoked = InvokeBehaviorRequest(behavior_id=name, entity_id="bench")
    run = executions.InvokeBehavior(invoked, timeout=PATIENCE).execution
    awaited = WaitExecutionRequest(execution_id=run.execution_id)
    (attempt,) = executions.WaitExecution(awaited, timeout=PATIENCE).execution.attempts
    assert attempt.HasField("end_time") and not attempt.error, attempt
    return (attempt.end_time.ToDatetime() - attempt.start_time.ToDatetime()).total_seconds()
