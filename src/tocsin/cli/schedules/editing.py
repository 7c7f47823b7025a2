"""`tocsin schedule create`, `update` and `delete`."""

from collections.abc import Sequence
from typing import Annotated
from uuid import uuid4

from cyclopts import Parameter
from google.protobuf.field_mask_pb2 import FieldMask

from tocsin.cli.exits import Exit
from tocsin.cli.flags.schedules import NO_SCHEDULE_FLAGS, ScheduleFlags
from tocsin.cli.json_output import print_json
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.bulk import NO_BULK_FLAGS, BulkFlags, change_selected, selection
from tocsin.cli.schedules.reading import fetch
from tocsin.cli.terminal import say
from tocsin.cli.values import DryRun, Etag, Id
from tocsin.cli.views.schedules import echo_schedule
from tocsin.descriptors import info
from tocsin.domain.errors import Invalid
from tocsin.v1.schedule_pb2 import (
    BULK_ACTION_DELETE,
    SCHEDULE_STATE_DEACTIVATED,
    CreateScheduleRequest,
    DeleteScheduleRequest,
    Schedule,
    UpdateScheduleRequest,
)
from tocsin.wording.inputs import Input, inputs_of


def _clear_name(field: Input) -> str:
    """The flag of a single value, and the field's own name for one that holds several."""
    top = field.path[0]
    if top.name == "retry_policy":
        return "retries"
    return str(top.name).replace("_", "-") if top.is_repeated or field.path[1:] else field.flag


_CLEARABLE = {
    _clear_name(field): field.path[0].name
    for field in inputs_of(Schedule.DESCRIPTOR)
    if not (field.alternative or info(field.path[0]).required)
}


async def create(
    schedule_id: Id = None,
    /,
    *,
    definition: ScheduleFlags = NO_SCHEDULE_FLAGS,
    deactivated: bool = False,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Create a schedule, and say what it means and when it will run.

    For example: `tocsin schedule create nightly --behavior backup --cron "0 0 2 * * *"`.
    Or say when with `--every 10m` or `--at "tomorrow 02:00"`. Times are read in its `--zone`.
    Any retry flag replaces the behavior's retry policy as a whole.

    Parameters
    ----------
    schedule_id
        Its id. Generated if left out.
    deactivated
        Create it deactivated.
    """
    if not definition.behavior:
        raise Invalid("say what to run with --behavior; `tocsin behavior list` shows the choices")
    schedule = build(
        Schedule, schedule_id=schedule_id, state=SCHEDULE_STATE_DEACTIVATED if deactivated else None
    )
    definition.write_into(schedule)
    request = CreateScheduleRequest(
        schedule=schedule, validate_only=dry_run, request_id=str(uuid4())
    )
    async with remote.connect() as connection:
        schedule = (await connection.schedules.CreateSchedule(request)).schedule
    if remote.json:
        print_json(schedule)
    else:
        echo_schedule("Would create" if dry_run else "Created", schedule)


async def update(
    schedule_id: str,
    /,
    *,
    definition: ScheduleFlags = NO_SCHEDULE_FLAGS,
    clear: Annotated[Sequence[str], Parameter(choices=_CLEARABLE, metavar="FIELD")] = (),
    remove_label: Annotated[Sequence[str], Parameter(metavar="KEY")] = (),
    etag: Etag = None,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Change what the flags name, and nothing else.

    `--label`, `--arg`, `--exclude` and the retry flags add to what is there. A deactivated
    schedule stays so.

    Parameters
    ----------
    clear
        First put this back to its default. May be repeated.
    remove_label
        Remove this label. May be repeated.
    """
    if definition == NO_SCHEDULE_FLAGS and not clear and not remove_label:
        raise Invalid("say what to change; `tocsin schedule update --help` lists the flags")
    async with remote.connect() as connection:
        # Its etag goes back with it, so what is added to cannot have changed meanwhile.
        schedule = await fetch(connection, schedule_id)
        read_etag, schedule.etag = schedule.etag, etag or schedule.etag
        names = _remove(schedule, clear, remove_label) + definition.write_into(schedule)
        request = UpdateScheduleRequest(
            schedule=schedule, update_mask=FieldMask(paths=sorted({*names})), validate_only=dry_run
        )
        schedule = (await connection.schedules.UpdateSchedule(request)).schedule
    if remote.json:
        print_json(schedule)
    elif dry_run:
        echo_schedule("Would update", schedule)
    else:
        echo_schedule("No change to" if schedule.etag == read_etag else "Updated", schedule)


async def delete(
    schedule_id: Id = None,
    /,
    *,
    bulk: BulkFlags = NO_BULK_FLAGS,
    etag: Etag = None,
    remote: Remote = DEFAULT_REMOTE,
) -> Exit:
    """Delete a schedule, or those selected. A running attempt finishes, and the history stays."""
    selected = selection(schedule_id, bulk, etag=etag)
    if schedule_id is None:
        return await change_selected(BULK_ACTION_DELETE, selected, bulk, remote)
    request = build(DeleteScheduleRequest, schedule_id=schedule_id, etag=etag)
    async with remote.connect() as connection:
        reply = await connection.schedules.DeleteSchedule(request)
    print_json(reply) if remote.json else say(f"Deleted {schedule_id}. Its history stays.")
    return Exit.OK


def _remove(schedule: Schedule, fields: Sequence[str], labels: Sequence[str]) -> list[str]:
    for key in {*labels}:
        if key not in schedule.labels:
            raise Invalid(f"{schedule.schedule_id} has no label {key!r}")
        del schedule.labels[key]
    names = [_CLEARABLE[field] for field in fields]
    for name in names:
        schedule.ClearField(name)
    if "retry_policy" in names:
        # Or retry flags would be laid over the policy that was just cleared.
        schedule.ClearField("effective_retry_policy")
    return [*names, "labels"] if labels else names
