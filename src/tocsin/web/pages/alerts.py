"""The alerts, and what each has sent."""

from aiohttp import web

from tocsin.v1 import alert_pb2
from tocsin.web.pages.lookups import list_executions
from tocsin.web.request_context import RequestContext, redirect

_PAGE = 50
_NOTIFICATIONS = 20


async def show_all(context: RequestContext) -> web.Response:
    request = alert_pb2.ListAlertsRequest(page_size=_PAGE, page_token=context.query("page"))
    page = await context.call(request, alert_pb2.ListAlertsResponse)
    return await context.page("alerts.html", page=page)


async def show_one(context: RequestContext) -> web.Response:
    request = alert_pb2.GetAlertRequest(alert_id=context.query("id"))
    alert = (await context.call(request, alert_pb2.GetAlertResponse)).alert
    sent = await list_executions(
        context, alert_id=alert.alert_id, page_size=_NOTIFICATIONS, page_token=context.query("page")
    )
    return await context.page("alert.html", alert=alert, sent=sent)


async def send_test(context: RequestContext) -> web.Response:
    request = alert_pb2.TestAlertRequest(alert_id=await context.field("id"))
    await context.call(request, alert_pb2.TestAlertResponse)
    return redirect("/alert", id=request.alert_id, notice="tested")
