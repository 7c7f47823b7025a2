"""The calls of `ExecutionService` with which workers ask for attempts."""

import time
from datetime import timedelta

from tocsin.api.convert.reading import read_span
from tocsin.api.services.service import Service
from tocsin.delivery import payloads
from tocsin.domain.workers import DEFAULT_WAIT, Work, WorkerName
from tocsin.v1 import execution_pb2 as pb


class PollingCalls(Service):
    async def PollAttempts(self, request: pb.PollAttemptsRequest) -> pb.PollAttemptsResponse:
        began, wait = time.monotonic(), read_span(request, "wait")
        attempts = await self.workers.poll(
            self.permit,
            self.reauthenticate,
            self._worker_name(request.worker_id),
            Work(tuple(request.behavior_ids), tuple(request.entity_ids)),
            request.max_attempts or 1,
            DEFAULT_WAIT if wait is None else wait,
            payloads.request_of,
        )
        reply = pb.PollAttemptsResponse(attempts=attempts)
        reply.waited.FromTimedelta(timedelta(seconds=time.monotonic() - began))
        return reply

    async def EndPolls(self, request: pb.EndPollsRequest) -> pb.EndPollsResponse:
        await self.workers.end_polls(self._worker_name(request.worker_id))
        return pb.EndPollsResponse()

    def _worker_name(self, worker_id: str) -> WorkerName:
        principal = self.permit.caller.principal
        return WorkerName(worker_id or principal, principal)
