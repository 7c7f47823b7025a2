"""Keeps a worker's starts, and answers the benchmark in JSON lines on standard input and output."""

import asyncio
import json
import os
import sys
import traceback
from collections.abc import Callable, Coroutine

# Plain tuples in the order of `Start`: they cost the job least, and the collector ignores them.
_starts: list[tuple[str, float, float]] = []
record = _starts.append


def serve(**commands: Callable[..., object]) -> None:
    """Ends the process when standard input closes, so that no worker outlives the benchmark."""
    commands |= {"ping": lambda: None, "count": _count, "starts": _starts.copy}
    try:
        for line in sys.stdin:
            command, arguments = json.loads(line)
            print(json.dumps(commands[command](*arguments)), flush=True)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def in_loop(command: Callable[..., Coroutine]) -> Callable[..., object]:
    """For `serve`, whose thread is not that of the running event loop."""
    loop = asyncio.get_running_loop()
    return lambda *given: asyncio.run_coroutine_threadsafe(command(*given), loop).result()


def _count(first: int, last: int) -> int:
    return sum(first <= due <= last for _, due, _ in _starts)
