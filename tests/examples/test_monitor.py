"""The monitor's copy stays exact through random edits, restarts and reconnects."""

import asyncio
import random
import runpy
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from tests.faults.proxy import Proxy
from tests.support import PATIENCE, fail, sql
from tests.support.manual import ROOT, blocks
from tocsin.client import CallError, Client, GrpcExecutor

Monitor = runpy.run_path(ROOT / "examples/python/monitor.py")["Monitor"]
FIELDS = ("state", "deactivated_by", "etag", "revision", "labels", "arguments", "every", "at")


def facts(schedules):
    return {it.schedule_id: [getattr(it, name) for name in FIELDS] for it in schedules}


async def edit_at_random(client, chance):
    name, labels = f"job-{chance.randrange(12)}", {"team": chance.choice("ab")}
    run_once = {"at": datetime.now(UTC), "behavior_id": chance.choice(["works", "fails"])}
    after_retries = chance.choice(["DEACTIVATE", "FOLLOW_SCHEDULE"])
    hourly = {"every": timedelta(hours=1), "behavior_id": "works", "labels": labels}
    edits = [
        lambda: client.apply_schedules({name: hourly, f"job-{chance.randrange(12)}": hourly}),
        lambda: client.create_schedule(
            name,
            labels=labels,
            retry_policy={"max_retries": 0, "after_retries": after_retries},
            **run_once,
        ),
        lambda: client.update_schedule(name, labels=labels),
        lambda: client.update_schedule(name, arguments={"n": chance.random()}),
        lambda: client.deactivate_schedule(name),
        lambda: client.reactivate_schedule(name),
        lambda: client.rollback_schedule(name, chance.randint(1, 4)),
        lambda: client.delete_schedule(name),
        lambda: client.delete_schedule(name),
    ]
    with suppress(CallError):
        await chance.choice(edits)()


async def test_the_copy_stays_exact(start_server, executor, capsys):
    server, chance = start_server(), random.Random(16)
    executor.script("fails", then=fail("broken"))

    async def are_exact():
        async with asyncio.timeout(PATIENCE):
            for monitor in monitors:
                while True:
                    with suppress(CallError):
                        listed, _ = await client.snapshot_schedules(labels=monitor.labels)
                        if facts(listed) == facts(monitor.schedules.values()):
                            break
                    await asyncio.sleep(0.05)

    async def edit(count):
        for _ in range(count):
            await edit_at_random(client, chance)
            if chance.random() < 0.04:
                link.cut()

    with Proxy(f"grpc://{server.address}/") as link:
        async with (
            Client(server.address) as client,
            Client(urlsplit(link.url).netloc) as far,
            asyncio.TaskGroup() as tasks,
        ):
            for name in ("works", "fails"):
                await client.register_behavior(name, GrpcExecutor(executor.address))
            await edit(20)
            monitors = [Monitor(far, {}), Monitor(far, {"team": "a"})]
            running = [tasks.create_task(monitor.run()) for monitor in monitors]
            await edit(80)
            await are_exact()
            before = capsys.readouterr()

            await asyncio.gather(edit(20), asyncio.to_thread(server.kill))
            await asyncio.to_thread(server.start)
            await are_exact()
            await edit(60)
            await are_exact()
            resumed = capsys.readouterr()
            assert "watching" not in resumed.err, "it had to list again"

            # While they are cut off, the events that they would need expire.
            link.black_hole()
            await edit(20)
            sql(server.database_url, "DELETE FROM event_batches")
            await asyncio.to_thread(server.restart)
            link.restore()
            link.cut()
            await are_exact()
            assert "has expired" in capsys.readouterr().err
            for task in running:
                task.cancel()
    seen = {line.split(" ")[2] for line in (before.out + resumed.out).splitlines()}
    assert seen >= {"ACTIVE", "DEACTIVATED", "FINISHED", ""}


async def test_the_programs_run_as_written(server, settings, launch, executor):
    (code,) = blocks("docs/how-to/mirrors.md", "python")
    short = launch(sys.executable, "-c", code, **settings)
    monitor = launch(sys.executable, ROOT / "examples/python/monitor.py", "team=db", **settings)
    command = launch(sys.executable, "-m", "tocsin", "schedule", "watch", **settings)
    monitor.wait_for("watching 0 schedules")
    command.wait_for("Watching")
    async with Client(server.address, token=settings["TOCSIN_TOKEN"]) as client:
        await client.register_behavior("dump", GrpcExecutor(executor.address))
        await client.create_schedule("db", behavior_id="dump", cron="@daily", labels={"team": "db"})
        async with asyncio.timeout(PATIENCE):
            while "1 schedules" not in short.output:
                await client.update_schedule("db", display_name=str(datetime.now(UTC)))
                await asyncio.sleep(0.1)
        await client.delete_schedule("db")
    monitor.wait_for("PUT db ACTIVE\n")
    monitor.wait_for("DELETE db")
    command.wait_for("active       db  revision 1 by admin: @daily UTC")
    command.wait_for("deleted      db")
