"""`tocsin alert`."""

from cyclopts import App

from tocsin.cli.exits import Exit
from tocsin.cli.flags.declaring import flags_for
from tocsin.cli.flags.selectors import NO_SELECTOR_FLAGS, SelectorFlags
from tocsin.cli.flags.writing import given, write_flags
from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.outcome import report_outcome
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import hint, note, say
from tocsin.cli.values import DryRun, Limit
from tocsin.cli.views.alerts import (
    HEADINGS,
    NOTIFICATION_HEADINGS,
    alert_row,
    notification_row,
    show_alert,
)
from tocsin.cli.views.changes import headline_of
from tocsin.client.connection import Connection
from tocsin.domain.errors import Invalid
from tocsin.v1.alert_pb2 import (
    Alert,
    DeleteAlertRequest,
    GetAlertRequest,
    ListAlertsRequest,
    PutAlertRequest,
    TestAlertRequest,
)
from tocsin.v1.execution_pb2 import ListExecutionsRequest
from tocsin.v1.selector_pb2 import Selector
from tocsin.wording.selectors import first_candidate, matches_any

app = App(name="alert")


@flags_for(Alert, less=("selector",))
class AlertFlags:
    pass


NO_ALERT_FLAGS = AlertFlags()


@app.command(sort_key=1)
async def put(
    alert_id: str,
    /,
    *,
    definition: AlertFlags = NO_ALERT_FLAGS,
    which: SelectorFlags = NO_SELECTOR_FLAGS,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Create an alert, or replace one as a whole.

    For example: `tocsin alert put ops --notify slack`. It watches all schedules, also those that
    are created later, unless flags say which.
    """
    alert = Alert(alert_id=alert_id, selector=which.selector())
    write_flags(given(definition), alert)
    if not alert.behavior_id:
        raise Invalid("say which behavior delivers its notifications, with --notify")
    request = PutAlertRequest(alert=alert, validate_only=dry_run)
    async with remote.connect() as connection:
        reply = await connection.alerts.PutAlert(request)
        if alert.selector.ListFields() and not await _matches_any(connection, alert.selector):
            note("No schedule matches yet, so it has nothing to report until one does.")
    if remote.json:
        print_json(reply.alert)
        return
    show_alert(reply.alert, headline_of(reply.change, dry_run=dry_run))
    if reply.change.created and not dry_run:
        hint("To send a sample", "alert", "test", alert_id)


@app.command(sort_key=2)
async def get(alert_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Show one alert: what it watches, what is unresolved, and whether it gets through."""
    async with remote.connect() as connection:
        reply = await connection.alerts.GetAlert(GetAlertRequest(alert_id=alert_id))
    print_json(reply.alert) if remote.json else show_alert(reply.alert)


@app.command(sort_key=3)
async def list_(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """List alerts."""
    request = ListAlertsRequest()
    if_empty = "There are no alerts yet. `tocsin alert put --help` shows how to add one."
    async with remote.connect() as connection:
        method = connection.alerts.ListAlerts
        await print_list(method, request, HEADINGS, alert_row, if_empty, json=remote.json)


@app.command(sort_key=4)
async def test(alert_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> Exit:
    """Send a sample notification, and exit 1 unless it is delivered."""
    async with remote.connect() as connection:
        reply = await connection.alerts.TestAlert(TestAlertRequest(alert_id=alert_id))
        return await report_outcome(connection, reply.execution, None, json=remote.json)


@app.command(sort_key=5)
async def history(
    alert_id: str, /, *, limit: Limit = None, remote: Remote = DEFAULT_REMOTE
) -> None:
    """List an alert's notifications, the latest first, and say whether each was delivered."""
    request = ListExecutionsRequest(alert_id=alert_id, page_size=1)
    if_empty = f"{alert_id} has sent nothing."
    async with remote.connect() as connection:
        method = connection.executions.ListExecutions
        # A deleted alert keeps its history. An id with no history and no alert was mistyped.
        if not (await method(request)).executions:
            await connection.alerts.GetAlert(GetAlertRequest(alert_id=alert_id))
        await print_list(
            method,
            request,
            NOTIFICATION_HEADINGS,
            notification_row,
            if_empty,
            json=remote.json,
            limit=limit,
        )


@app.command(sort_key=6)
async def delete(alert_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Delete an alert, and cancel its notifications that wait."""
    async with remote.connect() as connection:
        reply = await connection.alerts.DeleteAlert(DeleteAlertRequest(alert_id=alert_id))
    print_json(reply) if remote.json else say(f"Deleted {alert_id}.")


async def _matches_any(connection: Connection, selector: Selector) -> bool:
    reply = await connection.schedules.ListSchedules(first_candidate(selector))
    return matches_any(selector, reply)
