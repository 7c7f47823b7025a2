"""A batch whose stream breaks leaves nothing behind in the replica."""

import signal
import sys

from tests.faults.driving import ended, fate, invoke, register
from tests.support import block

# asyncio complains of an abandoned task only when it is collected, so this collects on SIGUSR1.
COLLECTING = """
import gc, runpy, signal, sys

def collect(*_):
    gc.collect()
    print('{"event": "collected"}', flush=True)

signal.signal(signal.SIGUSR1, collect)
sys.argv = sys.argv[3:]
runpy.run_module("tocsin", run_name="__main__")
"""


def test_a_broken_stream_abandons_no_task(start_server, executor):
    server = start_server(launcher=[sys.executable, "-c", COLLECTING])
    register(server, "long", executor, batch=True)
    executor.script("long", block())
    execution_id = invoke(server, "long")
    executor.wait_for_calls()

    executor.stop()
    assert fate(ended(server, execution_id)) == "FAILED/OUTCOME_UNKNOWN"

    server.process.send_signal(signal.SIGUSR1)
    server.wait_for_log("collected")
    assert [line for line in server.logs if line.get("level") == "error"] == []
