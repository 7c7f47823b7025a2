from functools import partial
from importlib.metadata import version

from tocsin.api.convert.audit import record_message
from tocsin.api.convert.executions import execution_message
from tocsin.api.convert.holds import hold_message
from tocsin.api.convert.reading import from_message, read_time
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import list_reply, page_of
from tocsin.api.services.service import Service
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.forecasting import ForecastInput, ForecastQuery, forecast
from tocsin.domain.holds import Hold
from tocsin.engine.operations import auditing, cluster, holding
from tocsin.offloading import aside, aside_if_large
from tocsin.store import workers
from tocsin.store.audit import AuditQuery
from tocsin.v1 import cluster_pb2 as pb

_VERSION = version("tocsin")


class ClusterService(Service):
    async def GetStatus(self, request: pb.GetStatusRequest) -> pb.GetStatusResponse:
        status = await cluster.status(self.context, self.router, self.permit)
        on_all = (hold for hold in status.holds if hold.covers_all and hold.in_force(status.time))
        return to_message(
            pb.GetStatusResponse,
            status,
            self.context.database.health,
            self.permit.caller,
            version=_VERSION,
            hold=next((hold_message(hold, status.time) for hold in on_all), None),
            holds=[hold_message(hold, status.time) for hold in status.holds],
            active_schedules=status.schedules.get(ScheduleState.ACTIVE, 0),
            retry_schedules=status.schedules.get(ScheduleState.RETRY, 0),
            deactivated_schedules=status.schedules.get(ScheduleState.DEACTIVATED, 0),
            finished_schedules=status.schedules.get(ScheduleState.FINISHED, 0),
            waiting_schedules=sum(status.backlog.waiting.values()),
            oldest_waiting_time=status.backlog.oldest_waiting_time,
            failing_schedules=status.backlog.failing,
        )

    async def HoldDispatch(self, request: pb.HoldDispatchRequest) -> pb.HoldDispatchResponse:
        wanted = from_message(Hold, request, held_by=self.permit.caller.principal)
        return pb.HoldDispatchResponse(
            hold=hold_message(*await holding.hold(self.context, self.permit, wanted))
        )

    async def ReleaseDispatch(
        self, request: pb.ReleaseDispatchRequest
    ) -> pb.ReleaseDispatchResponse:
        await holding.release(self.context, self.permit, request.hold_id)
        return pb.ReleaseDispatchResponse()

    async def ForecastDispatch(
        self, request: pb.ForecastDispatchRequest
    ) -> pb.ForecastDispatchResponse:
        time = read_time(request, "time") or self.context.database.clock.now()
        query = from_message(ForecastQuery, request, time=time)
        parts, token = await page_of(
            self.context,
            request,
            read=partial(cluster.forecast_page, self.context, self.permit, query),
            place_of=lambda pending: pending.agenda.schedule_id,
            show=lambda pending: aside(partial(_forecast_message, pending)),
        )
        totals = None
        if request.include_totals:
            totals = await cluster.forecast_totals(self.context, self.permit, query)
        response = to_message(
            pb.ForecastDispatchResponse, time=time, next_page_token=token, totals=totals
        )
        for part in parts:
            response.MergeFrom(part)
        return response

    async def ListWorkers(self, request: pb.ListWorkersRequest) -> pb.ListWorkersResponse:
        query = from_message(workers.WorkerQuery, request)
        return await list_reply(
            self.context,
            request,
            pb.ListWorkersResponse,
            read=partial(self.workers.page, self.permit, query),
            place_of=workers.place_of,
            show=partial(to_message, pb.Worker),
        )

    async def ListAuditRecords(
        self, request: pb.ListAuditRecordsRequest
    ) -> pb.ListAuditRecordsResponse:
        query = from_message(AuditQuery, request)
        return await list_reply(
            self.context,
            request,
            pb.ListAuditRecordsResponse,
            read=partial(auditing.record_page, self.context, self.permit, query),
            place_of=lambda record: str(record.record_id),
            show=lambda record: aside_if_large(
                len(record.before or "") + len(record.after or ""), partial(record_message, record)
            ),
        )


def _forecast_message(pending: ForecastInput) -> pb.ForecastDispatchResponse:
    made = forecast(*pending)
    return pb.ForecastDispatchResponse(
        would_run=map(execution_message, made.would_run),
        would_skip=map(execution_message, made.would_skip),
        would_wait=map(execution_message, made.would_wait),
    )
