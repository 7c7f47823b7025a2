"""Whatever else the event loop has to do, it cannot come between the last check and the sending."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tocsin.delivery.call import Call, Target
from tocsin.delivery.executors import Executors
from tocsin.delivery.link import LinkContext
from tocsin.domain.agenda import Start
from tocsin.domain.behavior import Behavior, GrpcExecutor, Secrets
from tocsin.domain.execution import Execution
from tocsin.domain.outcome import AttemptKey, Success, Unsent

SEND_BY = datetime(2024, 5, 14, tzinfo=UTC)
SECOND = timedelta(seconds=1)


@pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])
async def test_a_stall_in_the_turn_after_the_call_is_begun(executor, batch):
    now = SEND_BY

    def stall():
        nonlocal now
        now += SECOND

    def send(name):
        ended = asyncio.Future()
        start = Start(Execution(name, name, "job", "", SEND_BY, SEND_BY), "{}", SEND_BY)
        link.send(
            [Call(start, AttemptKey(name, 1), name, target, lambda _, o: ended.set_result(o))]
        )
        return ended

    target = Target(Behavior("job", GrpcExecutor(executor.address, batch)), Secrets(), SECOND)
    others = asyncio.all_tasks()
    async with asyncio.TaskGroup() as tasks:
        link = Executors(LinkContext(tasks, lambda: now, lambda: None)).link(target)
        await link.tried.wait()
        stale = send("stale")
        asyncio.get_running_loop().call_soon(stall)
        assert await stale == Unsent("its replica stalled until it was too late to send")
        now = SEND_BY
        assert await send("fresh") == Success()
        for task in asyncio.all_tasks() - others:
            task.cancel()
    assert [call.request.execution_id for call in executor.calls] == ["fresh"]
