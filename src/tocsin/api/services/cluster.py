from functools import partial
from importlib.metadata import version

from tocsin.api.convert.executions import execution_message
from tocsin.api.convert.reading import from_message, read_time
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import page_of
from tocsin.api.services.service import Service
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.forecasting import Forecast
from tocsin.engine.operations import cluster
from tocsin.store import workers
from tocsin.v1 import cluster_pb2 as pb

_VERSION = version("tocsin")


class ClusterService(Service):
    async def GetStatus(self, request: pb.GetStatusRequest) -> pb.GetStatusResponse:
        status = await cluster.status(self.context, self.permit)
        health = self.context.database.health
        return to_message(
            pb.GetStatusResponse,
            ready=health.ready,
            problems=health.problems,
            partial=status.partial,
            time=status.time,
            version=_VERSION,
            principal=self.permit.caller.principal,
            admin=self.permit.caller.admin,
            hold=status.hold,
            undelivered_alerts=status.undelivered_alerts,
            active_schedules=status.schedules.get(ScheduleState.ACTIVE, 0),
            retry_schedules=status.schedules.get(ScheduleState.RETRY, 0),
            deactivated_schedules=status.schedules.get(ScheduleState.DEACTIVATED, 0),
            finished_schedules=status.schedules.get(ScheduleState.FINISHED, 0),
            running_executions=status.running,
            waiting_schedules=sum(status.backlog.waiting.values()),
            oldest_waiting_time=status.backlog.oldest_waiting_time,
            unreachable_executors=[
                pb.UnreachableExecutor(behavior_id=name, detail=detail, waiting_schedules=count)
                for name, detail, count in status.backlog.unreachable
            ],
        )

    async def HoldDispatch(self, request: pb.HoldDispatchRequest) -> pb.HoldDispatchResponse:
        hold = await cluster.hold(self.context, self.permit.caller.principal, request.note)
        return to_message(pb.HoldDispatchResponse, hold=hold)

    async def ReleaseDispatch(
        self, request: pb.ReleaseDispatchRequest
    ) -> pb.ReleaseDispatchResponse:
        await cluster.release(self.context)
        return pb.ReleaseDispatchResponse()

    async def ForecastDispatch(
        self, request: pb.ForecastDispatchRequest
    ) -> pb.ForecastDispatchResponse:
        time = read_time(request, "time") or self.context.database.clock.now()
        parts, token = await page_of(
            self.context,
            request,
            read=partial(cluster.forecast_page, self.context, self.permit, time),
            place_of=lambda forecast: forecast.schedule_id,
            show=_forecast_message,
        )
        response = to_message(pb.ForecastDispatchResponse, time=time, next_page_token=token)
        for part in parts:
            response.MergeFrom(part)
        return response

    async def ListWorkers(self, request: pb.ListWorkersRequest) -> pb.ListWorkersResponse:
        query = from_message(workers.WorkerQuery, request)
        page, token = await page_of(
            self.context,
            request,
            read=partial(self.workers.page, self.permit, query),
            place_of=workers.place_of,
            show=partial(to_message, pb.Worker),
        )
        return pb.ListWorkersResponse(workers=page, next_page_token=token)


def _forecast_message(forecast: Forecast) -> pb.ForecastDispatchResponse:
    return pb.ForecastDispatchResponse(
        would_run=map(execution_message, forecast.would_run),
        would_skip=map(execution_message, forecast.would_skip),
        would_wait=map(execution_message, forecast.would_wait),
    )
