"""`tocsin grant`."""

from typing import Annotated

from cyclopts import App

from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.messages import assign, build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.terminal import say
from tocsin.cli.values import Id, choice
from tocsin.domain.errors import Invalid
from tocsin.v1.access_pb2 import (
    AccessLevel,
    DeleteGrantRequest,
    Grant,
    ListGrantsRequest,
    SetGrantRequest,
)
from tocsin.wording.enums import word
from tocsin.wording.grants import target_of

app = App(name="grant")


@app.command(sort_key=1)
async def set_(
    principal: str,
    level: Annotated[int, choice(AccessLevel)],
    /,
    *,
    schedule: Id = None,
    behavior: Id = None,
    namespace: Id = None,
    entity: Id = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Give a principal a level on a schedule, a behavior or a namespace.

    Parameters
    ----------
    principal
        A token's principal, `user:SUBJECT` of a JWT, or `group:NAME`.
    level
        `invoke` and `execute` are for a behavior, and the others, which replace one another, for a
        schedule. A namespace takes any.
    schedule
        On this schedule.
    behavior
        On this behavior.
    namespace
        On this namespace, and so on all that is in it.
    entity
        Only for the behavior's runs on this entity.
    """
    grant = _grant(principal, schedule, behavior, namespace, entity)
    assign(grant, level=level)
    async with remote.connect() as connection:
        grant = (await connection.access.SetGrant(SetGrantRequest(grant=grant))).grant
    if remote.json:
        print_json(grant)
    else:
        say(f"{principal} now has {word(AccessLevel, grant.level)} on {target_of(grant)}.")


@app.command(sort_key=2)
async def list_(
    *,
    principal: Id = None,
    schedule: Id = None,
    behavior: Id = None,
    namespace: Id = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """List the grants that you may change.

    Parameters
    ----------
    principal
        Only to this principal.
    schedule
        Only on this schedule.
    behavior
        Only on this behavior.
    namespace
        Only on this namespace, or on what is in it.
    """
    request = build(
        ListGrantsRequest,
        principal=principal,
        schedule_id=schedule,
        behavior_id=behavior,
        namespace_id=namespace,
    )
    headings = ("principal", "level", "on")
    async with remote.connect() as connection:
        method = connection.access.ListGrants
        await print_list(method, request, headings, _row, "No grant matches.", json=remote.json)


@app.command(sort_key=3)
async def delete(
    principal: str,
    level: Annotated[int | None, choice(AccessLevel)] = None,
    /,
    *,
    schedule: Id = None,
    behavior: Id = None,
    namespace: Id = None,
    entity: Id = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Take a principal's grant away.

    Parameters
    ----------
    level
        Take away only this one of the levels that it has there. Default all.
    schedule
        On this schedule.
    behavior
        On this behavior.
    namespace
        On this namespace, and so on all that is in it.
    entity
        The grant that is only for this entity.
    """
    grant = _grant(principal, schedule, behavior, namespace, entity)
    assign(grant, level=level)
    async with remote.connect() as connection:
        reply = await connection.access.DeleteGrant(DeleteGrantRequest(grant=grant))
    if remote.json:
        print_json(reply)
    else:
        say(f"{principal} no longer has that grant on {target_of(grant)}.")


def _grant(
    principal: str, schedule: Id, behavior: Id, namespace: Id, entity_id: str | None
) -> Grant:
    if [schedule, behavior, namespace].count(None) != 2:
        raise Invalid("give either --schedule or --behavior, or else --namespace")
    return build(
        Grant,
        principal=principal,
        schedule_id=schedule,
        behavior_id=behavior,
        namespace_id=namespace,
        entity_id=entity_id,
    )


def _row(grant: Grant) -> Row:
    return Row([grant.principal, word(AccessLevel, grant.level), target_of(grant)])
