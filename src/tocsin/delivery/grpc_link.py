"""The servers behind a gRPC executor's addresses, which take its calls in turn."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import ip_address

import aiohttp

from tocsin.delivery.call import Target
from tocsin.delivery.grpc_peer import Peer, PeerAddress
from tocsin.delivery.grpc_queue import PeerQueue
from tocsin.delivery.grpc_statuses import Refusal
from tocsin.delivery.link import CONNECT_SECONDS, Link, LinkContext, cause_of
from tocsin.domain.behavior import GrpcExecutor, Secrets
from tocsin.domain.gate import Obstacle
from tocsin.domain.outcome import Failed, Outcome, Unsent

SERVICE = "/tocsin.v1.ExecutorService"

_LOOK_UP_SECONDS = 5
_LOOK_UP_WHILE_DOWN_SECONDS = 1
# A call that no server has taken by then goes back to wait at the gate.
_PATIENCE_SECONDS = 5
_FIRST_RESEND_SECONDS = 0.005
_LAST_RESEND_SECONDS = 0.1


class GrpcLink(Link):
    attempts_per_call = 1

    def __init__(self, executor: GrpcExecutor, secrets: Secrets, context: LinkContext):
        super().__init__(executor.address, context)
        self._executor = executor
        self._secrets = secrets
        self._queue = PeerQueue()
        self._lookup_problems: dict[str, str | None] = {}
        """By each address that has been looked up."""

    @property
    def room(self) -> int:
        return min(super().room, self._queue.room * self.attempts_per_call)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._queue.run())
            for address in self._executor.addresses:
                tasks.create_task(self._follow(address, tasks))

    def obstacle(self) -> Obstacle | None:
        if self.down:
            return self.down
        return None if any(peer.connected for peer in self._queue.peers) else self._connecting

    async def _follow(self, address: str, tasks: asyncio.TaskGroup) -> None:
        """Keeps a peer for each IP address that the host has. gRPC would not look for new ones."""
        host, _, port = address.rpartition(":")
        known: dict[str, tuple[Peer, asyncio.Task[None]]] = {}
        while True:
            try:
                ips, self._lookup_problems[address] = await look_up(host), None
            except (OSError, UnicodeError) as error:
                ips, self._lookup_problems[address] = set(known), cause_of(error)
            for ip in list(ips):
                try:
                    self._context.check_allowed(host, ip)
                except OSError as error:
                    ips.remove(ip)
                    self._lookup_problems[address] = cause_of(error)
            for ip in ips - known.keys():
                place = PeerAddress(host, int(port), ip)
                peer = Peer(place, self._executor.tls, self._secrets, self._on_change)
                known[ip] = peer, tasks.create_task(peer.run())
                self._queue.peers.append(peer)
            for ip in known.keys() - ips:
                self._queue.peers.remove(known[ip][0])
                tasks.create_task(_close_when_idle(*known.pop(ip)))
            self._on_change()
            if host.strip("[]") in ips:
                return
            await asyncio.sleep(_LOOK_UP_WHILE_DOWN_SECONDS)
            if not self.down:
                await asyncio.sleep(_LOOK_UP_SECONDS - _LOOK_UP_WHILE_DOWN_SECONDS)

    def _on_change(self) -> None:
        self._queue.serve()
        problems = [peer.problem for peer in self._queue.peers]
        all_looked_up = len(self._lookup_problems) == len(self._executor.addresses)
        if any(peer.connected for peer in self._queue.peers):
            self._found(None)
        elif all_looked_up and None not in problems:
            causes = {cause for cause in (*problems, *self._lookup_problems.values()) if cause}
            self._queue.turn_all_away()
            self._found("; ".join(sorted(causes)))
        elif not self.down:
            self.tried.clear()

    async def _deliver(
        self, send: Callable[[Peer], Awaitable[Outcome | Refusal | None]]
    ) -> Outcome | None:
        """Sends one call to one peer after another, for as long as they refuse it."""
        give_up = time.monotonic() + _PATIENCE_SECONDS
        cause, pause = "its executor takes no more calls for now", _FIRST_RESEND_SECONDS
        while not self.down and (turn := await self._queue.take_turn(give_up)):
            peer, number = turn
            try:
                result = await send(peer)
                if not isinstance(result, Refusal):
                    if not (isinstance(result, Failed) and result.unknown):
                        peer.note_answer(number)
                    return result
                if result.full:
                    peer.note_full()
            finally:
                self._queue.end_turn(peer)
            await asyncio.sleep(pause)
            cause, pause = result.cause, min(2 * pause, _LAST_RESEND_SECONDS)
        return Unsent(self.down.detail if self.down else cause)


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
