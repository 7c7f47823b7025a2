"""`tocsin watch` and `tocsin schedule watch`."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

from grpc import StatusCode

from tocsin.cli.flags.selectors import NO_SELECTOR_FLAGS, SelectorFlags
from tocsin.cli.json_output import print_json, to_plain
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.reading import fetch_unless_deleted
from tocsin.cli.terminal import note
from tocsin.cli.values import Id, Pairs, Text, choice
from tocsin.cli.views.executions import show_event
from tocsin.cli.views.schedules import show_schedule_event
from tocsin.client.connection import CallError, Connection
from tocsin.v1.execution_pb2 import ExecutionState, WatchExecutionsRequest
from tocsin.v1.schedule_pb2 import WatchSchedulesRequest
from tocsin.wording.values import parse_labels


async def watch(
    schedule_id: Id = None,
    /,
    *,
    state: Annotated[list[int] | None, choice(ExecutionState)] = None,
    behavior: Id = None,
    entity: Id = None,
    label: Pairs = (),
    result: bool = False,
    cursor: Text = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Follow runs as they happen, until Ctrl-C. It resumes after an outage and misses nothing.

    With `--json` each event is one line, and the last of each batch has a `cursor`.

    Parameters
    ----------
    schedule_id
        Only this schedule.
    state
        Only changes into this state. May be repeated.
    behavior
        Only this behavior.
    entity
        Only this entity.
    label
        Only schedules with this label. May be repeated.
    result
        Also show what each run returned.
    cursor
        Go on after the event that had this cursor. Default: from now.
    """
    request = build(
        WatchExecutionsRequest,
        cursor=cursor,
        schedule_id=schedule_id,
        states=state,
        behavior_id=behavior,
        entity_id=entity,
        labels=parse_labels(label),
        include_result=result,
    )
    await _follow(request, show_event, remote, schedule_id)


async def watch_schedules(
    *,
    selector: SelectorFlags = NO_SELECTOR_FLAGS,
    cursor: Text = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Follow edits and changes of state as they happen, until Ctrl-C. It misses nothing.

    With `--json` each event is one line, and the last of each batch has a `cursor`.

    Parameters
    ----------
    cursor
        Go on after the event that had this cursor. Default: from now.
    """
    request = build(WatchSchedulesRequest, cursor=cursor, selector=selector.selector())
    await _follow(request, show_schedule_event, remote, request.selector.schedule_id)


async def _follow(
    request: WatchExecutionsRequest | WatchSchedulesRequest,
    show: Callable[[Any, str], None],
    remote: Remote,
    schedule_id: str | None,
) -> None:
    zone = datetime.now(UTC).astimezone().tzname()
    greeting: str | None = f"Watching {remote.server}. Times are in {zone}. Ctrl-C stops."

    def on_retry(error: CallError) -> None:
        nonlocal greeting
        if not greeting:
            note((f"Lost the server, trying again: {error}", "yellow"))
            greeting = "Reconnected. Nothing was missed."

    async with remote.connect() as connection:
        if schedule_id:
            await _warn_if_unknown(connection, schedule_id)
        async for message in connection.watch(request, on_retry):
            if greeting:
                note((greeting, "dim"))
                greeting = None
            _print_lines(message) if remote.json else _show(message, show)


async def _warn_if_unknown(connection: Connection, schedule_id: str) -> None:
    """It may be about to be created, so this is no error."""
    try:
        await fetch_unless_deleted(connection, schedule_id)
    except CallError as error:
        if error.code is not StatusCode.NOT_FOUND:
            raise
        note((str(error), "yellow"))


def _show(message: Any, show: Callable[[Any, str], None]) -> None:
    # What goes to a file may be read days later.
    time_format = "%H:%M:%S" if sys.stdout.isatty() else "%Y-%m-%d %H:%M:%S %Z"
    for event in message.events:
        show(event, time_format)


def _print_lines(message: Any) -> None:
    lines = [to_plain(event) for event in message.events]
    if lines:
        lines[-1]["cursor"] = message.cursor
    for line in lines:
        print_json(line, one_line=True)
