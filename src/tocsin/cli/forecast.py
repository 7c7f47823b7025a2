"""`tocsin forecast`."""

from datetime import UTC, datetime

from tocsin.cli.flags.selectors import NO_SELECTOR_FLAGS, SelectorFlags
from tocsin.cli.json_output import print_json
from tocsin.cli.progress import progress
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import hint, paragraph, say
from tocsin.cli.values import Id
from tocsin.cli.views.forecast import show_forecast
from tocsin.cli.views.hold import hint_release, show_hold
from tocsin.client.connection import Connection, listed
from tocsin.domain.errors import NotFound
from tocsin.domain.limits import PAGE_SIZE, suggestion
from tocsin.v1.cluster_pb2 import ForecastDispatchRequest, GetStatusRequest
from tocsin.v1.execution_pb2 import EXECUTION_STATE_RETRYING, ListExecutionsRequest
from tocsin.wording.times import dated
from tocsin.wording.typed_times import Lean, parse_time


async def forecast(
    *time: str,
    without: Id = None,
    selector: SelectorFlags = NO_SELECTOR_FLAGS,
    failing: bool = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Say what would run and what would be skipped if dispatch went on. It changes nothing.

    After a long outage: start the server with `--hold`, read this, skip what you do not want,
    and release.

    Parameters
    ----------
    time
        Suppose that nothing is dispatched until then, as in `in 2h`. Default now.
    without
        Suppose that this hold is released, and that the others stay. Default: the hold that has
        no id.
    failing
        Only schedules that are failing.
    """
    request = ForecastDispatchRequest(
        page_size=PAGE_SIZE,
        selector=selector.selector(),
        failing=failing,
        without_hold_id=without or "",
    )
    if time:
        period = parse_time(" ".join(time), None, datetime.now(UTC), Lean.FUTURE)
        request.time.FromDatetime(period.first)
    async with remote.connect() as connection:
        holds = (await connection.cluster.GetStatus(GetStatusRequest())).holds
        held = next((hold for hold in holds if hold.hold_id == request.without_hold_id), None)
        if without and not held:
            known = (hold.hold_id for hold in holds)
            raise NotFound(f"there is no hold {without!r}{suggestion(without, known)}")
        with progress("Forecasting"):
            whole = await connection.forecast(request)
        if remote.json:
            print_json(whole)
            return
        retries = await _waiting_retries(connection)
    if held:
        show_hold(held)
        say()
    paragraph(f"If dispatch {'stopped until' if time else 'went on now,'} {dated(whole.time)}:")
    show_forecast(whole, retries)
    if held:
        say()
        retrying = {run.execution_id in retries for run in whole.would_run}
        if False in retrying:
            hint("To leave a due time out", "schedule", "skip", "SCHEDULE_ID")
        if True in retrying:
            hint("To leave a retry out", "execution", "cancel", "EXECUTION_ID")
        hint_release("To go ahead", held)


async def _waiting_retries(connection: Connection) -> set[str]:
    request = ListExecutionsRequest(states=[EXECUTION_STATE_RETRYING], page_size=PAGE_SIZE)
    found = listed(connection.executions.ListExecutions, request)
    return {execution.execution_id async for execution in found}
