from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from tocsin.api import watching
from tocsin.api.convert.executions import execution_message, hour_message, mishaps_message
from tocsin.api.convert.reading import from_message
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import list_reply
from tocsin.api.services.detached import DetachedAttemptCalls
from tocsin.api.services.polling import PollingCalls
from tocsin.domain.execution import Execution
from tocsin.domain.schedule import RunSpec, SchedulingRules
from tocsin.engine.operations import history, logs, runs
from tocsin.offloading import aside_if_large
from tocsin.store.executions import ExecutionOrder, ExecutionQuery
from tocsin.v1 import execution_pb2 as pb


class ExecutionService(DetachedAttemptCalls, PollingCalls):
    async def GetExecution(self, request: pb.GetExecutionRequest) -> pb.GetExecutionResponse:
        execution = await history.get(self.context, self.permit, request.execution_id)
        return pb.GetExecutionResponse(execution=await shown(execution))

    async def ListExecutions(self, request: pb.ListExecutionsRequest) -> pb.ListExecutionsResponse:
        query = from_message(ExecutionQuery, request)
        return await list_reply(
            self.context,
            request,
            pb.ListExecutionsResponse,
            read=partial(history.page, self.context, self.permit, query),
            place_of=query.place_of,
            show=shown,
            order="ended" if query.order is ExecutionOrder.END_TIME else "",
        )

    async def WaitExecution(self, request: pb.WaitExecutionRequest) -> pb.WaitExecutionResponse:
        execution = await history.wait(self.context, self.feed, self.permit, request.execution_id)
        return pb.WaitExecutionResponse(execution=await shown(execution))

    async def CancelExecution(
        self, request: pb.CancelExecutionRequest
    ) -> pb.CancelExecutionResponse:
        execution = await runs.cancel(
            self.context, self.permit, request.execution_id, only_if_waiting=request.only_if_waiting
        )
        return pb.CancelExecutionResponse(execution=await shown(execution))

    async def InvokeBehavior(self, request: pb.InvokeBehaviorRequest) -> pb.InvokeBehaviorResponse:
        read = partial(from_message, RunSpec, request, rules=SchedulingRules(lock=request.lock))
        spec = await aside_if_large(request.ByteSize(), read)
        execution = await runs.invoke(self.context, self.permit, spec, request.request_id)
        return pb.InvokeBehaviorResponse(execution=await shown(execution))

    def WatchExecutions(
        self, request: pb.WatchExecutionsRequest
    ) -> AsyncGenerator[pb.WatchExecutionsResponse, None]:
        return watching.watch_executions(self.context, self.feed, self.permit.caller, request)

    async def StreamLog(
        self, request: pb.StreamLogRequest
    ) -> AsyncGenerator[pb.StreamLogResponse, None]:
        query = from_message(logs.LogQuery, request)
        async with aclosing(logs.stream(self.context, self.feed, self.permit, query)) as texts:
            async for text in texts:
                yield to_message(pb.StreamLogResponse, text)

    async def SummarizeExecutions(
        self, request: pb.SummarizeExecutionsRequest
    ) -> pb.SummarizeExecutionsResponse:
        hours, mishaps = await history.summarize(self.context, self.permit, request.mishap_groups)
        return pb.SummarizeExecutionsResponse(
            hours=map(hour_message, hours), mishaps=mishaps_message(mishaps) if mishaps else None
        )


async def shown(execution: Execution) -> pb.Execution:
    size = len(execution.result or "") + len(execution.arguments or "")
    return await aside_if_large(size, partial(execution_message, execution))
