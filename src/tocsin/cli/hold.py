"""`tocsin hold` and `tocsin release`."""

from tocsin.cli.json_output import print_json
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import hint, say
from tocsin.cli.views.hold import show_hold
from tocsin.v1.cluster_pb2 import GetStatusRequest, HoldDispatchRequest, ReleaseDispatchRequest


async def hold(*note: str, remote: Remote = DEFAULT_REMOTE) -> None:
    """Stop scheduled runs from starting, on every replica and across restarts.

    Running attempts and manual runs go on. A run that is held past its `max_delay` is skipped.

    Parameters
    ----------
    note
        Why, for others to read.
    """
    async with remote.connect() as connection:
        reply = await connection.cluster.HoldDispatch(HoldDispatchRequest(note=" ".join(note)))
    if remote.json:
        print_json(reply.hold)
        return
    show_hold(reply.hold)
    hint("To see what a release would start", "forecast")
    hint("To end the hold", "release")


async def release(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """End a hold. `tocsin forecast` says beforehand what will then run."""
    async with remote.connect() as connection:
        held = (await connection.cluster.GetStatus(GetStatusRequest())).HasField("hold")
        reply = await connection.cluster.ReleaseDispatch(ReleaseDispatchRequest())
    if remote.json:
        print_json(reply)
    else:
        say("Released. Scheduled runs start again." if held else "Dispatch was not held.")
