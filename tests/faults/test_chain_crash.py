"""A replica dies in the middle of following a parent."""

import asyncio

import asyncpg

from tests.api.vocabulary import Tocsin, states
from tests.support import PATIENCE, eventually

BLOCKED = "SELECT true FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"


async def test_the_child_runs_once(start_server, executor):
    server = start_server()
    parent, child = Tocsin(server, executor, "parent"), Tocsin(server, executor, "child")
    parent.register()
    child.register()
    parent.create()
    definition = {
        "schedule_id": "child",
        "behavior_id": "child",
        "after": {"schedule_id": "parent"},
    }
    child.call("CreateSchedule", schedule={**definition, "overlap": "OVERLAP_ALLOW"})

    connection = await asyncpg.connect(server.database_url)
    async with connection.transaction():
        await connection.execute("SELECT FROM agendas WHERE schedule_id = 'child' FOR UPDATE")
        first = parent.wait(parent.trigger())
        async with asyncio.timeout(PATIENCE):
            while not await connection.fetchval(BLOCKED):
                await asyncio.sleep(0.02)
        server.kill()
    await connection.close()

    server.start()
    second = parent.trigger()
    eventually(lambda: states(child.history())[-2:] == ["SUCCEEDED"] * 2)
    followed = [execution.parent_execution_id for execution in child.history()]
    assert followed == [first.execution_id, second.execution_id]
    assert len(child.calls()) == 2
