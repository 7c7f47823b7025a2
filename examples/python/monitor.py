"""Keeps an exact copy of the schedules, or of those with some labels, and prints each change.

python examples/python/monitor.py [KEY=VALUE ...]
"""

import asyncio
import sys
from contextlib import suppress

from tocsin.client import CallError, Client, Schedule, ScheduleEventKind, Selector


class Monitor:
    def __init__(self, client: Client, labels: dict[str, str]) -> None:
        self.client = client
        self.labels = labels
        self.schedules: dict[str, Schedule] = {}

    async def run(self) -> None:
        while True:
            try:
                await self.list_and_watch()
            except CallError as error:
                # A watch resumes by itself, unless its events cannot bring the copy up to date.
                if not (error.transient or error.reason in ("CURSOR_EXPIRED", "ACCESS_CHANGED")):
                    raise
                print(f"listing again: {error}", file=sys.stderr)
                await asyncio.sleep(1)

    async def list_and_watch(self) -> None:
        listed, cursor = await self.client.snapshot_schedules(labels=self.labels)
        self.schedules = {schedule.schedule_id: schedule for schedule in listed}
        print(f"watching {len(listed)} schedules", file=sys.stderr)
        selector = Selector(labels=self.labels)
        async with self.client.watch_schedules(selector, cursor=cursor) as events:
            async for event in events:
                schedule = event.schedule
                if event.kind is ScheduleEventKind.PUT:
                    self.schedules[schedule.schedule_id] = schedule
                else:
                    self.schedules.pop(schedule.schedule_id, None)
                print(event.kind, schedule.schedule_id, schedule.state or "", flush=True)


async def main() -> None:
    labels = {key: value for key, _, value in (text.partition("=") for text in sys.argv[1:])}
    async with Client() as client:
        await Monitor(client, labels).run()


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(main())
    except CallError as error:
        sys.exit(f"cannot watch: {error}")
