"""The attempts of one call, and the answers that it still owes."""

import asyncio
from collections import deque
from collections.abc import Iterable
from datetime import timedelta

from tocsin.client.kit.detached import Detached
from tocsin.client.kit.outcomes import ACCEPTED
from tocsin.client.kit.runner import CANCELLED, TIMED_OUT, HandlerCall
from tocsin.v1.executor_pb2 import ExecuteBatchResponse, ExecuteResponse

DETACH_AFTER_SECONDS = 3.0

# The largest result adds 1.5 MiB as a `Struct`, which still leaves a reply under gRPC's 4 MiB.
_REPLY_BYTES = 1024 * 1024


class Batch:
    def __init__(self, detached: Detached) -> None:
        self._detached = detached
        self._loop = asyncio.get_running_loop()
        self._start = self._loop.time()
        self._open: dict[str, HandlerCall] = {}
        self._timeouts: set[float] = set()
        self._timers = [self._loop.call_later(DETACH_AFTER_SECONDS, self._offer_open_calls)]
        self._offered = False
        self._ready: deque[tuple[str, ExecuteResponse, float]] = deque()
        self._sending: list[tuple[str, ExecuteResponse, float]] = []
        self._changed = asyncio.Event()
        detached.look_for_tocsin()

    def add(self, call: HandlerCall, timeout: float) -> None:
        self._open[call.token] = call
        # Attempts that start together and have the same timeout share a timer.
        if timeout and timeout not in self._timeouts:
            self._timeouts.add(timeout)
            self._timers.append(self._loop.call_later(timeout, self._expire, call.run.timeout))
        if self._offered:
            self._detached.offer(call, self.detach)

    def answer(self, token: str, outcome: ExecuteResponse) -> None:
        if not self._ready:
            self._changed.set()
        self._ready.append((token, outcome, self._loop.time()))

    def report(self, token: str, outcome: ExecuteResponse) -> None:
        if self._open.pop(token, None):
            self.answer(token, outcome)
            if self._offered:
                self._detached.withdraw(token)

    def detach(self, call: HandlerCall) -> None:
        del self._open[call.token]
        self._detached.keep(call, self._start)
        self.answer(call.token, ACCEPTED)

    def cancel(self, tokens: Iterable[str]) -> None:
        for token in tokens:
            if call := self._open.pop(token, None):
                call.cancel(CANCELLED)
                self._detached.withdraw(token)
            else:
                # Tocsin may have written this just before it read that the attempt was detached.
                self._detached.cancel(token)
        self._changed.set()

    def close(self) -> None:
        """Nobody is listening any more, so what is still owed must reach Tocsin another way."""
        for timer in self._timers:
            timer.cancel()
        for call in self._open.values():
            self._detached.rescue(call, self._start)
        for token, outcome, end in (*self._sending, *self._ready):
            if outcome is not ACCEPTED:
                self._detached.rescue_outcome(token, outcome, end)

    async def next_reply(self) -> ExecuteBatchResponse | None:
        """The outcomes that are ready, as soon as there is one. `None` when none is left."""
        while self._open and not self._ready:
            self._changed.clear()
            await self._changed.wait()
        reply, size = ExecuteBatchResponse(), 0
        add = reply.outcomes.add
        while self._ready and size < _REPLY_BYTES:
            token, outcome, _ = answer = self._ready.popleft()
            self._sending.append(answer)
            add(attempt_token=token, response=outcome)
            size += len(token) + outcome.ByteSize()
        return reply if reply.outcomes else None

    def mark_sent(self) -> None:
        self._sending.clear()

    def _offer_open_calls(self) -> None:
        self._offered = True
        for call in self._open.values():
            self._detached.offer(call, self.detach)

    def _expire(self, timeout: timedelta) -> None:
        for call in list(self._open.values()):
            if call.run.timeout == timeout:
                call.cancel(TIMED_OUT)
