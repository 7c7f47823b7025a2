"""The kit keeps an outcome until Tocsin itself has answered for it."""

import asyncio

import grpc

from tocsin.client.connection import Connection
from tocsin.client.kit.completions import Completions
from tocsin.client.kit.outcomes import SUCCEEDED
from tocsin.v1.execution_pb2 import CompleteAttemptsResponse
from tocsin.v1.execution_pb2_grpc import (
    ExecutionServiceServicer,
    add_ExecutionServiceServicer_to_server,
)


class RouteThatComesBack(ExecutionServiceServicer):
    def __init__(self):
        self.routed = False
        self.tokens = []

    async def CompleteAttempts(self, request, context):
        if not self.routed:
            self.routed = True
            await context.abort(grpc.StatusCode.UNIMPLEMENTED, "no route")
        self.tokens += [completion.attempt_token for completion in request.completions]
        return CompleteAttemptsResponse()


async def test_an_outcome_outlasts_a_proxy_that_has_no_route_for_a_while():
    server, tocsin = grpc.aio.server(), RouteThatComesBack()
    add_ExecutionServiceServicer_to_server(tocsin, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with Connection(f"127.0.0.1:{port}") as connection:
            completions = Completions(connection)
            completions.add("token", SUCCEEDED, asyncio.get_running_loop().time())
            await completions.idle()
    finally:
        await server.stop(0)
    assert tocsin.tokens == ["token"]
