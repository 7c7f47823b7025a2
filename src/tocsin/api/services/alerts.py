from functools import partial

from tocsin.api.convert.alerts import alert_message, read_alert
from tocsin.api.convert.executions import execution_message
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import list_reply
from tocsin.api.services.service import Service
from tocsin.engine.operations import alerts
from tocsin.v1 import alert_pb2 as pb


class AlertService(Service):
    async def PutAlert(self, request: pb.PutAlertRequest) -> pb.PutAlertResponse:
        view, change = await alerts.put(
            self.context, self.permit, read_alert(request.alert), dry_run=request.validate_only
        )
        return to_message(pb.PutAlertResponse, alert=alert_message(view), change=change)

    async def GetAlert(self, request: pb.GetAlertRequest) -> pb.GetAlertResponse:
        view = await alerts.get(self.context, self.permit, request.alert_id)
        return pb.GetAlertResponse(alert=alert_message(view))

    async def ListAlerts(self, request: pb.ListAlertsRequest) -> pb.ListAlertsResponse:
        return await list_reply(
            self.context,
            request,
            pb.ListAlertsResponse,
            read=partial(alerts.page, self.context, self.permit),
            place_of=lambda view: view.stored.alert.alert_id,
            show=alert_message,
        )

    async def DeleteAlert(self, request: pb.DeleteAlertRequest) -> pb.DeleteAlertResponse:
        await alerts.delete(self.context, self.permit, request.alert_id)
        return pb.DeleteAlertResponse()

    async def TestAlert(self, request: pb.TestAlertRequest) -> pb.TestAlertResponse:
        execution = await alerts.send_sample(self.context, self.permit, request.alert_id)
        return pb.TestAlertResponse(execution=execution_message(execution))
