"""The servers behind a gRPC executor's addresses, which take its calls in turn."""

import asyncio
import socket
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import ip_address

import aiohttp

from tocsin.delivery.call import Target
from tocsin.delivery.grpc_peer import Address, Peer
from tocsin.delivery.grpc_statuses import Refusal
from tocsin.delivery.link import CONNECT_SECONDS, Link, LinkContext, cause_of
from tocsin.domain.behavior import GrpcExecutor, Secrets
from tocsin.domain.gate import Obstacle
from tocsin.domain.outcome import Failure, Outcome, Unsent

SERVICE = "/tocsin.v1.ExecutorService"

_LOOK_UP_SECONDS = 5
_LOOK_UP_WHILE_DOWN_SECONDS = 1
# A call that no server has taken by then goes back to wait at the gate.
_PATIENCE_SECONDS = 5
_SHORTEST_QUEUE = 50
_QUEUE_LIMIT_SECONDS = 60
_FIRST_RESEND_SECONDS = 0.005
_RECHECK_SECONDS = 0.1


class GrpcLink(Link):
    attempts_per_call = 1

    def __init__(self, executor: GrpcExecutor, secrets: Secrets, context: LinkContext):
        super().__init__(executor.address, context)
        self._executor = executor
        self._secrets = secrets
        self._peers: deque[Peer] = deque()
        self._lookup_problems: dict[str, str | None] = {}
        """By each address that has been looked up."""
        self._changed = asyncio.Event()
        self._front_of_queue = asyncio.Lock()
        self._queued = self._served = 0
        self._queue_limit = (0.0, 0)
        """Until when it holds, and how many calls may be queued."""

    @property
    def room(self) -> int:
        return min(super().room, self._spare_calls * self.attempts_per_call)

    @property
    def _spare_calls(self) -> int:
        capacity = sum(peer.capacity for peer in self._peers if not peer.problem)
        until, most_queued = self._queue_limit
        return (min(capacity, most_queued) if time.monotonic() < until else capacity) - self._queued

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for address in self._executor.addresses:
                tasks.create_task(self._follow(address, tasks))

    def obstacle(self) -> Obstacle | None:
        if any(peer.connected for peer in self._peers):
            return None
        return self.down or self._connecting

    async def _follow(self, address: str, tasks: asyncio.TaskGroup) -> None:
        """Keeps a peer for each IP address that the host has. gRPC would not look for new ones."""
        host, _, port = address.rpartition(":")
        known: dict[str, tuple[Peer, asyncio.Task[None]]] = {}
        while True:
            try:
                ips, self._lookup_problems[address] = await look_up(host), None
            except (OSError, UnicodeError) as error:
                ips, self._lookup_problems[address] = set(known), cause_of(error)
            for ip in ips - known.keys():
                place = Address(host, int(port), ip)
                peer = Peer(place, self._executor.tls, self._secrets, self._on_change)
                known[ip] = peer, tasks.create_task(peer.run())
                self._peers.append(peer)
            for ip in known.keys() - ips:
                self._peers.remove(known[ip][0])
                tasks.create_task(_close_when_idle(*known.pop(ip)))
            self._on_change()
            await asyncio.sleep(_LOOK_UP_WHILE_DOWN_SECONDS)
            if not self.down:
                await asyncio.sleep(_LOOK_UP_SECONDS - _LOOK_UP_WHILE_DOWN_SECONDS)

    def _on_change(self) -> None:
        self._changed.set()
        problems = [peer.problem for peer in self._peers]
        all_looked_up = len(self._lookup_problems) == len(self._executor.addresses)
        if any(peer.connected for peer in self._peers):
            self._found(None)
        elif all_looked_up and None not in problems:
            causes = {cause for cause in (*problems, *self._lookup_problems.values()) if cause}
            self._found("; ".join(sorted(causes)))
        elif not self.down:
            self.tried.clear()

    async def _deliver(
        self, send: Callable[[Peer], Awaitable[Outcome | Refusal | None]]
    ) -> Outcome | None:
        """Sends one call to one peer after another, for as long as they refuse it."""
        give_up = asyncio.get_running_loop().time() + _PATIENCE_SECONDS
        cause, pause = "its executor takes no more calls for now", _FIRST_RESEND_SECONDS
        while peer := await self._turn(give_up):
            number = peer.begin_call()
            try:
                result = await send(peer)
            finally:
                peer.end_call()
                self._changed.set()
            if not isinstance(result, Refusal):
                if not (isinstance(result, Failure) and result.unknown):
                    peer.note_answer(number)
                return result
            if result.full:
                peer.note_full()
            await asyncio.sleep(pause)
            cause, pause = result.cause, min(2 * pause, _RECHECK_SECONDS)
        return Unsent(self.down.detail if self.down else cause)

    async def _turn(self, give_up: float) -> Peer | None:
        """Calls are served in the order in which they came."""
        if asyncio.get_running_loop().time() > give_up:
            return None
        if not self._queued and (peer := self._next_peer()):
            return peer
        self._queued += 1
        served_before = self._served
        try:
            async with asyncio.timeout_at(give_up), self._front_of_queue:
                while not (peer := self._next_peer()) and not self.down:
                    self._changed.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_RECHECK_SECONDS):
                            await self._changed.wait()
                self._served += 1
                return peer
        except TimeoutError:
            # Runs that the executor is too slow for should wait at the gate, and not start in vain.
            most_queued = max(_SHORTEST_QUEUE, (self._served - served_before) // 2)
            self._queue_limit = time.monotonic() + _QUEUE_LIMIT_SECONDS, most_queued
            return None
        finally:
            self._queued -= 1

    def _next_peer(self) -> Peer | None:
        for _ in range(len(self._peers)):
            self._peers.rotate()
            if self._peers[0].takes_a_call:
                return self._peers[0]
        return None


def metadata_of(target: Target) -> tuple[tuple[str, str], ...]:
    secret = target.secrets.secret
    return (("authorization", f"Bearer {secret}"),) if secret else ()


async def look_up(host: str) -> set[str]:
    with suppress(ValueError):
        return {str(ip_address(host.strip("[]")))}
    resolver = aiohttp.AsyncResolver()
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            return {found["host"] for found in await resolver.resolve(host, 0, socket.AF_UNSPEC)}
    finally:
        await resolver.close()


async def _close_when_idle(peer: Peer, running: asyncio.Task[None]) -> None:
    while peer.open_calls:
        await asyncio.sleep(1)
    running.cancel()
