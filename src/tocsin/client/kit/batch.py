"""The attempts of one call, and the answers that it still owes."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterable

from tocsin.client.kit.attempts import CANCELLED, TIMED_OUT, Attempt
from tocsin.v1.executor_pb2 import ExecuteBatchResponse, ExecuteResponse

_REPLY_BYTES = 1024 * 1024  # One more outcome of 256 KiB still leaves it well under gRPC's 4 MiB.


class Batch:
    def __init__(self) -> None:
        self._open: dict[str, Attempt] = {}
        self._by_timeout: defaultdict[float, list[Attempt]] = defaultdict(list)
        self._timers: list[asyncio.TimerHandle] = []
        self._ready: deque[tuple[str, ExecuteResponse]] = deque()
        self._changed = asyncio.Event()

    def add(self, attempt: Attempt, timeout: float) -> None:
        self._open[attempt.token] = attempt
        # Attempts that start together and have the same timeout share a timer.
        peers = self._by_timeout[timeout]
        if timeout and not peers:
            self._timers.append(asyncio.get_running_loop().call_later(timeout, _expire, peers))
        peers.append(attempt)

    def answer(self, token: str, outcome: ExecuteResponse) -> None:
        if not self._ready:
            self._changed.set()
        self._ready.append((token, outcome))

    def report(self, token: str, outcome: ExecuteResponse) -> None:
        if self._open.pop(token, None):
            self.answer(token, outcome)

    def cancel(self, tokens: Iterable[str]) -> None:
        for token in tokens:
            if attempt := self._open.pop(token, None):
                attempt.cancel(CANCELLED)
        self._changed.set()

    def close(self) -> None:
        """Nobody is listening any more, so what still runs is cancelled."""
        self.cancel(list(self._open))
        for timer in self._timers:
            timer.cancel()

    async def next_reply(self) -> ExecuteBatchResponse | None:
        """The outcomes that are ready, as soon as there is one. `None` when none is left."""
        while self._open and not self._ready:
            self._changed.clear()
            await self._changed.wait()
        reply, size = ExecuteBatchResponse(), 0
        add = reply.outcomes.add
        while self._ready and size < _REPLY_BYTES:
            token, outcome = self._ready.popleft()
            add(attempt_token=token, response=outcome)
            size += len(token) + outcome.ByteSize()
        return reply if reply.outcomes else None


def _expire(attempts: list[Attempt]) -> None:
    for attempt in attempts:
        attempt.cancel(TIMED_OUT)
