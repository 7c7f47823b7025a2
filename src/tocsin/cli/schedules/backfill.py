"""`tocsin schedule backfill`. It keeps no state: the server's history says what is left to do."""

from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.exits import Exit
from tocsin.cli.json_output import print_json
from tocsin.cli.progress import progress
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.due_times import due_times
from tocsin.cli.schedules.reading import fetch
from tocsin.cli.schedules.rerun import Rerunner
from tocsin.cli.table import Table
from tocsin.cli.terminal import facts, note, say
from tocsin.cli.views.executions import outcome_row
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import TICK
from tocsin.v1.execution_pb2 import EXECUTION_STATE_SUCCEEDED, Execution
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.times import Zone, dated, stamp, utc, zone_of
from tocsin.wording.typed_times import Lean, parse_time
from tocsin.wording.values import counted


async def backfill(
    schedule_id: str,
    /,
    *,
    from_: Annotated[str, Parameter(metavar="TIME")],
    to: Annotated[str, Parameter(metavar="TIME")] = "now",
    keep_going: bool = False,
    dry_run: bool = False,
    remote: Remote = DEFAULT_REMOTE,
) -> Exit:
    """Run the due times of a past range, oldest first, one at a time.

    A due time whose history shows a success is left out, and one that is running is waited for.
    So after a failure or an interruption, run the same command again.

    Parameters
    ----------
    from_
        The start of the range.
    to
        Its end, which is included. A date alone includes that whole day.
    keep_going
        Go on after a failure. The exit code is still 1.
    dry_run
        Only list the due times that would run.
    """
    async with remote.connect() as connection:
        schedule = await fetch(connection, schedule_id)
        zone = zone_of(schedule)
        first, last = _range(schedule, from_, to)

        def on_wait(execution: Execution) -> None:
            note((f"Waiting for the run due {stamp(execution.due_time, zone)} to end.", "dim"))

        rerunner = Rerunner(connection, schedule_id, on_wait)
        with progress("Finding the due times"):
            times = await due_times(connection, schedule, first, last)
            history = await rerunner.history(first, last)
        done = {utc(run.due_time) for run in history if run.state == EXECUTION_STATE_SUCCEEDED}
        left = [time for time in times if time not in done]
        if not remote.json:
            say("Backfill of ", (schedule_id, "bold"))
            facts(
                [
                    ("From", dated(first, zone)),
                    ("To", dated(last, zone)),
                    ("Due", f"{counted(len(times), 'time')}, {len(left):,} yet to succeed"),
                ]
            )
        runs: list[Execution] = []
        table = Table(indent="  ")
        async for run in _run_each(rerunner, [] if dry_run else left, keep_going):
            runs.append(run)
            if not remote.json:
                table.add([outcome_row(run, zone)])

    failed = sum(run.state != EXECUTION_STATE_SUCCEEDED for run in runs)
    not_run = left[len(runs) :]
    if remote.json:
        not_run_times = [time.isoformat().replace("+00:00", "Z") for time in not_run]
        print_json(
            {
                "succeeded_before": len(times) - len(left),
                "executions": runs,
                "not_run": not_run_times,
            }
        )
    elif dry_run:
        _list(not_run, zone)
    else:
        _sum_up(len(runs) - failed, failed, len(not_run))
    return Exit.FAILED if failed else Exit.OK


def _range(schedule: Schedule, start: str, end: str) -> tuple[datetime, datetime]:
    zone, now = zone_of(schedule), datetime.now(UTC)
    first = parse_time(start, zone, now, Lean.PAST).first
    last = parse_time(end, zone, now, Lean.PAST).last
    if first > last:
        raise Invalid(f"--from, {stamp(first, zone)}, is after --to, {stamp(last, zone)}")
    if first > now:
        raise Invalid(f"--from, {stamp(first, zone)}, is still to come")
    last = min(last, now)
    if schedule.HasField("future") and (pending := utc(schedule.future.due_time)) <= last:
        # It would run twice: once here, and once when the schedule's own wait ends.
        note(f"From {stamp(pending, zone)} on, the schedule is itself waiting to run.")
        last = pending - TICK
    return first, last


async def _run_each(
    rerunner: Rerunner, times: Sequence[datetime], keep_going: bool
) -> AsyncIterator[Execution]:
    with progress("Backfilling", len(times)) as advance:
        for time in times:
            try:
                run = await rerunner.run(time)
            except BaseException:
                note("Stopped. A run that has started goes on. The same command does the rest.")
                raise
            advance(1)
            yield run
            if run.state != EXECUTION_STATE_SUCCEEDED and not keep_going:
                return


def _list(times: Sequence[datetime], zone: Zone) -> None:
    say("Would run:" if times else "Nothing would run.")
    for time in times:
        say("  ", dated(time, zone))


def _sum_up(succeeded: int, failed: int, not_run: int) -> None:
    if not failed:
        say((f"Done: {counted(succeeded, 'run')} succeeded.", "green"))
        return
    say((f"{succeeded:,} succeeded, {failed:,} failed, {not_run:,} not run.", "bold red"))
    say(
        "The same command runs what is left.", " --keep-going passes over failures." * bool(not_run)
    )
