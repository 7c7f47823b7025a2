"""A gRPC executor that stays down is watched without gRPC, and is found again."""

import asyncio

from tests.support import PATIENCE
from tocsin.delivery import grpc_peer
from tocsin.delivery.grpc_peer import Peer, PeerAddress
from tocsin.domain.behavior import Secrets


async def test_it_is_connected_to_after_each_long_outage(executor, monkeypatch):
    monkeypatch.setattr(grpc_peer, "_LONG_OUTAGE_SECONDS", 0.05)
    monkeypatch.setattr(grpc_peer, "LONGEST_RECONNECT_SECONDS", 0.2)
    host, _, port = executor.address.rpartition(":")
    peer = Peer(PeerAddress(host, int(port), host), None, Secrets(), lambda: None)
    running = asyncio.create_task(peer.run())

    async def until(holds):
        async with asyncio.timeout(PATIENCE):
            while not holds():
                await asyncio.sleep(0.02)

    try:
        for _ in range(2):
            first = peer.channel
            await asyncio.to_thread(executor.stop)
            await until(lambda first=first: peer.channel is not first)
            assert peer.problem
            assert not peer.connected
            await asyncio.to_thread(executor.start)
            await until(lambda: peer.connected and not peer.problem)
    finally:
        running.cancel()
        await asyncio.wait([running])
    assert running.cancelled()
