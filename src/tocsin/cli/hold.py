"""`tocsin hold` and `tocsin release`."""

from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.flags.selectors import NO_SELECTOR_FLAGS, SelectorFlags
from tocsin.cli.json_output import print_json
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import hint, say
from tocsin.cli.values import Id, Time
from tocsin.cli.views.hold import hint_forecast, hint_release, show_hold, show_holds
from tocsin.v1.cluster_pb2 import GetStatusRequest, HoldDispatchRequest, ReleaseDispatchRequest
from tocsin.wording.typed_times import Lean, start_of


async def hold(
    *note: str,
    id: Id = None,
    start: Annotated[Time, Parameter(name="--from")] = None,
    until: Time = None,
    strict: bool = False,
    selector: SelectorFlags = NO_SELECTOR_FLAGS,
    failing: bool = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Stop scheduled runs from starting, on every replica and across restarts.

    It covers all schedules, or the selected ones, also those that are created later. Running
    attempts go on, and failures stay on record. A run that is held past its `max_delay` is
    skipped.

    Parameters
    ----------
    note
        Why, for others to read.
    id
        A name for the hold. It replaces a hold of this name.
    start
        When it begins, as in `friday 18:00`. Default now.
    until
        When it ends by itself, as in `monday` or `2h`. A day means the start of that day.
    strict
        Also refuse manual runs, as in a change freeze.
    failing
        Hold a schedule only while it is failing.
    """
    request = build(
        HoldDispatchRequest,
        note=" ".join(note),
        hold_id=id,
        selector=selector.selector(),
        start_time=start_of(start, None, Lean.FUTURE),
        end_time=start_of(until, None, Lean.FUTURE),
        strict=strict,
        failing=failing,
    )
    async with remote.connect() as connection:
        placed = (await connection.cluster.HoldDispatch(request)).hold
    if remote.json:
        print_json(placed)
        return
    show_hold(placed)
    hint_forecast(placed)
    hint_release("To end the hold", placed)


async def release(hold_id: Id = None, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """End one hold. `tocsin forecast` says beforehand what will then run.

    Parameters
    ----------
    hold_id
        As `tocsin status` lists it. Default: the hold that has no id.
    """
    async with remote.connect() as connection:
        before = (await connection.cluster.GetStatus(GetStatusRequest())).holds
        reply = await connection.cluster.ReleaseDispatch(
            build(ReleaseDispatchRequest, hold_id=hold_id)
        )
    if remote.json:
        print_json(reply)
        return
    others = [other for other in before if other.hold_id != (hold_id or "")]
    if not others:
        say("Released. Scheduled runs start again." if before else "Dispatch was not held.")
        return
    say("Released." if len(others) < len(before) else "Nothing was released: each hold has an id.")
    say()
    show_holds(others)
    hint("To end one of these", "release", "HOLD_ID")
