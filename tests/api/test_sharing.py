"""How callers share a replica: slots, connections, and the event loop."""

import asyncio
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from tests.api.vocabulary import METHODS
from tests.support import PATIENCE
from tocsin.api.admission import Admission
from tocsin.api.time_slices import TimeSlices
from tocsin.domain.errors import Overloaded
from tocsin.engine.slots import Slots
from tocsin.offloading import aside
from tocsin.sharing import Account, FairSemaphore, working_for


def take_all(held, slot):
    count = 0
    with suppress(Overloaded):
        while True:
            held.enter_context(slot())
            count += 1
    return count


def start(name, work):
    with working_for(name and Account(name)):
        return asyncio.ensure_future(work)


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


def test_each_caller_gets_half_of_what_is_left_and_the_admin_some_more():
    slots = Slots(100, "calls")
    with ExitStack() as held:
        taken = [take_all(held, lambda name=name: slots.holding(name)) for name in "abcdefgh"]
        assert taken == [50, 25, 12, 6, 3, 2, 1, 0]
        assert take_all(held, lambda: slots.holding("admin", admin=True)) == 5
    with slots.holding("h", 50), pytest.raises(Overloaded, match="'h', which has 50 open"):
        slots.holding("h").__enter__()


def test_streams_calls_and_reports_take_none_of_each_others_room():
    admission = Admission()
    with ExitStack() as held:

        def taken(rpc, **kind):
            account, method = Account("a", **kind), METHODS[rpc][1]
            return take_all(held, lambda: admission.slot(account, method, admin=False))

        assert (taken("WatchExecutions"), taken("WaitExecution")) == (1000, 0)
        assert taken("GetStatus") == 5000
        assert taken("CompleteAttempts", for_attempts=True) == 10_000


async def test_a_few_pages_of_one_caller_are_read_at_once():
    admission, working, done = Admission(), [], asyncio.Event()

    async def call(name, rpc):
        async with admission.turn(Account(name), METHODS[rpc][1], 0):
            working.append(name)
            await done.wait()

    calls = [("a", "ListSchedules")] * 9 + [("b", "ListSchedules")] + [("c", "GetStatus")] * 9
    together = asyncio.gather(*(call(*it) for it in calls))
    await settle()
    assert "".join(working) == "aaaab" + "c" * 9
    done.set()
    await together
    assert len(working) == len(calls)


async def test_accounts_take_turns_at_a_semaphore_and_a_newcomer_need_not_wait():
    semaphore, holders = FairSemaphore(3, kept=1), []

    async def hold(name):
        async with semaphore.turn():
            holders.append(name)
            await asyncio.Event().wait()

    tasks = [start(name, hold(name)) for name in "aaaaaabcd"]
    await settle()
    assert "".join(holders) == "aab"
    for task in (tasks[2], tasks[0], tasks[1], tasks[6]):
        task.cancel()
        await settle()
    assert "".join(holders) == "aabcda"
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    holders.clear()
    tasks = [start(name, hold(name)) for name in "wxyz"]
    await settle()
    assert "".join(holders) == "wxy"
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


@pytest.mark.parametrize("other", ["another caller", None])
async def test_a_crowd_of_costly_calls_holds_up_neither_another_caller_nor_dispatch(other):
    slices, costly_steps = TimeSlices(), []

    async def costly():
        while True:
            costly_steps.append(until := time.thread_time() + 0.003)
            while time.thread_time() < until:
                pass
            await asyncio.sleep(0)

    async def in_slices(work):
        await slices.run(work())

    crowd = [start("crowd", in_slices(costly)) for _ in range(50)]
    await start(other, in_slices(settle))
    # Unshared, each of its 20 steps would wait for all 50.
    assert 0 < len(costly_steps) < 50
    for task in crowd:
        task.cancel()
    await asyncio.wait(crowd)
    assert all(task.cancelled() for task in crowd)


async def test_a_caller_has_one_thread_even_if_it_hangs_up():
    begun, release, done = threading.Event(), threading.Event(), []
    stuck = start("a", aside(lambda: (begun.set(), release.wait(PATIENCE))))
    await asyncio.to_thread(begun.wait, PATIENCE)
    stuck.cancel()
    again = start("a", aside(lambda: done.append("a")))
    await start("b", aside(lambda: done.append("b")))
    assert done == ["b"]
    release.set()
    await again
    assert (done, stuck.cancelled()) == (["b", "a"], True)
