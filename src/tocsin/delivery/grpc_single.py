"""Calls through `Execute`: one for each attempt."""

import asyncio
from functools import partial
from typing import Any

import grpc

from tocsin.delivery import payloads
from tocsin.delivery.call import Call
from tocsin.delivery.grpc_link import SERVICE, GrpcLink, metadata_of
from tocsin.delivery.grpc_peer import Peer
from tocsin.delivery.grpc_statuses import Refusal, meaning_of
from tocsin.domain.outcome import Failed, Outcome
from tocsin.domain.settling import timed_out
from tocsin.offloading import aside_if_large
from tocsin.v1.executor_pb2 import ExecuteRequest


class GrpcSingleLink(GrpcLink):
    def send(self, calls: list[Call]) -> None:
        self._send_each(calls, lambda call: self._deliver(partial(self._execute, call)))

    async def _execute(self, call: Call, peer: Peer) -> Outcome | Refusal | None:
        request = await payloads.request_of(call)
        metadata = metadata_of(call.target)
        if call.traceparent:
            metadata += (("traceparent", call.traceparent),)
        method = peer.channel.unary_unary(
            f"{SERVICE}/Execute", ExecuteRequest.SerializeToString, payloads.LazyResponse.FromString
        )
        loop, timeout = asyncio.get_running_loop(), call.target.behavior.timeout
        sent_at = loop.time()
        # grpc.aio sends from a task of its own. This puts the last check right before that task.
        loop.call_soon(lambda: call.leave(self._context.now()) or rpc.cancel())
        rpc: Any = method(request, timeout=timeout.total_seconds(), metadata=metadata)
        try:
            response = await rpc
        except grpc.aio.AioRpcError as error:
            seconds = loop.time() - sent_at
            meaning = meaning_of(error, seconds, connected=peer.connected)
            if isinstance(meaning, Refusal):
                call.left = False
            # At the deadline, the executor's side may be the first to hang up.
            elif seconds >= timeout.total_seconds() - 0.01:
                return timed_out(timeout)
            return meaning
        if response is None:
            return Failed("its reply is malformed", unknown=True)
        return await aside_if_large(len(response.result), partial(payloads.outcome_of, response))
