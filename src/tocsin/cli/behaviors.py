"""`tocsin behavior`."""

from uuid import uuid4

from cyclopts import App

from tocsin.cli.exits import Exit
from tocsin.cli.flags.arguments import NO_ARGUMENT_FLAGS, ArgumentFlags
from tocsin.cli.flags.declaring import flags_for
from tocsin.cli.flags.writing import alternatives, given, write_flags
from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.messages import build
from tocsin.cli.outcome import report_start
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import say
from tocsin.cli.values import DryRun, Id, Wait
from tocsin.cli.views.behaviors import HEADINGS, behavior_row, show_behavior
from tocsin.cli.views.changes import headline_of
from tocsin.domain.errors import Invalid
from tocsin.v1.behavior_pb2 import (
    Behavior,
    DeleteBehaviorRequest,
    GetBehaviorRequest,
    ListBehaviorsRequest,
    RegisterBehaviorRequest,
)
from tocsin.v1.execution_pb2 import InvokeBehaviorRequest

app = App(name="behavior")

_MOST_NAMED = 50


@flags_for(Behavior)
class BehaviorFlags:
    pass


NO_BEHAVIOR_FLAGS = BehaviorFlags()


@app.command(sort_key=1)
async def register(
    behavior_id: str,
    /,
    *,
    definition: BehaviorFlags = NO_BEHAVIOR_FLAGS,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Create a behavior, or replace one as a whole.

    For example: `tocsin behavior register backup --grpc 127.0.0.1:7500`. Its retry flags are the
    default for its schedules.
    """
    behavior = Behavior(behavior_id=behavior_id)
    write_flags(given(definition), behavior)
    if not behavior.WhichOneof("executor"):
        flags = (f"--{chooser.flag}" for chooser in alternatives(behavior).values())
        raise Invalid(f"say where its executor is, with {' or '.join(flags)}")
    request = RegisterBehaviorRequest(behavior=behavior, validate_only=dry_run)
    async with remote.connect() as connection:
        reply = await connection.behaviors.RegisterBehavior(request)
    if remote.json:
        print_json(reply.behavior)
    else:
        show_behavior(reply.behavior, headline_of(reply.change, dry_run=dry_run, verb="register"))


@app.command(sort_key=2)
async def get(
    behavior_id: str, /, *, health: bool = False, remote: Remote = DEFAULT_REMOTE
) -> None:
    """Show one behavior, and to its owner the schedules that use it. Its secret is never shown.

    Parameters
    ----------
    health
        Also try to reach its executor, and count its schedules that fail or wait.
    """
    request = GetBehaviorRequest(behavior_id=behavior_id, include_health=health)
    async with remote.connect() as connection:
        reply = await connection.behaviors.GetBehavior(request)
    named, more = reply.schedule_ids[:_MOST_NAMED], reply.schedule_count - _MOST_NAMED
    used_by = ", ".join(named) + (f" and {more:,} more" if more > 0 else "")
    print_json(reply.behavior) if remote.json else show_behavior(reply.behavior, used_by=used_by)


@app.command(sort_key=3)
async def list_(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """List behaviors."""
    request = ListBehaviorsRequest()
    if_empty = "There are no behaviors yet. `tocsin behavior register --help` shows how to add one."
    async with remote.connect() as connection:
        method = connection.behaviors.ListBehaviors
        await print_list(method, request, HEADINGS, behavior_row, if_empty, json=remote.json)


@app.command(sort_key=4)
async def delete(behavior_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Delete a behavior that no schedule or alert uses."""
    request = DeleteBehaviorRequest(behavior_id=behavior_id)
    async with remote.connect() as connection:
        reply = await connection.behaviors.DeleteBehavior(request)
    print_json(reply) if remote.json else say(f"Deleted {behavior_id}.")


@app.command(sort_key=5)
async def invoke(
    behavior_id: str,
    /,
    *,
    run: ArgumentFlags = NO_ARGUMENT_FLAGS,
    lock: Id = None,
    wait: Wait = False,
    remote: Remote = DEFAULT_REMOTE,
) -> Exit:
    """Run a behavior now, with one attempt and no schedule.

    Parameters
    ----------
    lock
        Wait for a turn among the runs that name this lock.
    """
    request = build(
        InvokeBehaviorRequest,
        behavior_id=behavior_id,
        entity_id=run.entity,
        arguments=run.over(),
        lock=lock,
        request_id=str(uuid4()),
    )
    async with remote.connect() as connection:
        execution = (await connection.executions.InvokeBehavior(request)).execution
        return await report_start(connection, execution, None, wait=wait, json=remote.json)
