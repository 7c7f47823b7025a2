"""What callers see of a server that is told to stop."""

import asyncio
from collections import Counter

import grpc

from tests.support.api import CHANNEL_OPTIONS
from tocsin.v1.cluster_pb2 import GetStatusRequest
from tocsin.v1.cluster_pb2_grpc import ClusterServiceStub


async def test_calls_finish_or_are_unavailable(start_server):
    server, codes = start_server(), Counter()

    async def keep_calling(busy):
        async with grpc.aio.insecure_channel(server.address, CHANNEL_OPTIONS) as channel:

            async def loop():
                while server.process.poll() is None:
                    call = ClusterServiceStub(channel).GetStatus(GetStatusRequest())
                    codes[(await call.code()).name] += 1
                    if codes.total() > 200:
                        busy.set()

            await asyncio.gather(*(loop() for _ in range(8)))

    async with asyncio.TaskGroup() as tasks:
        busy = asyncio.Event()
        for _ in range(4):
            tasks.create_task(keep_calling(busy))
        await busy.wait()
        server.process.terminate()
    assert server.wait() == 0
    assert len(server.output) == len(server.logs), server.output
    assert set(codes) == {"OK", "UNAVAILABLE"}
