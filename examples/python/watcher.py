"""Prints every change of an execution's state, and resumes by itself after an outage.

python examples/python/watcher.py
"""

import asyncio
import sys
from contextlib import suppress

from tocsin.client import CallError, Client


async def main() -> None:
    async with Client() as client, client.watch() as events:
        print("watching", file=sys.stderr)
        async for event in events:
            print(event.execution_id, event.behavior_id, event.state, event.attempt, flush=True)


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(main())
    except CallError as error:
        sys.exit(f"cannot watch: {error}")
