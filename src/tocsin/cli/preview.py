"""`tocsin preview`. It runs the server's own rules, here."""

from datetime import UTC, datetime
from typing import Annotated

from cyclopts import Parameter

from tocsin.api.preview import preview as preview_schedule
from tocsin.cli.flags.schedules import NO_PREVIEW_FLAGS, PreviewFlags, write_schedule
from tocsin.cli.flags.writing import given
from tocsin.cli.json_output import print_json
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row, table
from tocsin.cli.terminal import Part, paragraph, say
from tocsin.cli.values import Count, Text, Time
from tocsin.domain.errors import Invalid
from tocsin.settings import Settings
from tocsin.v1.schedule_pb2 import PreviewScheduleRequest, PreviewScheduleResponse
from tocsin.wording.times import Zone, dated, relative, utc, zone_of
from tocsin.wording.typed_times import Lean, parse_time
from tocsin.wording.values import counted


async def preview(
    expression: Annotated[Text, Parameter(metavar="CRON")] = None,
    /,
    *,
    definition: PreviewFlags = NO_PREVIEW_FLAGS,
    count: Count = 10,
    after: Time = None,
    failing: Count = 0,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Say what a schedule means and when it would run. Needs no server, except for `--calendar`.

    For example: `tocsin preview "0 0 9 * * MON" --zone Europe/Paris`, or, to see retries,
    `tocsin preview --every 10m --backoff quadratic --failing 5`.

    Parameters
    ----------
    expression
        A cron expression, in quotes. The same as `--cron`.
    count
        How many times to show, up to 1,000.
    after
        Suppose that it is now this time.
    failing
        Suppose that this many attempts fail before one succeeds.
    """
    typed = given(definition)
    if expression is not None:
        if "cron" in typed:
            raise Invalid("give the cron expression once")
        typed["cron"] = expression
    request = build(PreviewScheduleRequest, count=count, failing_attempts=failing)
    write_schedule(typed, request.schedule)
    zone, now = zone_of(request.schedule), datetime.now(UTC).replace(microsecond=0)
    if after:
        now = parse_time(after, zone, now, Lean.FUTURE).first
    if request.schedule.calendars:
        request.after.FromDatetime(now)
        async with remote.connect() as connection:
            reply = await connection.schedules.PreviewSchedule(request)
    else:
        reply = await preview_schedule(request, now, Settings().default_max_delay)
    if remote.json:
        print_json(reply)
        return
    paragraph(reply.description, "bold")
    if after:
        say((f"Seen from {dated(now, zone)}", "dim"))
    if failing:
        say((f"With the first {counted(failing, 'attempt')} failing", "dim"))
    table((), _rows(reply, zone, now, failing or 0), indent="  ")
    if request.schedule.HasField("after"):
        since = "The parent is supposed to end now" if failing else "It has no times of its own"
        say(f"  {since}: each run has its parent's due time, and starts when that has ended.")
    elif reply.truncated:
        say(("  and perhaps more, which would take too long to find", "dim"))
    elif len(reply.times) < (count or 0):
        say(("  and no more", "dim") if reply.times else "  It would never run.")


def _rows(reply: PreviewScheduleResponse, zone: Zone, now: datetime, failing: int) -> list[Row]:
    rows = []
    for place, (time, attempt) in enumerate(zip(reply.times, reply.attempts, strict=True)):
        outcome = ("fails", "red") if place < failing else ("succeeds", "green")
        kind = f"retry {attempt - 1}" if attempt > 1 else "due"
        story: list[Part] = [kind, outcome] if failing else []
        rows.append(Row([dated(time, zone), (relative(utc(time), now), "dim"), *story]))
    return rows
