"""`tocsin schedule get` and `list`."""

from typing import Annotated

from grpc import StatusCode

from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.messages import assign
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.values import Limit, OfBehavior, OnEntity, Pairs, Text, Time, choice
from tocsin.cli.views.schedules import HEADINGS, schedule_row, show_schedule
from tocsin.client.connection import CallError, Connection
from tocsin.v1.execution_pb2 import ListExecutionsRequest
from tocsin.v1.schedule_pb2 import GetScheduleRequest, ListSchedulesRequest, Schedule, ScheduleState
from tocsin.wording.typed_times import Lean, start_of
from tocsin.wording.values import parse_labels


async def get(schedule_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Show one schedule: how it stands, what it means, and its next times."""
    async with remote.connect() as connection:
        schedule = await fetch(connection, schedule_id)
    print_json(schedule) if remote.json else show_schedule(schedule)


async def list_(
    *,
    failing: bool = False,
    needs_attention: bool = False,
    chain_of: Text = None,
    no_success_since: Time = None,
    state: Annotated[list[int] | None, choice(ScheduleState)] = None,
    behavior: OfBehavior = None,
    entity: OnEntity = None,
    label: Pairs = (),
    search: Text = None,
    soonest: bool = False,
    limit: Limit = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """List schedules, each with its last outcome, its error and its next run.

    Parameters
    ----------
    failing
        Only those that have failed since their last success, deactivated or not.
    needs_attention
        The same, less those that have finished or were deactivated by hand.
    chain_of
        Only this schedule, and those that it is chained to.
    no_success_since
        Only those with no success since this time, such as `1h` for an hour ago.
    state
        Only in this state. May be repeated.
    label
        Only with this label. May be repeated.
    search
        Only with this text in the id or the name.
    soonest
        Only those that are due again, the soonest first.
    """
    request = ListSchedulesRequest(
        labels=parse_labels(label), failing=failing, soonest_first=soonest
    )
    assign(request, states=state, behavior_id=behavior, entity_id=entity, search=search)
    assign(request, needs_attention=needs_attention, chain_of=chain_of)
    assign(request, no_success_since=start_of(no_success_since, None, Lean.PAST))
    if_empty = (
        "No schedule matches."
        if request.ListFields()
        else "There are no schedules yet. `tocsin schedule create --help` shows how to make one."
    )
    async with remote.connect() as connection:
        method = connection.schedules.ListSchedules
        await print_list(
            method, request, HEADINGS, schedule_row, if_empty, json=remote.json, limit=limit
        )


async def fetch(connection: Connection, schedule_id: str) -> Schedule:
    request = GetScheduleRequest(schedule_id=schedule_id)
    return (await connection.schedules.GetSchedule(request)).schedule


async def fetch_unless_deleted(connection: Connection, schedule_id: str) -> Schedule | None:
    """None if only its history is left. An id with no history either was mistyped, and raises."""
    try:
        return await fetch(connection, schedule_id)
    except CallError as error:
        if error.code is not StatusCode.NOT_FOUND:
            raise
        history = ListExecutionsRequest(schedule_id=schedule_id, page_size=1)
        if not (await connection.executions.ListExecutions(history)).executions:
            raise
    return None
