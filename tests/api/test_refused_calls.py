"""A refused call is freed at once. Left to the garbage collector, a flood of them stalls runs."""

import asyncio
import gc
import weakref

import grpc
import pytest

from tests.support.api import CHANNEL_OPTIONS
from tocsin.api.grpc_server import GrpcServer
from tocsin.api.listening import ListenAddress
from tocsin.domain.errors import NotFound


class RefusingGateway:
    authenticates = True

    def __init__(self):
        self.freed = asyncio.Event()

    async def call(self, request, kind, credentials):
        weakref.finalize(request, self.freed.set)
        raise NotFound("there is none")

    async def stream(self, *arguments):
        yield await self.call(*arguments)


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("rpc", ["GetSchedule", "WatchSchedules"])
async def test_a_refused_request_is_freed_without_the_garbage_collector(rpc, caplog):
    gateway = RefusingGateway()
    async with (
        GrpcServer(gateway).listening(ListenAddress("127.0.0.1", 0), None) as port,
        grpc.aio.insecure_channel(f"127.0.0.1:{port}", CHANNEL_OPTIONS) as channel,
    ):
        with pytest.raises(grpc.aio.AioRpcError, match="there is none"):
            await channel.unary_stream(f"/tocsin.v1.ScheduleService/{rpc}")(b"").read()
        async with asyncio.timeout(10):
            await gateway.freed.wait()
    assert not [record for record in caplog.records if record.name.startswith("grpc")]
