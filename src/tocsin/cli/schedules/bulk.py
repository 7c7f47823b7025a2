"""What `trigger`, `deactivate`, `reactivate` and `delete` do when flags select the schedules."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.exits import Exit, Stop
from tocsin.cli.flags.selectors import NO_SELECTOR_FLAGS, SelectorFlags
from tocsin.cli.json_output import print_json
from tocsin.cli.progress import progress
from tocsin.cli.remote import Remote
from tocsin.cli.terminal import note, say
from tocsin.client.connection import Connection, listed
from tocsin.domain.errors import Invalid
from tocsin.files.bulk import change_listed
from tocsin.v1.execution_pb2 import EXECUTION_STATE_SUCCEEDED, Execution
from tocsin.v1.schedule_pb2 import BulkAction, BulkChangeSchedulesRequest, BulkResult
from tocsin.wording.enums import word
from tocsin.wording.values import counted

_MOST_SHOWN = 20


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class BulkFlags:
    which: SelectorFlags = NO_SELECTOR_FLAGS

    failing: bool = False
    """Only schedules that have failed since their last success."""

    yes: Annotated[bool, Parameter(alias="-y")] = False
    """Change the selected schedules without asking."""

    dry_run: bool = False
    """List the selected schedules that would change, and change nothing."""


NO_BULK_FLAGS = BulkFlags()


def selection(
    schedule_id: str | None, bulk: BulkFlags, **for_one: object
) -> BulkChangeSchedulesRequest:
    """`for_one` are the command's flags that need an id. The result is empty if it has one."""
    request = BulkChangeSchedulesRequest(failing=bulk.failing)
    if (selector := bulk.which.selector()).ListFields():
        request.selector.CopyFrom(selector)
    if schedule_id is not None:
        if request.ListFields():
            raise Invalid("give a schedule's id or flags that select schedules, not both")
        if bulk.dry_run:
            raise Invalid("--dry-run is for flags that select schedules: use --schedule ID")
    elif not request.ListFields():
        raise Invalid(
            "give a schedule's id, or select some with flags such as --label or --failing"
        )
    elif given := [name for name, value in for_one.items() if value is not None]:
        raise Invalid(f"--{given[0].replace('_', '-')} is for one schedule: give its id")
    return request


async def change_selected(
    action: BulkAction.ValueType,
    request: BulkChangeSchedulesRequest,
    bulk: BulkFlags,
    remote: Remote,
    *,
    wait: bool = False,
) -> Exit:
    request.action = action
    verb = word(BulkAction, action)
    runs: list[Execution] = []
    async with remote.connect() as connection:
        results = await _foresee(connection, request)
        planned = [result for result in results if result.changed]
        if planned:
            _show_plan(verb, planned, in_full=bulk.dry_run, json=remote.json)
        _show_refusals(results)
        if planned and not bulk.dry_run:
            if not bulk.yes:
                _ask(f"{verb.capitalize()} {_count(planned)}?")
            done = await _carry_out(connection, request, planned)
            _show_refusals(done)
            results = [result for result in results if not result.changed] + done
            if gone := len(planned) - len(done):
                note(f"{gone:,} no longer matched, and were left alone.")
            runs = await _outcomes(connection, done) if wait else []
    refused = [result for result in results if result.error]
    failed = [run for run in runs if run.state != EXECUTION_STATE_SUCCEEDED]
    if remote.json:
        print_json({"results": results} | ({"executions": runs} if wait else {}))
    elif not results:
        say("No schedule matches.")
    else:
        for run in failed:
            say((run.schedule_id, "bold"), f" did not succeed: {run.detail}")
        changed = [result for result in results if result.changed]
        done_word = f"Would {verb}" if bulk.dry_run else f"{verb.capitalize().removesuffix('e')}ed"
        others = {
            "already so": len(results) - len(changed) - len(refused),
            "refused": len(refused),
            "succeeded": len(runs) - len(failed),
        }
        rest = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        say(f"{done_word} {_count(changed)}{rest}.")
    return Exit.FAILED if refused or failed else Exit.OK


async def _foresee(
    connection: Connection, selected: BulkChangeSchedulesRequest
) -> list[BulkResult]:
    request = BulkChangeSchedulesRequest(validate_only=True)
    request.MergeFrom(selected)
    with progress("Selecting"):
        return [one async for one in listed(connection.schedules.BulkChangeSchedules, request)]


async def _carry_out(
    connection: Connection, request: BulkChangeSchedulesRequest, planned: Sequence[BulkResult]
) -> list[BulkResult]:
    """Names each schedule, so that one which has come to match since the plan is left alone."""
    done: list[BulkResult] = []
    etags = {result.schedule_id: result.etag for result in planned}
    try:
        with progress("Changing", len(planned)) as advance:
            async for result in change_listed(connection, request, etags):
                done.append(result)
                advance(1)
    except BaseException:
        changed = sum(result.changed for result in done)
        note(f"Stopped after changing at least {changed:,} of {_count(planned)}.")
        raise
    return done


async def _outcomes(connection: Connection, done: Sequence[BulkResult]) -> list[Execution]:
    started = [result.execution_id for result in done if result.execution_id]
    runs = []
    with progress("Waiting", len(started)) as advance:
        for execution_id in started:
            runs.append(await connection.wait(execution_id))
            advance(1)
    return runs


def _show_plan(verb: str, planned: Sequence[BulkResult], *, in_full: bool, json: bool) -> None:
    if in_full:
        for result in () if json else planned:
            say(result.schedule_id)
        return
    note(f"This will {verb} {_count(planned)}:")
    for result in planned[:_MOST_SHOWN]:
        note("  ", result.schedule_id)
    if more := len(planned[_MOST_SHOWN:]):
        note(f"  and {more:,} more, which --dry-run lists")


def _show_refusals(results: Sequence[BulkResult]) -> None:
    for result in results:
        if result.error:
            note((result.schedule_id, "bold"), f" is refused: {result.error}")


def _ask(question: str) -> None:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if answer.strip().lower() not in ("y", "yes"):
        if not (answer and sys.stdin.isatty()):
            note()
        raise Stop("nothing was changed: answer y, or add --yes", Exit.INVALID)


def _count(results: Sequence[BulkResult]) -> str:
    return counted(len(results), "schedule")
