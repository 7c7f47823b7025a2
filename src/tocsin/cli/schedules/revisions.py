"""`tocsin schedule history` and `rollback`."""

from itertools import zip_longest
from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.json_output import print_json
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import note, say
from tocsin.cli.values import DryRun, Limit, read_with
from tocsin.cli.views.changes import show_differences
from tocsin.cli.views.schedules import echo_schedule
from tocsin.client.connection import Connection, listed
from tocsin.domain.limits import PAGE_SIZE
from tocsin.v1.change_pb2 import AUDIT_ACTION_DELETE
from tocsin.v1.schedule_pb2 import ListRevisionsRequest, Revision, RollbackScheduleRequest
from tocsin.wording.revisions import (
    describe_change,
    differences,
    revision_differences,
)
from tocsin.wording.times import when, zone_of
from tocsin.wording.values import parse_count


async def history(
    schedule_id: str, /, *, limit: Limit = 20, remote: Remote = DEFAULT_REMOTE
) -> None:
    """Show who changed a schedule, when, and what they changed, newest first."""
    async with remote.connect() as connection:
        found = await _fetch(connection, schedule_id, count=limit and limit + 1)
    shown = found[: limit or None]
    if remote.json:
        print_json(shown)
        return
    zone = zone_of(found[0].schedule)
    for revision, previous in zip_longest(shown, found[1:]):
        did = describe_change(revision.action, revision.changed_fields, revision.schedule)
        title = f"Revision {revision.number}", "bold"
        say(title, f"  {revision.principal} {did}  ", (when(revision.time, zone), "dim"))
        show_differences(revision_differences(revision, previous, zone))
    if len(shown) < len(found):
        note("There are earlier revisions: raise --limit to see them.")
    elif found[-1].number > 1:
        note("Earlier revisions have expired.")


async def rollback(
    schedule_id: str,
    number: Annotated[int, read_with(parse_count), Parameter(metavar="N")],
    /,
    *,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Give a schedule the definition of an earlier revision. That makes a new revision.

    A deactivated schedule stays so, and a deleted one comes back.

    Parameters
    ----------
    number
        The revision, as `tocsin schedule history` shows it.
    """
    async with remote.connect() as connection:
        (latest,) = await _fetch(connection, schedule_id, count=1)
        request = RollbackScheduleRequest(
            schedule_id=schedule_id, number=number, etag=latest.schedule.etag, validate_only=dry_run
        )
        schedule = (await connection.schedules.RollbackSchedule(request)).schedule
    if remote.json:
        print_json(schedule)
    elif latest.action == AUDIT_ACTION_DELETE:
        echo_schedule("Would restore" if dry_run else "Restored", schedule)
    elif schedule.revision > latest.number:
        echo_schedule("Would roll back" if dry_run else "Rolled back", schedule)
        say()
        show_differences(differences(latest.schedule, schedule, zone_of(schedule)))
    else:
        say(f"No change to {schedule_id}: it has the definition of revision {number}.")


async def _fetch(connection: Connection, schedule_id: str, *, count: int | None) -> list[Revision]:
    request = ListRevisionsRequest(
        schedule_id=schedule_id, page_size=min(count or PAGE_SIZE, PAGE_SIZE)
    )
    found = []
    async for revision in listed(connection.schedules.ListRevisions, request):
        found.append(revision)
        if len(found) == count:
            break
    return found
