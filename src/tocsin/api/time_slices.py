"""Shares the event loop among accounts, and leaves dispatch its part.

A step is what a call does between two awaits. Each pass of the loop runs steps for one slice of
time at most, and the accounts take turns. A step cannot be cut short, so after a long one its
account pauses. Whatever is not a call runs as usual, and thus never waits behind a crowd of calls.
"""

import asyncio
import time
import types
from collections.abc import Awaitable, Generator
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from tocsin.sharing import Account, current_account, holds_semaphore

Result = TypeVar("Result")

# gRPC takes a few passes to accept each call, first come, first served. Only while it accepts
# faster than calls are served does a flood queue up here, behind itself, and not in gRPC.
_SHORTEST_SLICE_SECONDS = 0.0002
_LONGEST_SLICE_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.1
_USUAL_STEP_SECONDS = 0.0001


class TimeSlices:
    def __init__(self) -> None:
        self._used = self._began = 0.0
        self._slice = _SHORTEST_SLICE_SECONDS
        self._paused: set[Account] = set()
        self._queues: dict[tuple[Account, bool], dict[asyncio.Event, None]] = {}
        """The one that ran longest ago comes first. Calls that hold a connection or the thread
        have a queue of their own, so that they soon give it back."""
        self._next_slice: asyncio.Handle | None = None

    @types.coroutine
    def run(
        self, work: Awaitable[Result], *, at_once: bool = False
    ) -> Generator[Any, None, Result]:
        """Awaits `work`, with each of its steps in the turn of the current account.

        The first step may come `at_once` if it is trivial, or if the call has just had a turn.
        """
        steps = work.__await__()
        thrown: BaseException | None = None
        while True:
            account = current_account.get()
            at_once = at_once and account not in self._paused
            if account and not (thrown or at_once) and (self._queues or not self._may_run(account)):
                try:
                    yield from self._wait_for_turn(account).__await__()
                except BaseException as error:
                    thrown = error
            began = time.thread_time() if account else 0
            try:
                awaited = steps.throw(thrown) if thrown else steps.send(None)
            except StopIteration as stop:
                result: Result = stop.value
                return result
            finally:
                thrown, at_once = None, False
                if account:
                    self._charge(account, time.thread_time() - began)
            try:
                yield awaited
            except BaseException as error:
                thrown = error

    def _may_run(self, account: Account) -> bool:
        return self._used < self._slice and account not in self._paused

    async def _wait_for_turn(self, account: Account) -> None:
        key, woken = (account, holds_semaphore.get()), asyncio.Event()
        queue = self._queues.setdefault(key, {})
        queue[woken] = None
        self._plan_slice()
        try:
            while await woken.wait() and not self._may_run(account):
                woken.clear()
        finally:
            del queue[woken], self._queues[key]
            if queue:
                self._queues[key] = queue

    def _charge(self, account: Account, seconds: float) -> None:
        self._used += seconds
        if self._used >= self._slice:
            self._plan_slice()
        if seconds > _LONGEST_SLICE_SECONDS:
            self._paused.add(account)
            pause = min(seconds - _LONGEST_SLICE_SECONDS, _LONGEST_PAUSE_SECONDS)
            asyncio.get_running_loop().call_later(pause, self._resume, account)

    def _resume(self, account: Account) -> None:
        self._paused.discard(account)
        self._plan_slice()

    def _plan_slice(self) -> None:
        if not self._next_slice:
            self._next_slice = asyncio.get_running_loop().call_soon(self._begin_slice)

    def _begin_slice(self) -> None:
        # The busier dispatch is, the fewer passes there are, so the longer a slice must be.
        rest = (now := time.thread_time()) - self._began - self._used
        self._slice = min(max(rest / 4, _SHORTEST_SLICE_SECONDS), _LONGEST_SLICE_SECONDS)
        self._used, self._began, self._next_slice = 0.0, now, None
        count = round(self._slice / _USUAL_STEP_SECONDS)
        ready = (queue for (it, _), queue in self._queues.items() if it not in self._paused)
        by_turns = chain.from_iterable(zip_longest(*islice(ready, count)))
        for woken in islice(filter(None, by_turns), count):
            woken.set()
            self._plan_slice()
