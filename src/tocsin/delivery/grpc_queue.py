"""The calls that wait for one of a gRPC executor's servers to take them, in order."""

import asyncio
import time
from collections import deque
from typing import NamedTuple

from tocsin.delivery.grpc_peer import Peer

_RECHECK_SECONDS = 0.1
_SHORTEST_LIMIT = 50
_LIMIT_SECONDS = 60

Turn = tuple[Peer, int]
"""The peer to call, and the call's number there."""


class _Waiter(NamedTuple):
    turn: asyncio.Future[Turn | None]
    give_up: float
    served_before: int


class PeerQueue:
    def __init__(self) -> None:
        self.peers: deque[Peer] = deque()
        self._waiters: deque[_Waiter] = deque()
        self._in_use = asyncio.Event()
        self._served = self._limit = 0
        self._limit_end = 0.0

    @property
    def room(self) -> int:
        """How many more calls are worth queueing."""
        capacity = sum(peer.capacity for peer in self.peers if not peer.problem)
        if time.monotonic() < self._limit_end:
            capacity = min(capacity, self._limit)
        return capacity - len(self._waiters)

    async def take_turn(self, give_up: float) -> Turn | None:
        """None if no peer takes the call in time. Otherwise `end_turn` must follow."""
        if time.monotonic() > give_up:
            return None
        turn: asyncio.Future[Turn | None] = asyncio.Future()
        self._waiters.append(_Waiter(turn, give_up, self._served))
        if len(self._waiters) == 1:
            self.serve()
        if not turn.done():
            self._in_use.set()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and (unused := turn.result()):
                self.end_turn(unused[0])
            raise

    def end_turn(self, peer: Peer) -> None:
        peer.end_call()
        self.serve()

    def serve(self) -> None:
        while self._waiters and (peer := self._next_peer()):
            if not (turn := self._waiters.popleft().turn).cancelled():
                turn.set_result((peer, peer.begin_call()))
                self._served += 1

    def turn_all_away(self) -> None:
        while self._waiters:
            self._turn_away()

    async def run(self) -> None:
        """A peer that was full is tried again as time passes, and patience runs out."""
        while await self._in_use.wait():
            await asyncio.sleep(_RECHECK_SECONDS)
            self.serve()
            while self._waiters and self._waiters[0].give_up < time.monotonic():
                # Runs that an executor is too slow for should wait at the gate, not start in vain.
                served = self._served - self._waiters[0].served_before
                self._limit = max(_SHORTEST_LIMIT, served // 2)
                self._limit_end = time.monotonic() + _LIMIT_SECONDS
                self._turn_away()
            if not self._waiters:
                self._in_use.clear()

    def _turn_away(self) -> None:
        if not (turn := self._waiters.popleft().turn).cancelled():
            turn.set_result(None)

    def _next_peer(self) -> Peer | None:
        for _ in range(len(self.peers)):
            self.peers.rotate()
            if self.peers[0].takes_a_call:
                return self.peers[0]
        return None
